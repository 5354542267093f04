"""One request to a provider and its result, in the same terms for all three."""

import json
import re
from dataclasses import dataclass, replace
from typing import Protocol

from issuetracker.domain.prompts import Prompt
from issuetracker.domain.text import storable
from issuetracker.llm.ledger import Outcome
from issuetracker.llm.providers import ProviderConfig

# Models think before they answer, and count that against the reply's limit.
DEFAULT_OUTPUT_TOKENS = 8192
MIN_THINKING_TOKENS = 4096
MAX_COUNTED_TOKENS = 100_000_000

_SCHEMA_WORDS = ("schema", "response_format", "output_config", "structured output", "grammar")
_LIMIT_WORDS = re.compile(r"max_?(completion|output|new)?_?tokens|output tokens|in the completion")
_EXCESS_WORDS = re.compile(r"too (large|high|big)|at most|less than|greater than|exceed|maximum|range|<=")


@dataclass(frozen=True, slots=True)
class Completion:
    outcome: Outcome
    text: str = ""
    detail: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    retry_after: float | None = None


@dataclass(frozen=True, slots=True)
class Dialect:
    """The optional parts of a request, which some servers and models reject."""

    structured: bool = True
    # OpenAI's models insist on `max_completion_tokens`; many compatible servers know only `max_tokens`.
    limit_name: str = "max_completion_tokens"
    limit_renamed: bool = False
    # A server with a small context may refuse a limit that does not fit in it.
    room_to_think: bool = True


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    user: str
    schema: dict[str, object] | None
    limit_name: str
    limit: int


class Client(Protocol):
    async def send(self, request: Request) -> Completion:
        """Sends exactly one HTTP request. Never raises, unless it is cancelled."""

    async def close(self) -> None: ...


def first_dialect(config: ProviderConfig) -> Dialect:
    # Some servers ignore the newer name without a word, and would then write without limit.
    return Dialect(limit_name="max_tokens") if config.is_compatible_server else Dialect()


def next_dialect(config: ProviderConfig, dialect: Dialect, result: Completion) -> Dialect | None:
    """Another way to put a request that was turned down, if one may help."""
    complaint = result.detail.lower()
    rejected = result.outcome is Outcome.REJECTED
    if (rejected or result.outcome is Outcome.TOO_LONG) and _blames_limits_size(complaint):
        may_lower = dialect.room_to_think and config.max_output_tokens is None
        return replace(dialect, room_to_think=False) if may_lower else None
    if rejected and config.name == "openai" and dialect.limit_name in complaint and not dialect.limit_renamed:
        other = "max_completion_tokens" if dialect.limit_name == "max_tokens" else "max_tokens"
        return replace(dialect, limit_name=other, limit_renamed=True)
    blames_schema = any(word in complaint for word in _SCHEMA_WORDS)
    if config.is_compatible_server:
        # These do not always say what they dislike, and some say it with a 500.
        may_help = rejected or (result.outcome is Outcome.ERROR and blames_schema)
    else:
        may_help = rejected and blames_schema
    return replace(dialect, structured=False) if dialect.structured and may_help else None


def _blames_limits_size(complaint: str) -> bool:
    return bool(_LIMIT_WORDS.search(complaint) and _EXCESS_WORDS.search(complaint))


def build_request(config: ProviderConfig, dialect: Dialect, prompt: Prompt) -> Request:
    schema = dict(prompt.schema)
    system = prompt.system
    if not dialect.structured:
        system += f"\n\nReply with one JSON object that fits this schema:\n{json.dumps(schema)}"
    limit = prompt.max_output_tokens
    if dialect.room_to_think:
        limit = max(limit + MIN_THINKING_TOKENS, DEFAULT_OUTPUT_TOKENS)
    return Request(
        system=storable(system),
        user=storable(prompt.user),
        schema=schema if dialect.structured else None,
        limit_name=dialect.limit_name,
        limit=config.max_output_tokens or limit,
    )


def answered(text: str, *, truncated: bool, refusal: str | None, tokens: tuple[int, int]) -> Completion:
    """Judges a reply by how it ended. `tokens` are those read and those written."""
    result = Completion(Outcome.OK, input_tokens=tokens[0], output_tokens=tokens[1])
    if refusal:
        return replace(result, outcome=Outcome.REFUSED, detail=f"the reply was refused or blocked: {refusal}")
    if truncated:
        detail = "the reply was truncated at the token limit (check LLM_MAX_OUTPUT_TOKENS)"
        return replace(result, outcome=Outcome.TRUNCATED, detail=detail)
    if not text.strip():
        return replace(result, outcome=Outcome.EMPTY, detail="the reply was empty")
    return replace(result, text=text)


def broken_off(outcome: Outcome, reason: str, tokens: tuple[int, int]) -> Completion:
    """A reply that the provider itself says is no good, whatever text it has."""
    return Completion(outcome, "", f"the provider broke its reply off: {reason}", *tokens)


def token_total(*counts: object) -> int:
    """Servers leave counts out, or send nonsense that the audit table could not hold."""
    return sum(count for count in counts if isinstance(count, int) and 0 < count <= MAX_COUNTED_TOKENS)
