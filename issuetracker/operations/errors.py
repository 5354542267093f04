"""The error that an operator can put right."""


class OperationError(Exception):
    """What was asked cannot be done as it stands. The message says what to do."""
