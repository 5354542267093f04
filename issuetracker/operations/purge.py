"""Purging a host: its rows, and then the bytes of its raw pages."""

import asyncio
import time
from collections import Counter

from issuetracker.operations.errors import OperationError
from issuetracker.store import purge
from issuetracker.store.database import Database
from issuetracker.store.rules import lenders, rules
from issuetracker.store.segments import sweeping

_POLL_SECONDS = 0.5


async def purge_host(db: Database, host: str, *, keep_rules: bool = False) -> Counter[str]:
    """How many rows went from each table."""
    removed = await purge.remove_rows(db, host, keep_rules=keep_rules)
    if not keep_rules:
        async with rules.acting_as(db, "purge") as tx:
            await lenders.forget(tx, host)
    # A worker may be in the middle of sweeping one of the host's segments, or have died there.
    fewest, deadline = None, 0.0
    while left := await sweeping.count_holding(db, host):
        if fewest is None or left < fewest:
            fewest, deadline = left, time.monotonic() + sweeping.MAX_SWEEP_SECONDS + 5
        if time.monotonic() > deadline:
            raise OperationError(
                f"the rows are gone, but {left} segments may still hold pages of {host}. Run the purge again"
            )
        if not await sweeping.sweep_host(db, host):
            await asyncio.sleep(_POLL_SECONDS)
    return removed
