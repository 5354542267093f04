"""Structured logs on standard error, with no secret in them and no control character."""

import logging
import re
import sys
from collections.abc import Sequence

import orjson
import structlog
from structlog.typing import EventDict, Processor

from issuetracker.domain.text import printable

_URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_SHORTEST_SECRET = 6  # Masking "1" would mask half of every line.
# These log each of their own retries, and we report the outage once.
_NOISY = (
    "aiokafka",
    "asyncpg",
    "httpx2",
    "httpcore2",
    "google_genai",
    "openai",
    "anthropic",
    "trafilatura",
    "htmldate",
)


class _StandardError:
    """Looks the stream up at each write, since a progress bar replaces it."""

    def write(self, text: str) -> int:
        return sys.stderr.write(text)

    def flush(self) -> None:
        sys.stderr.flush()


def _scrubber(secrets: Sequence[str]) -> Processor:
    masked = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)

    def scrub(logger: object, method: str, event: EventDict) -> EventDict:
        for name, value in event.items():
            if not isinstance(value, int | float | None):
                text = str(value)
                for secret in masked:
                    text = text.replace(secret, "***")
                text = printable(_URL_PASSWORD.sub("***", text))
                event[name] = text if name == "exception" else text.replace("\n", "\\n")
        return event

    return scrub


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """aiokafka shields its requests, so one that we stopped waiting for fails later, with nobody to tell."""
    error = record.exc_info[1] if record.exc_info else None
    return not ("never retrieved" in record.getMessage() and type(error).__module__.startswith("aiokafka."))


def configure_logs(level: str, style: str, secrets: Sequence[str]) -> None:
    """`style` is "json", "text", or "auto": text for a person at a terminal."""
    renderer: Processor = structlog.processors.JSONRenderer(lambda event, **_: orjson.dumps(event).decode())
    stamp = structlog.processors.TimeStamper("iso")
    if style == "text" or (style == "auto" and sys.stderr.isatty()):
        renderer = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback, sort_keys=False
        )
        stamp = structlog.processors.TimeStamper("%H:%M:%S", utc=False)
    handler = logging.StreamHandler(_StandardError())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.add_log_level,
                stamp,
                structlog.processors.format_exc_info,
                _scrubber(secrets),
                renderer,
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("issuetracker").setLevel(level.upper())
    for name in _NOISY:
        logging.getLogger(name).setLevel(logging.WARNING if level == "debug" else logging.CRITICAL)
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level.upper()),
        logger_factory=lambda *_: logging.getLogger("issuetracker"),
    )
