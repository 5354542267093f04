"""Product pages: a rule's fields, structured data, data in scripts, the visible page, and a model."""
