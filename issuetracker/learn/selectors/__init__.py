"""From labelled elements to selectors."""
