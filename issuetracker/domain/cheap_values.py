"""Stand-ins for `dataclass(frozen=True)` and `replace`, for the values that are made for every page.

Each costs about a third of the original, or less.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar, dataclass_transform

__all__ = ["evolve", "read_only"]

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[_T]) -> type[_T]:
    """A dataclass that only the type checker keeps frozen. Public classes use `frozen=True`."""
    return dataclass(cls, unsafe_hash=True)


if TYPE_CHECKING:
    from dataclasses import replace as evolve
else:

    def evolve(value, /, **changes):
        """For a dataclass that has no slots. Its `__post_init__` is not run."""
        copy = object.__new__(type(value))
        object.__setattr__(copy, "__dict__", value.__dict__ | changes)
        return copy
