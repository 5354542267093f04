"""When a document has stopped changing enough to be worth reading."""

from dataclasses import dataclass, field

MAX_SETTLE_SECONDS = 10.0
# How long mere timers and animation are waited for. Carousels and trackers never stop, so a page that
# already has something to read gets less patience than a shell does.
MAX_PATIENCE_SECONDS = 6.0
MAX_PATIENCE_WITH_TEXT_SECONDS = 2.5

_QUIET_SECONDS = 0.5
_ENOUGH_TEXT_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Pulse:
    """The page's own report, several times a second. A page that hangs sends none."""

    changed: bool
    loading: bool
    timers: bool
    text_chars: int
    refresh: float | None  # The delay of a meta refresh.


@dataclass(slots=True)
class Activity:
    """Of one document. Times are in seconds, on any one clock."""

    began: float
    requests: set[str] = field(default_factory=set)
    refresh: float | None = None  # The delay of a Refresh header.
    _busy_at: float = 0.0
    _settled: bool = False

    def end_request(self, request_id: str, now: float) -> None:
        if request_id in self.requests:
            self.requests.remove(request_id)
            self._busy_at, self._settled = now, False

    def feel(self, pulse: Pulse, now: float) -> None:
        has_text = pulse.text_chars >= _ENOUGH_TEXT_CHARS
        patient = now - self.began < (MAX_PATIENCE_WITH_TEXT_SECONDS if has_text else MAX_PATIENCE_SECONDS)
        refreshes = any(
            delay is not None and delay < MAX_PATIENCE_SECONDS for delay in (pulse.refresh, self.refresh)
        )
        stirring = patient and (pulse.changed or pulse.timers or refreshes)
        if pulse.loading or self.requests or stirring:
            self._busy_at = now
        self._settled = now - max(self._busy_at, self.began) >= _QUIET_SECONDS

    def is_over(self, now: float) -> bool:
        return (self._settled and not self.requests) or now - self.began >= MAX_SETTLE_SECONDS
