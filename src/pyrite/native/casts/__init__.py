"""Spark's casts, as DuckDB SQL."""

from pyrite.native.casts.convert import cast
from pyrite.native.casts.mode import Mode
from pyrite.native.casts.to_text import to_text
