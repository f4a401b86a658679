"""Text as words, and words as other words."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.builtin import BuiltinTransformer
from pyrite.ml.core.columns import appended
from pyrite.ml.core.expressions import lowered, present
from pyrite.ml.core.vector_arrays import refuse_nulls
from pyrite.ml.feature import stop_words
from pyrite.ml.feature.base import Input, OneColumn, OneOrMoreColumns
from pyrite.ml.feature.terms import Terms
from pyrite.ml.param.declaration import at_least, param
from pyrite.model import types as t
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.sql import each, quote, sql_lambda
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as f
from pyrite.storage.formats.arrays import lists

_WORDS = t.ArrayType(t.STRING)
_BLANKS = "\t\n\v\f\r"
"""With the space, what `\\s` is in Java."""


def _text_of(source: Input, lowercase: bool = True) -> Column:
    text = present(source.checked(t.StringType, "strings"), source.name, t.STRING)
    return f.lower(text) if lowercase else text


class Tokenizer(OneColumn, BuiltinTransformer):
    """Splits the text, in lower case, at each blank. There are empty words between blanks, but none at the end."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        def spaced(text: str) -> str:
            return f"regexp_replace({text}, {quote(f'[{_BLANKS}]')}, ' ', 'g')"

        def split(text: str) -> str:
            words = f"CASE WHEN rtrim({text}, ' ') = '' THEN [] ELSE string_split(rtrim({text}, ' '), ' ') END"
            return f"CASE WHEN ends_with({text}, ' ') THEN {words} ELSE string_split({text}, ' ') END"

        text = lowered(spaced, t.STRING, _text_of(self._input(dataset)))
        return self._with_output(dataset, lowered(split, _WORDS, text, nullable=True))


class RegexTokenizer(OneColumn, BuiltinTransformer):
    """Splits the text by one of Java's regular expressions."""

    pattern = param(str, "The regular expression.", r"\s+")
    gaps = param(bool, "Whether the pattern matches what is between the words, and not the words.", True)
    minTokenLength = param(int, "Shorter words are left out.", 1, at_least(0))
    toLowercase = param(bool, "Whether the text is put in lower case first.", True)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        values, text = self._values, _text_of(self._input(dataset), self._values.toLowercase)
        words = f.split(text, values.pattern) if values.gaps else f.regexp_extract_all(text, f.lit(values.pattern), 0)
        sql = _without_empty_end if values.gaps and not values.minTokenLength else self._long_enough
        return self._with_output(dataset, lowered(sql, _WORDS, words, nullable=True))

    @property
    def _long_enough(self) -> Callable[[str], str]:
        least = self._values.minTokenLength

        def is_long(word: str) -> str:
            if least <= 1:
                return f"strlen({word}) >= {least}"
            # Java counts a character beyond the first 65,536 as two.
            doubled = rf"length(regexp_replace({word}, '[\x{{10000}}-\x{{10FFFF}}]', '..', 'g'))"
            is_plain = f"length({word}) >= {least} OR strlen({word}) < {least}"
            return f"CASE WHEN {is_plain} THEN length({word}) ELSE {doubled} END >= {least}"

        return lambda words: f"list_filter({words}, {sql_lambda(is_long)})"


def _without_empty_end(words: str) -> str:
    """As Java splits. The empty text is still one word."""
    ends = sql_lambda(lambda word, position: f"CASE WHEN {word} = '' THEN 0 ELSE {position} END", indexed=True)
    return f"CASE WHEN len({words}) = 1 THEN {words} ELSE {words}[:list_max(list_transform({words}, {ends}))] END"


class StopWordsRemover(OneOrMoreColumns, BuiltinTransformer):
    """Leaves out the listed words. A NULL word stays."""

    stopWords = param(list[str], "By default, common English words.", lambda _: stop_words.load("english"))
    caseSensitive = param(bool, "Whether a word must have the case in which it is listed.", False)
    locale = param(str, "Whose rules of case apply.", "en")

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        return stop_words.load(language)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        language = self._values.locale.replace("-", "_").partition("_")[0].lower()
        fold = None if self._values.caseSensitive else _turkic_lower if language in ("tr", "az") else str.lower
        terms = Terms([fold(word) if fold else word for word in self._values.stopWords])

        def without(name: str, documents: pa.Array) -> pa.Array:
            refuse_nulls(documents, name)
            words, starts = documents.flatten(), slots(documents, np.int32, extra=1)
            is_listed = terms.include(words, fold)
            starts = starts - starts[0]
            return lists(
                starts - np.searchsorted(np.flatnonzero(is_listed), starts), words.filter(as_arrow(~is_listed))
            )

        kept = [
            computed(partial(without, each.name), each.field.dataType, each.words) for each in self._inputs(dataset)
        ]
        return appended(dataset, dict(zip(self._output_names, kept, strict=True)))


def _turkic_lower(word: str) -> str:
    """In Turkish and Azerbaijani, an i keeps its dot, or its lack of one."""
    return word.replace("I\u0307", "i").replace("\u0130", "i").replace("I", "\u0131").lower()


class NGram(OneColumn, BuiltinTransformer):
    """Each run of `n` words, joined by spaces."""

    n = param(int, "The words in a run.", 2, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        length = self._values.n

        def sql(words: str) -> str:
            def run(start: str) -> str:
                parts = (f"coalesce({words}[{start} + {n + 1}], 'null')" for n in range(length))
                return f"concat_ws(' ', {', '.join(parts)})"

            return each(f"range(len({words}) - {length - 1})", run)

        source = self._input(dataset)
        words = present(source.words, source.name, source.field.dataType)
        return self._with_output(dataset, lowered(sql, _WORDS, words, nullable=True))
