"""Records and alerts by signed POST."""
