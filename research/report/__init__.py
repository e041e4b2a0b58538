"""Reports: checked, extended and shown in each format."""
