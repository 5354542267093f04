"""A product as the page declares it to programs."""
