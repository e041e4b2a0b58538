"""The built-in providers. Each takes the `Http` through which it must work, as a plug-in does."""
