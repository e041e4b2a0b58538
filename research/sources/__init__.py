"""The outside world: one guarded HTTP module, the search providers behind it, and their catalogue."""
