"""`dataclasses.replace` for the values that every page passes through, at a quarter of its cost."""

from typing import TYPE_CHECKING

__all__ = ["evolve"]

if TYPE_CHECKING:
    from dataclasses import replace as evolve
else:

    def evolve(value, /, **changes):
        """For a dataclass that has no slots. Its `__post_init__` is not run."""
        copy = object.__new__(type(value))
        copy.__dict__.update(value.__dict__, **changes)
        return copy
