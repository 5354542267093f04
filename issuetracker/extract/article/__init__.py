"""The built-in type `page`."""
