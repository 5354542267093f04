"""Judging what a rule reads."""
