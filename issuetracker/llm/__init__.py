"""Three model providers behind one call."""
