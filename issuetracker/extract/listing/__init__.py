"""The built-in type `list`, and feeds."""
