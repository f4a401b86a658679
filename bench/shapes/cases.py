"""Reads `cases.txt`."""

from __future__ import annotations

import configparser
from pathlib import Path


def all_cases() -> dict[str, str]:
    """The text of each case, by `shape/name`."""
    table = configparser.ConfigParser(delimiters=":", interpolation=None)
    table.optionxform = str
    table.read(Path(__file__).with_name("cases.txt"))
    return {f"{shape}/{name}": text for shape in table.sections() for name, text in table[shape].items()}
