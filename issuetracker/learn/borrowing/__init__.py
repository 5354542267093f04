"""Offering a host the rule of another host that runs the same publishing system."""
