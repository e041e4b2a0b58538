"""Figures, dates and languages, as text writes them."""
