"""What a page says to programs: meta tags, JSON-LD, microdata and JSON in scripts."""
