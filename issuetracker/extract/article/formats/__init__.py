"""An article's body as clean HTML and as Markdown."""
