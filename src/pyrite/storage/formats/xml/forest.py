"""Many ordinary XML records at once, as arrays with an entry for each element.

Ordinary records have no comments, CDATA or character references, and no element has both text and children.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.native.buffers import as_arrow, flags, slots
from pyrite.native.xml import tree
from pyrite.native.xml.options import XmlOptions
from pyrite.storage.formats import decoding

# Roughly: classes such as \pL take long to compile.
_NAME = r"[A-Za-z_\x{c0}-\x{10ffff}][\w.:\x{c0}-\x{10ffff}-]*"
_VALUE = r"""(?:"[^"\t\n]*"|'[^'\t\n]*')"""
_ATTRIBUTE = rf"\s+{_NAME}\s*=\s*{_VALUE}"
_TAG = rf"^</{_NAME}\s*>$|^<{_NAME}(?:{_ATTRIBUTE})*\s*/?>$"
_UNUSUAL_REFERENCE = re.compile(rb"&(?!(?:lt|gt|quot|apos|amp);)")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_FORBIDDEN = [text.encode() for text in ("]]>", "\ufffe", "\uffff")]
_TAB, _LF, _CR, _BLANK = b"\t\n\r "


class Unusual(Exception):
    """The records must be read one by one."""


class Member(NamedTuple):
    """All the attributes, children or texts of some elements that go to one field."""

    owners: np.ndarray
    """For each, in order, the position of its element among those."""
    parts: np.ndarray | pa.Array
    """The numbers of children, or else texts."""


def _require(holds: object) -> None:
    if not holds:
        raise Unusual


def _check_characters(data: bytes, codes: np.ndarray) -> None:
    _require(decoding.is_utf8(data) and not (b"&" in data and _UNUSUAL_REFERENCE.search(data)))
    # The search for one byte is many times as fast, and mostly settles it.
    _require(not any(forbidden[0] in data and forbidden in data for forbidden in _FORBIDDEN))
    allowed = sum(np.count_nonzero(codes == code) for code in (_TAB, _LF, _CR) if code in data)
    _require(np.count_nonzero(codes < _BLANK) == allowed)


def _is_blank(texts: pa.Array) -> bool:
    return np.frombuffer(decoding.bytes_in(texts), np.uint8).max(initial=0) <= _BLANK


