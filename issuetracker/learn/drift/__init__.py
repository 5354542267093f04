"""Noticing that a rule no longer fits its site."""
