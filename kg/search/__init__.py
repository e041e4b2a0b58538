"""Finding facts and passages, by meaning, by keyword and through entities."""
