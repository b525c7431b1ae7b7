"""The interface, which by itself runs each job at once."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from sicmix.reporting import Reporter

Job = Callable[..., Any]  # takes `reporter=`, can be pickled, and does no harm if it runs twice
Outcome = Callable[[], Any]  # returns the job's result, or raises its error


class Jobs:
    def submit(self, job: Job, reporter: Reporter, then: Callable[[Outcome], None]) -> None:
        """`then` is called in this process, in the order of submission."""
        then(partial(job, reporter=reporter))

    def wait(self) -> None:
        """Until every `then` has been called."""
