"""The Chromium service."""
