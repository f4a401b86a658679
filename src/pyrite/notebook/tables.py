"""DataFrames and contexts as HTML."""

from __future__ import annotations

from markupsafe import Markup

from pyrite.model.types import NumericType
from pyrite.rdd.context import SparkContext
from pyrite.sql import DataFrame
from pyrite.sql.dataframe.display import EAGER, EAGER_ROWS, EAGER_WIDTH, top_rows

_WIDTH = 100
"""Of a cell, unless it is set. A browser has more room than a terminal."""


def as_table(frame: DataFrame, rows: int | None = None) -> str | None:
    """Its first rows. None for a stream, or if the user has turned eager evaluation off."""
    settings = frame.sparkSession._semantics.settings
    if frame.isStreaming or not frame.columns or (rows is None and EAGER.find(settings) is False):
        return None
    width = EAGER_WIDTH.find(settings)
    count = EAGER_ROWS.get(settings) if rows is None else rows
    names, cells, footer = top_rows(frame, count, _WIDTH if width is None else width)
    sides = ["right" if isinstance(field.dataType, NumericType) else "left" for field in frame.schema]

    def line(tag: str, texts: list[str], style: str = "") -> Markup:
        cell = Markup('<{0} style="text-align:{1}{2}">{3}</{0}>')
        parts = [cell.format(tag, side, style, text) for side, text in zip(sides, texts, strict=True)]
        return Markup("<tr>{}</tr>").format(Markup().join(parts))

    types = [kind if len(kind) <= 30 else kind[:29] + "…" for _, kind in frame.dtypes]
    head = line("th", names) + line("td", types, ";opacity:0.6")
    body = Markup().join(line("td", row, ";white-space:pre-wrap") for row in cells)
    # The class keeps MathJax from reading the text between two dollar signs as a formula.
    table = Markup('<table class="tex2jax_ignore mathjax_ignore"><thead>{}</thead><tbody>{}</tbody></table>')
    return str(
        table.format(head, body)
        + Markup("<small>{}</small>").format(footer or f"{len(cells)} row{'s' * (len(cells) != 1)}")
    )


def as_summary(context: SparkContext) -> str:
    text = Markup("<b>Pyrite</b>, matching Spark {}: {} on <code>{}</code>.")
    summary = text.format(context.version, context.appName, context.master)
    if SparkContext._active_spark_context is not context:
        return str(summary + " It is stopped.")
    link = Markup(' <a href="{}" target="_blank">Web UI</a>')
    return str(summary + link.format(context.uiWebUrl) if context.uiWebUrl else summary)
