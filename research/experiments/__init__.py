"""Experiments: commands, code analyses and page previews in a sandbox, whose results become sources."""
