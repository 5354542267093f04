"""Counts and summaries for `status` and the console."""
