"""Files, pages and records, read into documents."""
