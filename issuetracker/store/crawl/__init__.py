"""What waits to be fetched, and what is known of each host."""
