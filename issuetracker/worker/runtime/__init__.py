"""What every stage runs on: loops, processes, metrics and upkeep."""
