"""Raw pages outside PostgreSQL: WARC segments in a folder or a bucket."""
