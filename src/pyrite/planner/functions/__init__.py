"""What a function's entry is written with. docs/architecture.md shows how to add one."""

from pyrite.planner.calls import Apply
from pyrite.planner.functions.parameters import (
    ANY,
    ANY_ARRAY,
    ANY_DECIMAL,
    ANY_MAP,
    ANY_STRUCT,
    ANY_TIMESTAMP,
    COMMON,
    INTEGRAL,
    NUMERIC,
    ORDERABLE,
    cast_to,
    check_orderable,
    constant,
    exactly,
    lambda_of,
    mismatch,
    named,
    one_of,
    optional,
    repeated,
    to_common,
    wrong_count,
)
from pyrite.planner.functions.registry import (
    Kind,
    Part,
    aggregate,
    define,
    generator,
    same_as,
    scalar,
    window,
)
