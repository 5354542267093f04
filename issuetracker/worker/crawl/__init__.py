"""From a waiting URL to a page."""
