"""What a page is before any field is read: a block page, a shell, a list, an article."""
