"""Values that pass between the other packages: rules, pages, records, messages, URLs and failures."""
