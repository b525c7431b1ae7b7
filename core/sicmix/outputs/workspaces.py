"""Folders that are added to in place, run after run: a catalogue or a study."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sicmix.errors import InputError
from sicmix.formats.manifest import stored_kind

_LOCK_FILE = "lock"


@contextmanager
def held(folder: Path, kind: str, *worth_keeping: str) -> Iterator[None]:
    """Hold the folder for this process. A new one is removed if no file matches those patterns."""
    if folder.suffix.lower() in (".gpkg", ".geojson", ".shp", ".json", ".csv", ".html"):
        raise InputError(f"{folder} names a file, but a {kind} is a folder. Drop the ending.")
    existed, ours = folder.exists(), stored_kind(folder) == kind
    if existed and not ours and (folder.is_file() or {*folder.iterdir()} - {folder / _LOCK_FILE}):
        raise InputError(f"{folder} exists and is no SICMix {kind}. Name a new or empty folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK_FILE, timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another run is writing {folder}. Wait for it to finish.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}). Choose another.") from None
    try:
        with lock:
            yield
    finally:
        if not ours and not any(any(folder.glob(pattern)) for pattern in worth_keeping):
            shutil.rmtree(folder, ignore_errors=True)
            if existed:
                folder.mkdir(exist_ok=True)
