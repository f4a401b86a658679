"""What settings can change about scheduling."""

from collections.abc import Mapping
from typing import NamedTuple

POOL_PROPERTY = "spark.scheduler.pool"


class Pool(NamedTuple):
    weight: int = 1
    min_share: int = 0
    fair: bool = False
    """Whether the pool's stages share its executors. If not, its oldest job goes first."""


class Speculation(NamedTuple):
    """Once `quantile` of a stage is done, a task that takes `multiplier` times the median gets a second attempt."""

    quantile: float
    multiplier: float
    min_seconds: float


class Policy(NamedTuple):
    max_failures: int = 1
    """How many times a task may raise before its job fails."""
    max_crashes: int = 3
    """How many executors a task may take down before its job fails."""
    max_losses: int = 4
    """How many times a stage may find the same map output or block lost."""
    locality_wait: float = 3.0
    speculation: Speculation | None = None
    pools: Mapping[str, Pool] | None = None
    """None for first in, first out. Else the pools that are not a plain `Pool()`."""
    cache_bytes: int = 1 << 62
    """The memory that each host has for blocks."""
