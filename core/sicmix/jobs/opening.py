"""Choose where jobs run."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from sicmix.errors import InputError
from sicmix.jobs.local import Jobs


@contextmanager
def open_jobs(scheduler: str | None) -> Iterator[Jobs]:
    """The block ends when its jobs have. If it fails or is cancelled, they are stopped."""
    if not scheduler:
        yield Jobs()
        return
    if not find_spec("distributed"):
        raise InputError(
            f"--scheduler needs Dask. Install it with: {sys.executable} -m pip install distributed"
        )
    from sicmix.jobs.cluster import ClusterJobs

    with closing(ClusterJobs(scheduler)) as jobs:
        yield jobs
        jobs.wait()
