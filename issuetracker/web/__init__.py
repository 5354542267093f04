"""The HTTP API and the review console."""
