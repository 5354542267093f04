"""Stored records as JSON lines, CSV or Parquet, and their pages as WARC."""

from issuetracker.operations.export.text import Format, export, json_line

__all__ = ["Format", "export", "json_line"]
