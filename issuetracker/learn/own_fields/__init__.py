"""Learning the fields that a user has described, of their own type or added to a built-in one."""
