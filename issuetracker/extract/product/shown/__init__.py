"""A product as the visible page shows it."""