class Forest:
    """Elements are numbered in the order in which they start."""

    def __init__(self, data: bytes, options: XmlOptions) -> None:
        self._options = options
        codes = np.frombuffer(data, np.uint8)
        _check_characters(data, codes)
        self._has_entities = b"&" in data
        self._has_returns = b"\r" in data
        starts, ends = np.flatnonzero(codes == ord("<")), np.flatnonzero(codes == ord(">"))
        _require(len(starts) and len(ends) and ends[-1] > starts[-1] and len(data) < 2**31)
        _require(not data[: starts[0]].strip())
        if len(ends) != len(starts):
            ends = ends[ends.searchsorted(starts)]
        bounds = np.empty(2 * len(starts) + 1, np.int32)
        bounds[:-1:2], bounds[1::2], bounds[-1] = starts, ends + 1, len(data)
        _require((bounds[1:] >= bounds[:-1]).all())
        # Each tag, and the text after it.
        self._tokens = pa.Array.from_buffers(
            pa.string(), len(bounds) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
        )
        self._read_tags(codes[starts + 1] == ord("/"), codes[ends - 1] == ord("/"))
        self._root_starts = starts[self._tag_of[self.roots]]

    def _read_tags(self, closes: np.ndarray, is_empty: np.ndarray) -> None:
        tags = pc.dictionary_encode(self._tokens.take(as_arrow(np.arange(0, len(self._tokens), 2, dtype=np.int32))))
        self._spellings = tags.dictionary
        _require(pc.all(pc.match_substring_regex(self._spellings, _TAG)).as_py())
        names = pc.dictionary_encode(pc.extract_regex(self._spellings, r"^</?(?P<name>[^\s/>]+)").field(0))
        self._names: list[str] = names.dictionary.to_pylist()
        spellings = slots(tags.indices, np.int32)
        name_numbers = slots(names.indices, np.int32)[spellings]

        opens = ~(closes | is_empty)
        depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32) - opens
        _require(depths.min() == 0 and depths.max() < tree.MAX_DEPTH and depths[-1] == 0 and not opens[-1])
        # At each depth, the tags that open and those that close take turns.
        by_depth = np.argsort(depths.astype(np.uint8), kind="stable")
        paired = name_numbers[by_depth[~is_empty[by_depth]]]
        _require(np.array_equal(paired[::2], paired[1::2]))
        is_leaf = np.append(opens[:-1] & closes[1:], False)
        _require(_is_blank(self._texts_after(np.flatnonzero(~is_leaf))))

        self._tag_of = np.flatnonzero(~closes)
        self._name_of, self._spelling_of = name_numbers[self._tag_of], spellings[self._tag_of]
        self._is_empty = is_empty[self._tag_of]
        self.has_children = (opens & ~is_leaf)[self._tag_of]
        self._depths = depths[self._tag_of]
        self.roots = np.flatnonzero(self._depths == 0)

    def require_roots(self, name: str) -> None:
        _require(all(self._names[n] == name for n in np.unique(self._name_of[self.roots])))

    def records_in(self, lengths: Sequence[int] | np.ndarray) -> list[int]:
        """For pieces of the data, how many records there are up to the end of each. None may span two."""
        ends = np.cumsum(lengths)
        counts = self._root_starts.searchsorted(ends)
        tag_starts = slots(self._tokens, np.int32)[::2]
        first_tags = np.append(self._tag_of[self.roots], len(tag_starts))[counts]
        _require(np.array_equal(first_tags, tag_starts.searchsorted(ends)))
        return counts.tolist()

    def _texts_after(self, tags: np.ndarray) -> pa.Array:
        return self._tokens.take(as_arrow(2 * tags + 1))

    def texts(self, elements: np.ndarray) -> pa.Array:
        """Those of elements that have no children."""
        _require(not self.has_children[elements].any())
        texts = self._texts_after(self._tag_of[elements])
        if (is_empty := self._is_empty[elements]).any():
            texts = pc.if_else(as_arrow(is_empty), decoding.scalar(""), texts)
        if self._has_returns:
            texts = pc.replace_substring_regex(texts, r"\r\n?", "\n")
        return self._resolved(texts)

    def _resolved(self, texts: pa.Array) -> pa.Array:
        for entity, character in _ENTITIES.items() if self._has_entities else ():
            texts = pc.replace_substring(texts, entity, character)
        return texts

    def has_attributes(self, elements: np.ndarray) -> np.ndarray:
        if not self._options.has_attributes:
            return np.zeros(len(elements), bool)
        return flags(pc.match_substring(self._spellings, "="))[self._spelling_of[elements]]

    def members(self, elements: np.ndarray) -> dict[str, Member]:
        """As `tree.members` has them. The elements are in order, and at one depth."""
        found = [*self._attributes(elements), *self._children(elements), *self._own_texts(elements)]
        _require(len({self._options.fold(name) for name, _ in found}) == len(found))
        return dict(found)

    def _attributes(self, elements: np.ndarray) -> list[tuple[str, Member]]:
        owners = np.flatnonzero(self.has_attributes(elements))
        tags = self._spellings.take(as_arrow(self._spelling_of[elements[owners]]))
        layouts = pc.unique(pc.replace_substring_regex(tags, rf"\s*=\s*{_VALUE}", "")).to_pylist()
        names = [layout.rstrip("/>").split()[1:] for layout in layouts]
        _require(all(len(set(each)) == len(each) for each in names))
        members = []
        for name in dict.fromkeys(name for each in names for name in each):
            pattern = rf"^<{_NAME}(?:{_ATTRIBUTE})*\s+\Q{name}\E\s*=\s*(?P<value>{_VALUE})"
            values = pc.extract_regex(tags, pattern)
            is_there = values.is_valid()
            texts = pc.utf8_slice_codeunits(values.filter(is_there).field(0), 1, -1)
            _require(not self._has_returns or not pc.any(pc.match_substring(texts, "\r")).as_py())
            field = self._options.attribute_prefix + tree.field_name(name, self._options)
            members.append((field, Member(owners[flags(is_there)], self._resolved(texts))))
        return members

    def _children(self, elements: np.ndarray) -> list[tuple[str, Member]]:
        if not self.has_children[elements].any():
            return []
        depth = self._depths[elements[0]]
        level, children = np.flatnonzero(self._depths == depth), np.flatnonzero(self._depths == depth + 1)
        positions = np.full(len(self._depths), -1)
        positions[elements] = np.arange(len(elements))
        owners = positions[level][np.cumsum(self._depths == depth, dtype=np.int32)[children] - 1]
        children, owners = children[owners >= 0], owners[owners >= 0]
        names = self._name_of[children]
        by_name = np.argsort(names.astype(np.min_scalar_type(len(self._names))), kind="stable")
        groups = np.split(by_name, np.cumsum(np.bincount(names))[:-1])
        return [
            (tree.field_name(name, self._options), Member(owners[group], children[group]))
            for name, group in zip(self._names, groups, strict=False)
            if len(group)
        ]

    def _own_texts(self, elements: np.ndarray) -> list[tuple[str, Member]]:
        owners = np.flatnonzero(~self.has_children[elements])
        texts = self.texts(elements[owners])
        is_filled = slots(pc.binary_length(pc.utf8_trim_whitespace(texts)), np.int32) > 0 if len(owners) else None
        if is_filled is None or not is_filled.any():
            return []
        return [(self._options.value_tag, Member(owners[is_filled], texts.filter(as_arrow(is_filled))))]
