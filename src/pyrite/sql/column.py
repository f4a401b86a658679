"""A column expression."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkAttributeError, PySparkTypeError, PySparkValueError
from pyrite.model.expressions import Expr, SortOrder
from pyrite.model.tree import deep_stack
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.origins import source_text
from pyrite.planner.explain import written
from pyrite.planner.parser import split_column_name
from pyrite.sql.arguments import HasExpression, data_type, flattened, value_expr, wrong_type

if TYPE_CHECKING:
    from pyrite.sql.window import WindowSpec

__all__ = ["Column"]


def _unary(name: str) -> Callable[[Column], Column]:
    return lambda self: Column(s.call(name, self._expr))


def _binary(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: Column(s.call(name, self._expr, value_expr(other)))


def _reflected(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: Column(s.call(name, value_expr(other), self._expr))


def _sorted(ascending: bool, nulls_first: bool) -> Callable[[Column], Column]:
    def order(self: Column) -> Column:
        child = self._expr.child if isinstance(self._expr, SortOrder) else self._expr
        return Column(SortOrder(child, ascending, nulls_first))

    return order


class Column(HasExpression):
    """An expression that is resolved when a DataFrame uses it."""

    def __init__(self, expr: Expr) -> None:
        self._expr = expr

    __add__, __radd__ = _binary("+"), _reflected("+")
    __sub__, __rsub__ = _binary("-"), _reflected("-")
    __mul__, __rmul__ = _binary("*"), _reflected("*")
    __truediv__, __rtruediv__ = _binary("/"), _reflected("/")
    __mod__, __rmod__ = _binary("%"), _reflected("%")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__ = __rand__ = _binary("and")
    __or__ = __ror__ = _binary("or")
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __neg__ = _unary("negative")
    __invert__ = _unary("not")

    eqNullSafe = _binary("<=>")
    bitwiseAND, bitwiseOR, bitwiseXOR = _binary("&"), _binary("|"), _binary("^")
    contains, startswith, endswith = _binary("contains"), _binary("startswith"), _binary("endswith")
    like, ilike, rlike = _binary("$like"), _binary("$ilike"), _binary("rlike")
    isNull, isNotNull, isNaN = _unary("isnull"), _unary("isnotnull"), _unary("isnan")

    asc = asc_nulls_first = _sorted(True, True)
    asc_nulls_last = _sorted(True, False)
    desc = desc_nulls_last = _sorted(False, False)
    desc_nulls_first = _sorted(False, True)

    def __eq__(self, other: Any) -> Column:  # type: ignore[override]
        return Column(s.call("=", self._expr, value_expr(other)))

    def __ne__(self, other: Any) -> Column:  # type: ignore[override]
        return ~(self == other)

    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> NoReturn:
        message = "A Column has no truth value. Use & for and, | for or and ~ for not, with parentheses."
        raise PySparkValueError(message, "CANNOT_CONVERT_COLUMN_INTO_BOOL")

    def __contains__(self, item: Any) -> NoReturn:
        message = "`in` does not work on a Column. Use contains() or array_contains()."
        raise PySparkValueError(message, "CANNOT_APPLY_IN_FOR_COLUMN")

    def __iter__(self) -> NoReturn:
        raise PySparkTypeError("A Column is not iterable.", "NOT_ITERABLE")

    def __repr__(self) -> str:
        with deep_stack():
            return f"Column<'{source_text(self._expr) or written(self._expr)}'>"

    def __getattr__(self, item: str) -> Column:
        if item.startswith("__") or item in ("_expr", "_jc"):
            raise PySparkAttributeError(f"A Column has no attribute {item}.", "CANNOT_ACCESS_TO_DUNDER")
        return self[item]

    def __getitem__(self, k: Any) -> Column:
        if not isinstance(k, slice):
            return Column(s.Subscript(self._expr, value_expr(k)))
        if k.step is not None:
            raise PySparkValueError("A slice of a Column can't have a step.", "SLICE_WITH_STEP")
        return self.substr(k.start, k.stop)

    def getItem(self, key: Any) -> Column:
        """An array's element by its position from 0, or a map's value."""
        return self[key]

    def getField(self, name: Any) -> Column:
        return self[name]

    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with a field added or replaced. The name may be a dotted path."""
        if not isinstance(col, Column):
            raise wrong_type("col", "a Column", col)
        return Column(s.call("$with_field", self._expr, col._expr, *map(value_expr, split_column_name(fieldName))))

    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without these fields. A name may be a dotted path."""
        expr = self._expr
        for name in fieldNames:
            expr = s.call("$drop_field", expr, *map(value_expr, split_column_name(name)))
        return Column(expr)

    def substr(self, startPos: int | Column, length: int | Column) -> Column:
        if type(startPos) is not type(length):
            raise PySparkTypeError("`startPos` and `length` must both be ints or both Columns.", "NOT_SAME_TYPE")
        return Column(s.call("substr", self._expr, value_expr(startPos), value_expr(length)))

    def isin(self, *cols: Any) -> Column:
        """Whether the value is among those given, or in the one column of a DataFrame."""
        if len(cols) == 1 and hasattr(type(cols[0]), "_input"):
            is_row = isinstance(self._expr, s.Call) and self._expr.function == "struct"
            return Column(s.SubqueryOf("in", cols[0]._input, tuple(self._expr.children) if is_row else (self._expr,)))
        return Column(s.call("in", self._expr, *map(value_expr, flattened(cols))))

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        """Both bounds are included."""
        return (self >= lowerBound) & (self <= upperBound)

    def alias(self, *alias: str, **kwargs: Any) -> Column:
        """The column under a name; a generator's columns under several. `metadata=` sets the field's metadata."""
        metadata = kwargs.pop("metadata", None)
        if kwargs:
            raise TypeError(f"alias() has no parameter {min(kwargs)!r}.")
        if metadata and len(alias) > 1:
            raise PySparkValueError("Metadata can be given for one column only.", "ONLY_ALLOWED_FOR_SINGLE_COLUMN")
        expr = self._expr
        if isinstance(expr, s.As):
            metadata = expr.metadata if metadata is None else metadata
            expr = expr.child
        return Column(s.As(expr, alias, metadata))

    name = alias

    def cast(self, dataType: t.DataType | str) -> Column:
        return Column(s.CastTo(self._expr, data_type(dataType)))

    astype = cast

    def try_cast(self, dataType: t.DataType | str) -> Column:
        """Like `cast`, but NULL where that would fail."""
        return Column(s.CastTo(self._expr, data_type(dataType), is_try=True))

    def when(self, condition: Column, value: Any) -> Column:
        """Add a branch to a `when`."""
        if not isinstance(condition, Column):
            raise wrong_type("condition", "a Column", condition)
        return self._extend_case("when", condition._expr, value_expr(value))

    def otherwise(self, value: Any) -> Column:
        """End a `when` with the value for all other rows."""
        return self._extend_case("otherwise", value_expr(value))

    def _extend_case(self, method: str, *args: Expr) -> Column:
        case = self._expr
        if not isinstance(case, s.Call) or case.function != "when" or len(case.args) % 2:
            raise IllegalArgumentException(f"{method}() can only follow when().")
        return Column(s.call("when", *case.args, *args))

    def over(self, window: WindowSpec) -> Column:
        if not isinstance(getattr(window, "_window", None), s.WindowOf):
            raise wrong_type("window", "a WindowSpec", window)
        if isinstance(self._expr, s.As):
            return Column(self._expr.replace(child=s.Over(self._expr.child, window._window)))
        return Column(s.Over(self._expr, window._window))

    def transform(self, f: Callable[[Column], Column]) -> Column:
        return f(self)

    def outer(self) -> Column:
        """Mark a name as perhaps belonging to the query in which this DataFrame will be a subquery."""
        return Column(self._expr.replace(maybe_outer=True)) if isinstance(self._expr, s.Name) else self
