"""Checking a rule, and applying it to a page."""
