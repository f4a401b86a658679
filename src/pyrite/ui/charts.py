"""The geometry of the task timeline and of charts. However much data there is, they have few shapes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pyrite.ui.tasks import KINDS, Tasks

WIDTH = 1000
CHART_WIDTH, CHART_HEIGHT = 460, 130

_SINGLE_BARS = 1200
_MAX_LANES = 200
_CHART_BARS = 230


class Bar(NamedTuple):
    x: float
    width: float
    task: dict[str, Any]


class Lane(NamedTuple):
    executor: str
    bands: list[tuple[str, str]]
    """For each kind of task that has too many for a bar each: a path over the time that they cover."""
    bars: list[Bar]


class Timeline(NamedTuple):
    lanes: list[Lane]
    ticks: list[tuple[float, float]]
    """The position of each, and its seconds from the first task's start."""
    zooms: list[tuple[float, float]]
    """Equal parts of the time that is shown."""
    decimals: int
    lanes_left_out: int


def timeline(tasks: Tasks, since: float | None, until: float | None) -> Timeline | None:
    """`since` and `until` count from the first task's start."""
    if not len(tasks):
        return None
    origin = tasks["started"].min()
    ends = tasks["started"] - origin + tasks["seconds"]
    if since is None or until is None or not 0 <= since < until <= 2 * ends.max() + 1 or until - since < 1e-5:
        since, until = 0.0, max(float(ends.max()), 1e-3)
    tasks = tasks.where((ends >= since) & (tasks["started"] - origin <= until))
    scale = WIDTH / (until - since)

    def edges(some: Tasks) -> tuple[np.ndarray, np.ndarray]:
        left = (some["started"] - origin - since) * scale
        return left.clip(0, WIDTH - 1), (left + some["seconds"] * scale).clip(0, WIDTH)

    # The kinds that stand out have the first claim to bars of their own.
    room, are_single = _SINGLE_BARS, {}
    for kind in reversed(KINDS):
        count = len(tasks.of_kind(kind))
        are_single[kind] = count <= room
        room -= count * are_single[kind]
    by_executor = tasks.by_executor()
    lanes = [_lane(name, own, edges, are_single) for name, own in list(by_executor.items())[:_MAX_LANES]]
    step = _round_step((until - since) / 8)
    ticks = [((at - since) * scale, at) for at in np.arange(math.ceil(since / step) * step, until, step).tolist()]
    cuts = np.linspace(since, until, 11).round(6).tolist()
    decimals = max(0, -math.floor(math.log10(step)))
    return Timeline(lanes, ticks, list(pairwise(cuts)), decimals, len(by_executor) - len(lanes))


def _lane(
    executor: str, tasks: Tasks, edges: Callable[[Tasks], tuple[np.ndarray, np.ndarray]], are_single: dict[str, bool]
) -> Lane:
    lane = Lane(executor, [], [])
    for kind in KINDS:
        some = tasks.of_kind(kind)
        lefts, rights = edges(some)
        if are_single[kind]:
            widths = (rights - lefts).clip(1.5).round(1).tolist()
            lane.bars.extend(map(Bar, lefts.round(1).tolist(), widths, some))
        elif len(some):
            lane.bands.append((kind, _covered(lefts.astype(int), rights.astype(int))))
    return lane


def _covered(lefts: np.ndarray, rights: np.ndarray) -> str:
    """A line for each run of pixels that some task covers."""
    changes = np.bincount(lefts, minlength=WIDTH + 2) - np.bincount(np.maximum(lefts, rights) + 1, minlength=WIDTH + 2)
    borders = np.flatnonzero(np.diff(changes.cumsum() > 0, prepend=False)).tolist()
    return "".join(f"M{left} 0H{right}" for left, right in zip(borders[::2], borders[1::2], strict=True))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


class Chart(NamedTuple):
    title: str
    path: str
    is_line: bool
    ticks: list[tuple[float, str]]
    first: str
    last: str
    """The labels of the two ends."""


def line_chart(
    title: str, points: Sequence[tuple[float, float]], x_text: Callable[[float], str], y_text: Callable[[float], str]
) -> Chart:
    """Of more points than there is room for, the highest in each part are drawn."""
    xs, ys = np.array(points, float).T
    top, ticks = _axis(ys, y_text)
    positions = ((xs - xs.min()) / (np.ptp(xs) or 1) * CHART_WIDTH).round()
    columns, peaks = _peaks(positions, ys)
    path = "L".join(f"{x:.0f} {CHART_HEIGHT * (1 - y / top):.1f}" for x, y in zip(columns, peaks, strict=True))
    return Chart(title, f"M{path}h0.1", True, ticks, x_text(xs.min()), x_text(xs.max()))


def partition_chart(title: str, tasks: Tasks, column: str, y_text: Callable[[float], str]) -> Chart:
    """A bar for each partition, or for the highest of some neighbours."""
    partitions, values = tasks["partition"], tasks[column]
    first, count = partitions.min(), int(np.ptp(partitions)) + 1
    bars = min(count, _CHART_BARS)
    top, ticks = _axis(values, y_text)
    width = CHART_WIDTH / bars
    path = "".join(
        f"M{bar * width:.1f} {CHART_HEIGHT}v-{max(CHART_HEIGHT * peak / top, 0.5):.1f}h{width * 0.8:.1f}V{CHART_HEIGHT}"
        for bar, peak in zip(*_peaks((partitions - first) * bars // count, values), strict=True)
    )
    return Chart(title, path, False, ticks, f"partition {first:.0f}", f"{partitions.max():.0f}")


def _axis(values: np.ndarray, text: Callable[[float], str]) -> tuple[float, list[tuple[float, str]]]:
    top = float(values.max()) or 1
    return top, [(0, text(top)), (CHART_HEIGHT / 2, text(top / 2)), (CHART_HEIGHT, "0")]


def _peaks(positions: np.ndarray, values: np.ndarray) -> tuple[list[float], list[float]]:
    distinct, groups = np.unique(positions, return_inverse=True)
    peaks = np.zeros(len(distinct))
    np.maximum.at(peaks, groups, values)
    return distinct.tolist(), peaks.tolist()
