"""Storing outcomes, and relaying them to the bus."""
