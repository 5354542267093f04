"""What keeps a command's start and end short."""

import atexit
import gc
import os
import sys

# structlog imports these wherever they are installed, for features that we do not use.
_UNUSED_BY_LOGS = ("rich", "twisted")


def start_lean() -> None:
    gc.set_threshold(100_000)  # Until `tune_heap`: imports make many objects and no garbage.
    atexit.register(gc.freeze)  # The system takes the memory back sooner than the collector would.
    # To find plugins, pydantic would read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def import_structlog_alone() -> None:
    hidden = [name for name in _UNUSED_BY_LOGS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail.
    try:
        import structlog  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
