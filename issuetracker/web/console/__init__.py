"""The review console: pages rendered on the server, which work with nothing loaded from elsewhere."""
