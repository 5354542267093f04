"""Writing a file so that a failure leaves the former one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from issuetracker.operations.errors import OperationError


def is_replaceable(path: Path) -> bool:
    """A pipe or a device is not, and neither is a name for standard output, whatever that leads to."""
    is_stream = str(path) == "-" or path.absolute().parent in (Path("/dev"), Path("/dev/fd"))
    return not is_stream and (os.path.isfile(path) or not os.path.exists(path))  # noqa: PTH110, PTH113  # They never raise.


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()  # A link stays a link.
    draft = target.with_name(f".export-{uuid4().hex[:12]}.part")
    try:
        if target.exists():
            target.open("ab").close()  # Renaming would get round its being read-only.
        stream = draft.open("xb")
    except OSError as error:
        raise OperationError(f"cannot write {path}: {error.strerror}") from None
    try:
        with stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        try:
            draft.replace(target)
        except OSError:  # A file that is mounted into a container can only be written to.
            shutil.copyfile(draft, target)
    finally:
        draft.unlink(missing_ok=True)
