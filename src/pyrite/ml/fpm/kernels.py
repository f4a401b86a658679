"""The search for frequent patterns, and the application of rules."""

from __future__ import annotations

import numpy as np

from pyrite.arrays.jit import jit


@jit
def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    larger = np.empty(size + size // 2, np.int64)
    for n in range(len(array)):
        larger[n] = array[n]
    return larger


@jit
def search(
    items: np.ndarray,
    set_ends: np.ndarray,
    owners: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    may_lead: np.ndarray,
    least: int,
    longest: int,
    budget: int,
) -> tuple[np.ndarray, int]:
    """Depth first, keeping for each pattern the positions at which it can end.

    For each of `items`, `set_ends` has the end of its set and `owners` the number of its sequence. The result has four
    numbers for each pattern: the pattern that it extends (-1 for none), its last code, its length and its frequency.
    With it comes what is left of the `budget` of items in all patterns. It stops once that is negative.
    """
    codes = 2 * len(may_lead)
    support, sizes, last_seen = np.zeros(codes, np.int64), np.zeros(codes, np.int64), np.zeros(codes, np.int64)
    cursors, seen = np.zeros(codes, np.int64), np.zeros(codes, np.int64)
    found, stack, ends = np.zeros(4, np.int64), np.zeros(3, np.int64), np.zeros(len(weights), np.int64)
    for n in range(len(weights)):
        ends[n] = starts[n]
    stack[0], stack[2] = -1, len(weights)
    count, top = 0, 3
    while top and budget >= 0:
        top -= 3
        pattern, first, last = stack[top], stack[top + 1], stack[top + 2]
        length = 0 if pattern < 0 else found[4 * pattern + 2]
        distinct, free = 0, last
        # The first sweep counts each extension, and the second lists the positions of those that are frequent.
        for sweep in range(2):
            former, covered = -1, 0
            for at in range(first, last):
                end = ends[at]
                if end < covered:
                    continue
                owner = owners[end]
                covered = set_ends[end] if length else end
                limit = covered if owner == former else starts[owner + 1]
                for position in range(end + (length > 0), limit):
                    code = 2 * items[position] + (position >= covered)
                    if sweep == 0:
                        if sizes[code] == 0:
                            seen[distinct] = code
                            distinct += 1
                        sizes[code] += 1
                        support[code] += weights[owner] * (last_seen[code] != owner + 1)
                        last_seen[code] = owner + 1
                    elif cursors[code] >= 0:
                        ends[cursors[code]] = position
                        cursors[code] += 1
                former = owner
            if sweep == 1:
                break
            found, stack = _with_room(found, 4 * (count + distinct)), _with_room(stack, top + 3 * distinct)
            for n in range(distinct):
                code = seen[n]
                cursors[code] = -1
                if support[code] >= least and (length > 0 or may_lead[code // 2]):
                    found[4 * count], found[4 * count + 1] = pattern, code
                    found[4 * count + 2], found[4 * count + 3] = length + 1, support[code]
                    if length + 1 < longest:
                        stack[top], stack[top + 1], stack[top + 2] = count, free, free + sizes[code]
                        cursors[code], free, top = free, free + sizes[code], top + 3
                    count, budget = count + 1, budget - length - 1
                support[code] = sizes[code] = last_seen[code] = 0
            if free == last:
                break
            ends = _with_room(ends, free)
    return found[: 4 * count], budget


@jit
def consequents(
    starts: np.ndarray,
    items: np.ndarray,
    rules_by_item: np.ndarray,
    rule_starts: np.ndarray,
    antecedents: np.ndarray,
    results: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """What the rules add to each set of `items`, all in one array. `counts` gets how many that is for each.

    The rules are in the order of their first items, and `rules_by_item` says where those of each item start.
    """
    marks, added, total = np.zeros(len(rules_by_item), np.int64), np.zeros(16, np.int64), 0
    for row in range(len(starts) - 1):
        given, implied, before = 2 * row + 2, 2 * row + 1, total
        for n in range(starts[row], starts[row + 1]):
            marks[items[n]] = given
        for n in range(starts[row], starts[row + 1]):
            added = _with_room(added, total + rules_by_item[items[n] + 1] - rules_by_item[items[n]])
            for rule in range(rules_by_item[items[n]], rules_by_item[items[n] + 1]):
                if marks[results[rule]] >= implied:
                    continue
                at = rule_starts[rule] + 1
                while at < rule_starts[rule + 1] and marks[antecedents[at]] == given:
                    at += 1
                if at == rule_starts[rule + 1]:
                    marks[results[rule]], added[total] = implied, results[rule]
                    total += 1
        counts[row] = total - before
    return added[:total]
