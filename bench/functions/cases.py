"""A query for each function of the registry: from calls.txt, or else from its signature."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

import pyrite.sql.functions  # noqa: F401
from bench.functions.measure import Case
from pyrite.planner.functions.parameters import parameter
from pyrite.planner.functions.registry import FUNCTIONS, Function, Kind

_NOT_TIMED = {
    "it is the same for all rows": """e pi typeof version current_user current_catalog current_schema current_path
        current_date current_timestamp localtimestamp current_time current_timezone schema_of_json schema_of_xml
        schema_of_csv""",
    "it is refused: there are no timestamps with nanoseconds": "timestamp_nanos unix_nanos",
}
_WRITTEN_AS_OPERATORS = "div negative positive between not and or in when rlike like ilike"

# The columns for the first and second parameter of a kind, by how its description starts.
_COLUMNS = {
    "DOUBLE": "u d", "a number": "d u", "STRING": "s w", "BINARY": "bin", "BIGINT": "l", "INT": "n", "an integer": "l",
    "BOOLEAN": "b", "DATE": "dt dt2", "a timestamp": "ts ts2", "TIMESTAMP": "ts", "TIME": "tm", "VARIANT": "v",
    "an array of FLOAT": "vec vec2", "an array of structs": "pairs", "an array": "ints", "a map": "mp", "any type": "i",
}  # fmt: skip
_WINDOW = "WINDOW win AS (PARTITION BY g ORDER BY id)"


def all_cases() -> list[Case]:
    """It fails for a function that has neither a call nor a reason to have none."""
    cases = _listed()
    named = {name for case in cases for name in re.findall(r"(\w+)\(", case.name)}
    named.update(_WRITTEN_AS_OPERATORS.split(), *map(str.split, _NOT_TIMED.values()))
    covered = {FUNCTIONS[name][-1] for name in named & FUNCTIONS.keys()}
    functions = dict.fromkeys(entries[-1] for entries in FUNCTIONS.values())
    derived = [_derived(function) for function in functions if function not in covered and function.name[0].isalpha()]
    return [_case(call, "UTC") for call in derived] + cases


def _listed() -> list[Case]:
    cases, zone = [], "UTC"
    for line in Path(__file__).with_name("calls.txt").read_text().splitlines():
        if line.startswith("["):
            zone = line.strip("[]")
        elif line and not line.startswith("#"):
            cases += [_case(call, zone) for call in line.split("; ")]
    return cases


def _derived(function: Function) -> str:
    missing = LookupError(f"`{function.name}` needs a call in calls.txt.")
    if callable(function.takes):
        raise missing
    seen: Counter[str] = Counter()
    arguments = []
    for takes in map(parameter, function.takes):
        if takes.is_optional:
            break
        kind = next((kind for kind in _COLUMNS if takes.description.startswith(kind)), None)
        if kind is None or takes.is_constant or takes.lambda_takes:
            raise missing
        arguments.append(_COLUMNS[kind].split()[seen[kind]])
        seen[kind] += 1
    return f"{function.name}({', '.join(arguments)})" + " OVER win" * (function.kind is Kind.WINDOW)


def _case(marked: str, zone: str) -> Case:
    call = marked.lstrip("~/")
    outermost = FUNCTIONS.get(call.partition("(")[0])
    if call.startswith("SELECT "):
        query = call
    elif " OVER " in call:
        query = f"SELECT {call} FROM t {_WINDOW}"
    elif outermost and outermost[-1].kind is Kind.AGGREGATE:
        query = f"SELECT {call} FROM t GROUP BY g"
    else:
        query = f"SELECT {call} FROM t"
    name = call if zone == "UTC" else f"{call} in {zone}"
    return Case(name, query, zone, "tenth" if marked[0] == "/" else "all", has_one_answer=marked[0] != "~")
