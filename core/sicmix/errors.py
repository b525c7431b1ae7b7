"""The errors that users are meant to see."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the remedy."""


class WriteError(OSError):
    """The disk refused a result. No input is at fault, so no batch passes over it."""

    @classmethod
    def at(cls, path: Path | str, cause: object) -> WriteError:
        return cls(errno.EIO, " ".join(str(cause).split())[:200], str(path))

    def __str__(self) -> str:
        return (
            f"Cannot write {self.filename} ({self.strerror}). "
            "If its disk is full, free some space, or choose another place."
        )


@contextmanager
def write_failures_named(path: Path) -> Iterator[None]:
    """A full disk's error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise WriteError.at(path, error.strerror) from None
        raise
