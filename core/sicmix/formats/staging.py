"""Write under a temporary name and rename, so that a result is either whole or absent."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sicmix.errors import InputError
from sicmix.formats.manifest import PathLike, stored_kind


def check_folder_target(target: Path, kind: str, overwrite: bool) -> None:
    """Refuse, before the work starts, a folder that cannot or must not be replaced."""
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if stored_kind(target) != kind:
        raise InputError(
            f"{target} exists and is not a SICMix {kind}, so it is never replaced. "
            "Name a new or empty folder."
        )
    _check_replaceable(target, overwrite)


def check_suffix(target: Path, *suffixes: str) -> None:
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target} names another format. End its name in {' or '.join(suffixes)}.")


def check_file_target(target: Path, overwrite: bool) -> None:
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file.")
    if target.exists() and target.stat().st_size:
        _check_replaceable(target, overwrite)


@contextmanager
def staged_folder(out: PathLike, kind: str, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder, which becomes `out` if the block succeeds."""
    target = Path(out).resolve()
    check_folder_target(target, kind, overwrite)
    with _workspace(target) as staging:
        yield staging
        with _kept_on_failure(staging, target):
            check_folder_target(target, kind, overwrite)  # another run may have got there first
            _swap(staging, target)


@contextmanager
def staged_file(out: PathLike, overwrite: bool) -> Iterator[Path]:
    """Yield a path named like `out`. That file and those written beside it move into place."""
    target = Path(out).resolve()
    check_file_target(target, overwrite)
    with _workspace(target) as staging:
        yield staging / target.name
        with _kept_on_failure(staging, target):
            check_file_target(target, overwrite)
            # The earlier file's notes, overviews and indexes would pass for the new one's.
            for suffix in (".aux.xml", ".ovr", "-wal", "-shm"):
                target.with_name(target.name + suffix).unlink(missing_ok=True)
            for suffix in (".qix", ".sbn", ".sbx") if target.suffix.lower() == ".shp" else ():
                target.with_suffix(suffix).unlink(missing_ok=True)
            for file in sorted(staging.iterdir(), key=lambda file: file.name == target.name):
                file.replace(target.parent / file.name)


def replace_text(target: Path, text: str) -> None:
    """For a small file that is rewritten in place."""
    partial = target.with_name(target.name + ".partial")
    with partial.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    try:
        partial.replace(target)
    except PermissionError:
        raise InputError(
            f"{target} cannot be replaced. Remove its layer from QGIS, and run this again."
        ) from None


def _check_replaceable(target: Path, overwrite: bool) -> None:
    if not overwrite:
        raise InputError(f"{target} exists. Choose another name, or allow --overwrite.")
    try:
        # Windows refuses even this while another program holds a file open.
        for file in target.rglob("*") if target.is_dir() else [target]:
            if file.is_file():
                os.rename(file, file)  # noqa: PTH104
    except OSError as error:
        raise InputError(
            f"{target} cannot be replaced ({error.strerror}). "
            "Remove its layers from QGIS, or choose another name."
        ) from None


@contextmanager
def _workspace(target: Path) -> Iterator[Path]:
    staging = _beside(target, "partial")
    try:
        staging.mkdir(parents=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to {target.parent} ({error.strerror}). Choose another place."
        ) from None
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _kept_on_failure(staging: Path, target: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        kept = staging.rename(_beside(target, "finished"))
        raise InputError(
            f"The result is finished, but could not take the name {target}: {error} "
            f"It is kept in {kept}; rename it yourself."
        ) from None


def _swap(staging: Path, target: Path) -> None:
    if not target.exists():
        staging.rename(target)
        return
    earlier = target.rename(_beside(target, "replaced"))
    try:
        staging.rename(target)
    except BaseException:
        earlier.rename(target)
        raise
    shutil.rmtree(earlier, ignore_errors=True)


def _beside(target: Path, state: str) -> Path:
    return target.with_name(f"{target.name}.{state}-{uuid.uuid4().hex[:8]}")
