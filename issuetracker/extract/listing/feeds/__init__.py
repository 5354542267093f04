"""Feeds and sitemaps as lists of links."""
