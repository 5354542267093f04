"""A page as a tree: decoding, CSS and the layout of its text."""
