"""Selectors for a user's fields, from the values that their labels give.

Candidates are drawn from wherever a value occurs, and each is then run by the real reader on every sample. So
no step needs to be right: one that guesses badly only makes a candidate that loses.
"""
