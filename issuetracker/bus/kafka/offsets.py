"""Which offset of a partition may be committed while its messages finish in any order."""


class OffsetTracker:
    def __init__(self) -> None:
        self._unfinished: set[int] = set()
        self._position: int | None = None
        self._committed: int | None = None

    def begin(self, offset: int) -> None:
        self._unfinished.add(offset)
        self._position = offset + 1

    def finish(self, offset: int) -> None:
        self._unfinished.discard(offset)

    def skip_to(self, position: int) -> None:
        """Nothing before `position` is left to deliver: transaction markers and aborted records, say."""
        self._position = position

    def to_commit(self) -> int | None:
        """Where a successor should start, or None if the broker knows that already."""
        offset = min(self._unfinished, default=self._position)
        return None if offset == self._committed else offset

    def committed(self, offset: int) -> None:
        self._committed = offset
