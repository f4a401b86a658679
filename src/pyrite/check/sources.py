"""Finds a program's files, and cuts them into pieces of Python and of SQL."""

from __future__ import annotations

import json
import os
import re
import tokenize
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pyrite.check.findings import Place, Report

SUFFIXES = (".py", ".ipynb", ".sql")

_NOT_SOURCES = ("__pycache__", "node_modules", "site-packages")
_JVM_LANGUAGES = ("scala", "java")
_PYTHON_BELOW = ("python", "pyspark", "time", "timeit", "capture", "prun")
_SQL_BELOW = ("sql", "sparksql")
# Databricks marks a cell's language with one percent sign.
_CELL_MAGIC = r"\s*(?:%%(\w+).*|%(sql|python) *(?=\n)|%(scala|md|sh|fs|r)\b)"
_DATABRICKS = r"(?:#|--) Databricks notebook source"


class Piece(NamedTuple):
    language: str
    text: str
    place: Place


def files_in(paths: Sequence[Path]) -> list[Path]:
    """In folders, hidden ones and environments are passed over."""
    found = []
    for path in paths:
        path.stat()
        if not path.is_dir():
            found.append(path)
        for folder, folders, names in os.walk(path, onerror=_raise if path.is_dir() else None):
            folders[:] = sorted(name for name in folders if _holds_sources(Path(folder, name)))
            found += [
                Path(folder, name) for name in sorted(names) if name.lower().endswith(SUFFIXES) and name[0] != "."
            ]
    return list(dict.fromkeys(found))


def _raise(error: OSError) -> None:
    raise error


def _holds_sources(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return not (is_environment or folder.name.startswith(".") or folder.name in _NOT_SOURCES)


def pieces(path: Path, report: Report) -> list[Piece]:
    """A file with another suffix counts as Python."""
    report.defined |= {("module", path.stem.lower()), ("module", path.absolute().parent.name.lower())}
    read = _cells_of_notebook if path.suffix.lower() == ".ipynb" else _cells_of_script
    try:
        cells = list(read(path))
    except (OSError, ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError) as error:
        advice = "Save it as UTF-8; a notebook, in Jupyter's format 4."
        report.add(Place(path), f"The file can't be read. {type(error).__name__}: {error}", advice)
        return []
    for cell in cells:
        report.note_ignored(cell.text, cell.place)
    return [piece for cell in cells for piece in _without_magics(cell, report)]


def _cells_of_notebook(path: Path) -> Iterator[Piece]:
    notebook = json.loads(path.read_bytes())
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "code":
            yield Piece(language, "".join(cell["source"]).replace("\r\n", "\n"), Place(path, number))


def _cells_of_script(path: Path) -> Iterator[Piece]:
    if path.suffix.lower() == ".sql":
        language, text = "sql", path.read_text(encoding="utf-8-sig")
    else:
        with tokenize.open(path) as file:
            language, text = "python", file.read()
    if not re.match(_DATABRICKS, text):
        yield Piece(language, text, Place(path))
        return
    line = 1
    for cell in re.split(r"(?m)^(?:#|--) COMMAND -+$", text):
        bare = re.sub(rf"(?m)^(?:{_DATABRICKS}|(?:#|--) DBTITLE.*|(?:#|--) MAGIC ?)", "", cell)
        yield Piece(language, bare, Place(path, 0, line))
        line += cell.count("\n")


def _without_magics(cell: Piece, report: Report) -> Iterator[Piece]:
    language, text, place = cell
    if magic := re.match(_CELL_MAGIC, text):
        name = magic[1] or magic[2] or magic[3]
        language = "sql" if name in _SQL_BELOW else "python" if name in _PYTHON_BELOW else name
        place, text = place.below(magic[0].count("\n")), text[magic.end() :]
    if language in _JVM_LANGUAGES:
        report.add(place, f"A cell in {language.title()} can't run.", "Rewrite it in Python or SQL.")
    elif language in ("sql", "python"):
        yield Piece(language, text, place)
