"""The stages, host scheduling, metrics and lifecycle."""
