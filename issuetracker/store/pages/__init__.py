"""Raw pages, and those that are parked or have failed."""
