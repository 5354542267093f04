"""The Python API: reading and learning inside a caller's own program, with no database."""
