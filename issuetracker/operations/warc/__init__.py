"""WARC files as an input."""
