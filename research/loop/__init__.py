"""The research loop: brief, then rounds of gaps, plan and researchers, then the report."""
