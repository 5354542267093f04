"""Snapshots: rules in a folder, with pages and the records that they are expected to give."""
