"""The driver's side: rounds, averaging, and the choice of how many shards run at a time."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from pyrite.ml.stochastic.shards import Round, Values, sharded, total_loss
from pyrite.model.errors import IllegalArgumentException
from pyrite.rdd.rdd import RDD
from pyrite.sql import DataFrame


class _State(NamedTuple):
    shared: Values
    stepped: RDD[tuple[Any, list[Any]]] | None
    """For each shard a pair, whose second item has its elements' local variables. None if there are none."""

    def free(self) -> None:
        if self.stepped is not None:
            self.stepped.unpersist()


class StochasticAlgorithm:
    """Runs `update(element, weight, shared)` over the elements of an RDD or the rows of a DataFrame.

    `update` changes the attributes of `shared`, which are numbers or NumPy arrays, as if it had met the element
    `weight` times in a row. With `local`, which gives an element's own variables as a dict, `update` and `loss` get
    those as a last argument. `loss(element, shared)` lets it choose the `parallelism`.
    """

    def __init__(
        self,
        data: RDD[Any] | DataFrame,
        update: Callable[..., Any],
        shared: Mapping[str, Any],
        *,
        local: Callable[[Any], Mapping[str, Any]] | None = None,
        loss: Callable[..., float] | None = None,
        parallelism: int | None = None,
        seed: int = 0,
    ) -> None:
        if parallelism is not None and parallelism < 1:
            raise IllegalArgumentException(f"`parallelism` must be at least 1, not {parallelism}.")
        values = {name: _as_numbers(name, value) for name, value in shared.items()}
        elements = data.rdd if isinstance(data, DataFrame) else data
        self._context = elements.context
        self._update = update
        self._loss = loss
        self._seed = seed
        self._chooses = parallelism is None and loss is not None
        self._most = parallelism or self._context.defaultParallelism
        self.parallelism = self._most
        """How many shards ran at a time in the last epoch."""
        self.epochs = 0
        """How many it has run."""
        count = max(math.ceil(elements.getNumPartitions() / self._most), 1) * self._most
        self._shards = sharded(elements, count, seed).cache()
        self._sizes = {shard: size for shard, size in enumerate(self._shards.map(len).collect()) if size}
        if not self._sizes:
            self._shards.unpersist()
            raise IllegalArgumentException("The data has no elements.")
        self._state = _State(values, None)
        if local is not None:
            first = self._shards.map(lambda shard: (None, [SimpleNamespace(**local(each)) for each in shard]))
            self._state = _State(values, first.cache())

    @property
    def shared(self) -> SimpleNamespace:
        """A copy of the shared variables."""
        return SimpleNamespace(**copy.deepcopy(self._state.shared))

    def locals(self) -> RDD[tuple[Any, SimpleNamespace]]:
        """Each element with its local variables as they are now, in no set order."""
        if self._state.stepped is None:
            raise IllegalArgumentException("There are no local variables: `local` was not given.")
        pairs = self._records(self._state).flatMap(lambda record: zip(*record, strict=True))
        return _settled(pairs)

    def loss(self) -> float:
        """The mean over the elements."""
        return self._mean_loss(self._state)

    def run(self, epochs: int = 1) -> Self:
        """Go through all elements this many more times."""
        for _ in range(epochs):
            if self._chooses and self.epochs.bit_count() <= 1:  # What is best changes most at the start.
                self.parallelism = self._best_parallelism()
            shards = list(self._sizes)
            for first in range(0, len(shards), self.parallelism):
                state = self._after_round(shards[first : first + self.parallelism])
                if diverged := [name for name, value in state.shared.items() if not np.isfinite(value).all()]:
                    state.free()
                    raise ArithmeticError(f"`{diverged[0]}` has become NaN or infinite. Try smaller steps.")
                self._state.free()
                self._state = state
            self.epochs += 1
        return self

    def unpersist(self) -> None:
        """Free the cached elements and local variables. `shared` stays."""
        self._state.free()
        self._shards.unpersist()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.unpersist()

    def _records(self, state: _State) -> RDD[tuple[list[Any], Any]]:
        if state.stepped is None:
            return self._shards.map(lambda shard: (shard, None))
        return self._shards.zip(state.stepped.values())

    def _after_round(self, shards: Sequence[int]) -> _State:
        """Each shard stands for all that take part, so its elements weigh more. Then their results are averaged."""
        total = sum(self._sizes[shard] for shard in shards)
        weights = {shard: total / self._sizes[shard] for shard in shards}
        start = self._context.broadcast(self._state.shared)
        work: Any = Round(self._update, start, weights, self._seed, self.epochs)
        stepped: RDD[Any] = self._records(self._state).mapPartitionsWithIndex(work)
        if has_locals := self._state.stepped is not None:
            _settled(stepped)
        ends = self._context.runJob(stepped.map(itemgetter(0)), list, list(shards))
        start.unpersist()
        return _State(_averaged(self._state.shared, ends, list(weights.values())), stepped if has_locals else None)

    def _mean_loss(self, state: _State) -> float:
        if self._loss is None:
            raise IllegalArgumentException("There is no loss: `loss` was not given.")
        values = self._context.broadcast(state.shared)
        total = self._records(state).map(partial(total_loss, self._loss, values)).sum()
        values.unpersist()
        return float(total / sum(self._sizes.values()))

    def _best_parallelism(self) -> int:
        """A round takes about as long with any number of shards. The number whose round lowers the loss most wins."""
        most = min(self._most, len(self._sizes))
        if most == 1:
            return 1
        losses = {}
        for count in sorted({most, *[4**power for power in range(math.ceil(math.log(most, 4)))]}, reverse=True):
            state = self._after_round(list(self._sizes)[:count])
            losses[count] = np.nan_to_num(self._mean_loss(state), nan=np.inf)
            state.free()
        return min(losses, key=losses.__getitem__)


def _settled(rdd: RDD[Any]) -> RDD[Any]:
    """Computed and kept, so that it needs the rounds before it no longer."""
    rdd.localCheckpoint()
    rdd.count()
    return rdd


def _as_numbers(name: str, value: Any) -> Any:
    if (array := np.asarray(value)).dtype.kind not in "iuf":
        raise TypeError(f"The shared variable `{name}` must be a number or an array of numbers, to be averaged.")
    return array.astype(np.float64) if array.ndim else float(array)


def _averaged(start: Values, ends: Sequence[Values], weights: Sequence[float]) -> Values:
    """The changes are what is averaged, so that a value that no shard has touched stays exactly as it is."""
    for end in ends:
        for name in sorted(start.keys() | end.keys()):
            if name not in start or name not in end or np.shape(end[name]) != np.shape(start[name]):
                raise IllegalArgumentException(f"`update` has added, removed or resized the shared variable `{name}`.")
    averaged = {}
    for name, value in start.items():
        changes = [(_as_numbers(name, end[name]) - value) / weight for end, weight in zip(ends, weights, strict=True)]
        averaged[name] = value + sum(changes)
    return averaged
