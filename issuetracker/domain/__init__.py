"""Values that pass between the other packages: rules, pages, records, messages, URLs and failures.

What travels to and from a parser process has no slots, which would make pickling it several times slower.
"""
