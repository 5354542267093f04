"""The account that is kept of every request to a provider."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Outcome(StrEnum):
    OK = "ok"
    # The model answered, but to no use.
    TRUNCATED = "truncated"
    REFUSED = "refused"
    EMPTY = "empty"
    # This prompt got no answer here. Another prompt may, and so may another provider.
    TOO_LONG = "too_long"
    FILTERED = "filtered"
    MALFORMED = "malformed"
    # The provider is failing.
    REJECTED = "rejected"
    RATE_LIMITED = "rate_limited"
    TIMEOUT = "timeout"
    ERROR = "error"
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class CallReport:
    outcome: Outcome
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    detail: str = ""


class OverBudget(Exception):
    """Raised by a ledger that allows no further call."""


class Ledger(Protocol):
    async def begin(self, provider: str, model: str) -> int:
        """Books a request that is about to be sent, and returns its id. May raise `OverBudget`."""

    async def end(self, call_id: int, report: CallReport) -> None: ...
