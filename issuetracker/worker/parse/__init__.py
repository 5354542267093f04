"""From a page to a reading, and the health of the rules."""
