"""Dates and times, as pages write them in many languages."""
