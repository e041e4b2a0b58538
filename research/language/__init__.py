"""Rules, with no model, that split text into sentences, read those into statements, and compare statements."""
