"""The table of methods. All share the U-Net; a row chooses its head and its loss."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    kind: str  # the distribution that it yields, which also names the head
    components: int  # the default K
    matching: bool  # whether decomposition matching joins the Cramér distance


METHODS = {
    "mixture-decomp": Method("beta-mixture", components=2, matching=True),
    "mixture": Method("beta-mixture", components=2, matching=False),
    "beta": Method("beta-mixture", components=1, matching=False),
}
