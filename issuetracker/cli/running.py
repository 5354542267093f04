"""What every command does first and last: settings, logs, signals, and errors as exit statuses."""

import errno
import getpass
import os
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import typer

from issuetracker.domain.text import printable

if TYPE_CHECKING:
    import asyncio

    from issuetracker.settings import Settings
    from issuetracker.store.database import Database

T = TypeVar("T")

SOME_FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def say(message: str) -> None:
    """To the person, on standard error."""
    print(printable(message), file=sys.stderr)


def refuse(message: str) -> NoReturn:
    say(f"error: {message}")
    raise typer.Exit(BAD_USAGE)


def actor() -> str:
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):
        return f"cli:{os.getuid()}"


def execute(
    work: Callable[["Settings"], Coroutine[Any, Any, T]],
    *,
    daemon: bool = False,
    default_log_level: str = "info",
) -> T:
    import structlog
    import uvloop

    from issuetracker.bus.messages import BusUnavailable
    from issuetracker.logs import configure_logs
    from issuetracker.operations.errors import OperationError
    from issuetracker.settings import SettingsError, load_settings, misspelt_settings
    from issuetracker.store.database import RawStoreUnavailable, StorageUnavailable
    from issuetracker.store.migrate import MigrationError
    from issuetracker.store.rules.rules import DuplicateRule, RuleNotFound
    from issuetracker.worker.runtime.tuning import tune_heap

    try:
        settings = load_settings()
        style = "text" if settings.log_format == "auto" and not daemon else settings.log_format
        level = settings.log_level if "log_level" in settings.model_fields_set else default_log_level
        configure_logs(level, style, settings.secrets())
        for warning in misspelt_settings():
            structlog.get_logger().warning(warning)
        tune_heap()
        return uvloop.run(work(settings))
    except (SettingsError, OperationError, MigrationError, DuplicateRule, RuleNotFound) as error:
        refuse(str(error))
    except RawStoreUnavailable as error:
        refuse(f"cannot use the store of raw pages, {error}. Check RAW_STORE_URL")
    except StorageUnavailable as error:
        refuse(f"the database went away: {error}. Try again when it is back")
    except BusUnavailable as error:
        refuse(f"cannot reach the bus: {error}. Check KAFKA_BOOTSTRAP_SERVERS")
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:
        # The reader has what it wanted. Without this, the last flush at exit would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(0) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        refuse(f"cannot write: {error.strerror}. Make room, and try again")


def with_database(work: Callable[["Settings", "Database"], Awaitable[T]]) -> T:
    async def connected(settings: "Settings") -> T:
        from issuetracker.operations.connection import open_database

        async with open_database(settings) as db:
            return await work(settings, db)

    return execute(connected)


def stop_on_signals() -> "asyncio.Event":
    """Set by the first Ctrl-C or SIGTERM. A second one cuts the clean stop short."""
    import asyncio
    import signal

    stop = asyncio.Event()

    def on_signal() -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    return stop
