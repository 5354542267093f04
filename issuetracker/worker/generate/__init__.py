"""Writing rules in the background."""
