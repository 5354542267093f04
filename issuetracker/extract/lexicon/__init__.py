"""The words and phrases that pages are recognised by."""
