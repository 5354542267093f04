"""One client for each provider's SDK."""
