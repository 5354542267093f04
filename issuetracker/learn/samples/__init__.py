"""The pages that a rule is learned from."""
