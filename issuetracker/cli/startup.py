"""What keeps a command's start and end short."""

import atexit
import gc
import sys

# structlog imports these wherever they are installed, for features that we do not use.
_UNUSED_BY_LOGS = ("rich", "twisted")


def spare_the_collector() -> None:
    """Imports make many objects and no garbage, and at exit the system takes the memory back."""
    gc.set_threshold(100_000)  # Until `tune_heap`.
    atexit.register(gc.freeze)


def import_structlog_alone() -> None:
    hidden = [name for name in _UNUSED_BY_LOGS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail.
    try:
        import structlog  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
