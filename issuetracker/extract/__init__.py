"""From a page's bytes to a record. No I/O."""
