"""Hive's text tables: delimited lines with no quotes, in which `\\N` is NULL."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.native.casts import to_text
from pyrite.native.sql import fail, let, quote
from pyrite.storage.formats.base import Encoding
from pyrite.storage.formats.csv.format import Csv
from pyrite.storage.formats.line_sink import encode_lines
from pyrite.storage.options import Options


class HiveText(Csv):
    name = "hive"

    def __init__(self, options: Options) -> None:
        options.only("escape.delim")
        options.only("line.delim", "\n")
        options.only("skip.footer.line.count", "0")
        self._separator = options.text("field.delim", "\x01")
        self._null = options.text("serialization.null.format", "\\N")
        as_csv = {
            "sep": self._separator.replace("\\", "\\\\"),
            "quote": "",
            "multiLine": "false",
            "nullValue": self._null,
            "keepEmpty": "true",
            "mode": "PERMISSIVE",
            "skipRows": options.text("skip.header.line.count", "0"),
        }
        super().__init__(Options(options.values | as_csv, options.semantics))

    def supports(self, kind: t.DataType) -> bool:
        if not super().supports(kind) or kind == t.BINARY:
            raise not_implemented(f"{t.sql_name(kind)} in Hive's text tables")
        return True

    def encode(self, schema: t.StructType, values: Sequence[str]) -> Encoding:
        self.options.only("skip.header.line.count", "0")
        separator = quote(self._separator)

        def checked(text: str) -> str:
            breaks = " OR ".join(f"contains({text}, {special})" for special in (separator, "chr(10)", "chr(13)"))
            failure = fail("TASK_WRITE_FAILED", "'A text table can''t hold a value with a separator in it: '", text)
            return f"CASE WHEN {breaks} THEN {failure} ELSE coalesce({text}, {quote(self._null)}) END"

        texts = [to_text(value, field.dataType, self.options.zone) for value, field in zip(values, schema, strict=True)]
        return encode_lines(f" || {separator} || ".join(let(checked, text) for text in texts), "", self.options)
