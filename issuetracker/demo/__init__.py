"""The whole story on bundled sites."""
