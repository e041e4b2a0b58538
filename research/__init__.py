"""knowhen: a research engine that remembers."""
