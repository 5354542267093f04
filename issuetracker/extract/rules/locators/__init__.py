"""The ways in which a rule finds a field: by CSS, XPath, a caption, or a path into JSON."""
