"""The stages of the daemon. Each runs until the worker stops, and any may run in any number of workers."""
