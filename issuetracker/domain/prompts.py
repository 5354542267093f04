"""A question for a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# Where LLM_MAX_PROMPT_BYTES is unset, which its users pass on as a `max_bytes` of None.
DEFAULT_PROMPT_BYTES = 32_000
_GAP = "…"


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str
    # JSON Schema of the reply. Every object lists its properties, requires them all and allows no others,
    # since that is the form which all three providers accept.
    schema: Mapping[str, Any]
    max_output_tokens: int = 2048

    @property
    def size(self) -> int:
        return size_of(self.system) + size_of(self.user)


def size_of(text: str) -> int:
    return len(text.encode(errors="replace"))


def cut(text: str, size: int) -> str:
    """To so many bytes, on a character boundary."""
    return text.encode(errors="replace")[: max(size, 0)].decode(errors="ignore")


def abridged(lines: Sequence[str], room: int) -> list[str]:
    """Within `room` bytes, line breaks included. Long lines are cut first, and then the middle ones go."""

    def fits(some: Sequence[str]) -> bool:
        return sum(size_of(line) + 1 for line in some) <= room

    kept = list(lines) if fits(lines) else [cut(line, room // 4) for line in lines]
    shown = kept
    while kept and not fits(shown):
        del kept[middle := len(kept) // 2]
        shown = [*kept[:middle], _GAP, *kept[middle:]]
    return shown if kept else []
