"""Where a sample page holds each field, by its own evidence or by a model."""
