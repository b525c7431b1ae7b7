"""A file for HDF5 to write to. The library crashes the process if a write of its own fails."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class HdfSink(io.FileIO):
    """Keeps a failure from the library, and raises it in `check`."""

    _failure: OSError | None = None

    def write(self, content: Any, /) -> int:
        rest = whole = memoryview(content).cast("B")
        with self._failure_kept():
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._failure_kept():
            return super().truncate(size)
        return 0

    def check(self) -> None:
        if self._failure:
            raise self._failure

    @contextmanager
    def _failure_kept(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = self._failure or error


@contextmanager
def hdf_sink(path: Path) -> Iterator[HdfSink]:
    with HdfSink(path, "w+") as sink:
        try:
            yield sink
        finally:
            sink.check()
