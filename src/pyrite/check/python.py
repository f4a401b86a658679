"""Walks a program's syntax tree, and follows which of Pyrite's objects its names stand for."""

from __future__ import annotations

import ast
import re
import warnings
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from pyrite.check import names
from pyrite.check.arguments import check_call
from pyrite.check.findings import Definition, Place, Report
from pyrite.check.names import Known, Lack
from pyrite.check.sql import HOLE, Text, check_script
from pyrite.model.activation import real_name
from pyrite.model.errors import PySparkNotImplementedError
from pyrite.model.tree import deep_stack
from pyrite.rdd.context import SparkContext
from pyrite.rdd.formats.configuration import JavaContext
from pyrite.sql import SparkSession, SQLContext, left_out

_JVM_HANDLE = (
    r"_jvm|_gateway|_j(df|c|rdd|grp|gd|dstream|ssc|conf|map|seq|spec|sq|reader|write|writer|catalog|wrapped)"
    r"|_j(spark|sql)[A-Z]\w+|_java_\w+|_(call|to|from)_java\w*|_(py2java|java2py|new_java_\w+)"
)
_CONVENTIONS = {"spark": SparkSession, "sc": SparkContext, "sqlContext": SQLContext}
_MAGIC_LINE = r"(?m)^([ \t]*(?:[\w, ]+= *)?)(?:[%!](?=[A-Za-z!./])(.*)|\??[\w.]+\?+$)"
_MAX_TEXT = 1 << 20


class _Returns(NamedTuple):
    """A function of the program's own, which is annotated."""

    value: Known | None


Value = Known | Text | _Returns | None
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Module:
    """One file. A notebook's cells share their names."""

    def __init__(self, report: Report, is_notebook: bool) -> None:
        self._report = report
        self._uses_spark = is_notebook
        self._scope: ChainMap[str, Value] = ChainMap()
        self._changing: set[str] = set()
        """The names that stand for several things in turn, so that a function can't tell which it will see."""
        self._functions: list[tuple[_Function, ChainMap[str, Value], Place]] = []
        self._starred: list[Known] = []
        self._start: Place

    def read(self, text: str, start: Place) -> None:
        self._start = start
        try:
            tree = self._parse(text)
            with deep_stack():
                self._visit(tree)
        except SyntaxError as error:
            problem = f"This is not valid Python, so it was not checked: {error.msg}."
            self._report.add(start.below((error.lineno or 1) - 1), problem, "Check it with the Python that it is for.")
        except (ValueError, RecursionError, MemoryError) as error:
            self._report.add(start, f"This was not checked: {error}.", "Make it plain text, with less nesting.")

    def finish(self) -> None:
        """Functions come last, since they see the names that are defined below them too."""
        while self._functions:
            function, outer, self._start = self._functions.pop(0)
            self._scope = outer.new_child({name: None for name in self._changing if name in outer})
            for parameter in (node for node in ast.walk(function.args) if isinstance(node, ast.arg)):
                self._scope[parameter.arg] = self._of_type(parameter.annotation) or self._usual(parameter.arg)
            with deep_stack():
                for node in function.body if isinstance(function.body, list) else [function.body]:
                    self._visit(node)

    def _parse(self, text: str) -> ast.Module:
        def as_python(magic: re.Match[str]) -> str:
            if (magic[2] or "").startswith("sql "):
                check_script(magic[2][4:], self._start.below(text.count("\n", 0, magic.start())), self._report)
            timed = re.match(r"time(?:it)? +([^-].*)", magic[2] or "")
            return magic[1] + (timed[1] if timed else "None")

        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(text)
            except SyntaxError:
                return ast.parse(re.sub(_MAGIC_LINE, as_python, text))

    def _place(self, node: ast.AST) -> Place:
        """An attribute's is that of its name, which ends a chain of calls."""
        line = node.end_lineno if isinstance(node, ast.Attribute) else getattr(node, "lineno", 1)
        return self._start.below((line or 1) - 1)

    def _try(self, node: ast.AST, look_up: Callable[[], Value], unless: Definition | None = None) -> Value:
        try:
            return look_up()
        except Lack as lack:
            self._report.add(self._place(node), lack.problem, lack.advice, unless)
            return None

    def _usual(self, name: str) -> Known | None:
        """What a name means by convention, where nothing says otherwise."""
        return names.instance(_CONVENTIONS.get(name)) if self._uses_spark or name == "spark" else None

    def _of_type(self, annotation: ast.expr | None) -> Known | None:
        match annotation:
            case None:
                return None
            case ast.Constant(name):
                value = self._scope.get(str(name))
            case ast.Subscript(generic):
                value = self._visit(generic)
            case _:
                value = self._visit(annotation)
        return names.instance(value.target) if isinstance(value, Known) and not value.is_instance else None

    def _bind(self, name: str, value: Value) -> None:
        before = self._scope.maps[0].get(name, value)
        if before != value and not (isinstance(before, Text) and isinstance(value, Text)):
            self._changing.add(name)
        self._scope[name] = value

    def _visit(self, node: ast.AST) -> Value:
        match node:
            case ast.Name(name, ast.Load()):
                if name == "dbutils" and name not in self._scope:
                    self._report.add(self._place(node), "Only Databricks has dbutils.")
                return self._scope[name] if name in self._scope else self._usual(name)
            case ast.Name(name):
                self._bind(name, None)
            case ast.Attribute():
                return self._attribute(node, is_called=False)
            case ast.Call():
                return self._call(node)
            case ast.Constant(str(text)):
                if re.search(r"--(jars|packages)[ =].*pyspark-shell", text):
                    self._report.add(self._place(node), "Pyrite loads no jars.")
                return Text(text, self._place(node), (node.end_lineno or 0) - node.lineno)
            case ast.Constant(int(number)):
                return Text(str(number).lower(), self._place(node), 0)
            case ast.JoinedStr(parts):
                return self._joined(node, [self._visit(part) for part in parts])
            case ast.FormattedValue(field, -1, None):
                return self._visit(field)
            case ast.BinOp(left, operator, right):
                return self._operation(node, self._visit(left), operator, self._visit(right))
            case ast.AugAssign(ast.Name(name), operator, right) if isinstance(
                text_so_far := self._scope.get(name), Text
            ):
                longer = self._operation(right, text_so_far, operator, self._visit(right))
                self._bind(name, longer)
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                return self._assignment(node)
            case ast.withitem(context, ast.Name(name)):
                value = self._visit(context)
                self._bind(name, value if isinstance(value, Known) and value.target in _CONVENTIONS.values() else None)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node)
            case ast.ClassDef():
                self._class(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self._in_own_scope(sorted(ast.iter_child_nodes(node), key=lambda each: each not in node.generators))
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                for child in sorted(ast.iter_child_nodes(node), key=lambda each: each is not node.iter):
                    self._visit(child)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._visit(child)
        return None

    def _in_own_scope(self, nodes: list[ast.AST]) -> None:
        self._scope = self._scope.new_child()
        for node in nodes:
            self._visit(node)
        self._scope = self._scope.parents

    def _joined(self, node: ast.expr, parts: list[Value]) -> Text | None:
        text = "".join(part.text if isinstance(part, Text) else HOLE for part in parts)
        return Text(text, self._place(node), (node.end_lineno or 0) - node.lineno) if len(text) < _MAX_TEXT else None

    def _operation(self, node: ast.expr, left: Value, operator: ast.operator, right: Value) -> Value:
        if isinstance(left, Text) and isinstance(operator, ast.Mod):
            return left._replace(text=re.sub(r"%(\(\w+\))?[\d.]*[sdfr]", HOLE, left.text))
        if isinstance(operator, ast.Add) and isinstance(left, Text) and not left.text.isdigit():
            return self._joined(node, [left, right])
        return None

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> Value:
        value = self._visit(node.value) if node.value else None
        if isinstance(node, ast.AnnAssign):
            value = value or self._of_type(node.annotation)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name):
                self._bind(target.id, value or (self._usual("spark") if target.id == "spark" else None))
            else:
                self._visit(target)
        return value

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        is_from = isinstance(node, ast.ImportFrom)
        source = self._module(node, node.module or "") if isinstance(node, ast.ImportFrom) and not node.level else None
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if not is_from:
                whole = self._module(node, alias.name)
                self._bind(name, whole if alias.asname else names.module(name))
            elif source is None:
                self._bind(name, None)
            elif name == "*":
                for each in getattr(source.target, "__all__", None) or dir(source.target):
                    with suppress(Lack):
                        self._bind(each, names.member(source, each, is_called=False))
                self._starred.append(source)
            else:
                own = ("module", source.label.partition(".")[0])
                self._bind(name, self._try(alias, partial(names.member, source, alias.name, False), _unless_own(own)))

    def _module(self, node: ast.AST, name: str) -> Known | None:
        package = name.partition(".")[0]
        self._uses_spark |= real_name(name) is not None
        if package == "py4j":
            self._report.add(self._place(node), "Pyrite has no py4j.")
        found = self._try(node, lambda: names.module(name), _unless_own(("module", package)))
        return found if isinstance(found, Known) else None

    def _function(self, node: _Function) -> None:
        self._functions.append((node, self._scope, self._start))
        for default in filter(None, [*node.args.defaults, *node.args.kw_defaults]):
            self._visit(default)
        if not isinstance(node, ast.Lambda):
            for decorator in node.decorator_list:
                self._visit(decorator)
            self._bind(node.name, _Returns(None if node.decorator_list else self._of_type(node.returns)))
            if re.fullmatch(_JVM_HANDLE, node.name):
                self._report.defined.add(("attribute", node.name))

    def _class(self, node: ast.ClassDef) -> None:
        """It may be a Python data source, whose name is its own or what its method `name` returns."""
        self._in_own_scope(list(ast.iter_child_nodes(node)))
        self._bind(node.name, None)
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "name"]
        texts = [each.value for method in methods for each in ast.walk(method) if isinstance(each, ast.Constant)]
        self._report.defined |= {("source", str(name).lower()) for name in (node.name, *texts)}

    def _attribute(self, node: ast.Attribute, is_called: bool) -> Value:
        owner, name = self._visit(node.value), node.attr
        unless = ("attribute", name)
        if not isinstance(node.ctx, ast.Load):
            self._report.defined.add(unless)
        elif re.fullmatch(_JVM_HANDLE, name):
            self._report.add(self._place(node), f"Pyrite has no JVM, so there is no {name}.", unless=unless)
        elif isinstance(owner, Known):
            return self._try(node, lambda: names.member(owner, name, is_called), unless)
        elif isinstance(owner, Text):  # It stands for the result of the call too.
            return {"format": owner.with_fields_open(), "strip": owner, "lstrip": owner, "rstrip": owner}.get(name)
        elif name == "_jsc":
            return names.instance(JavaContext)
        elif name == "spark" and isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
            return self._usual(name)
        elif is_called:  # Of whatever it is called, these names are PySpark's alone.
            for family in ("DataFrame", "GroupedData"):
                try:
                    left_out.refuse_left_out(family, name)
                except PySparkNotImplementedError as error:
                    self._report.add(self._place(node), error._message, unless=unless)
        return None

    def _call(self, node: ast.Call) -> Value:
        match node:  # Of whichever SparkSession.
            case ast.Call(ast.Attribute(ast.Attribute(_, "udf" | "udtf"), "register"), [ast.Constant(str(name)), *_]):
                self._report.defined.add(("function", name.lower()))
            case ast.Call(ast.Name("dedent") | ast.Attribute(_, "dedent"), [indented]):
                return self._visit(indented)
        match node.func:
            case ast.Attribute():
                called = self._attribute(node.func, is_called=True)
            case ast.Name(name) if name not in self._scope and self._starred:
                self._check_starred(node, name)
                called = None
            case _:
                called = self._visit(node.func)
        args = [self._visit(arg) for arg in node.args]
        keywords = {keyword.arg or "": self._visit(keyword.value) for keyword in node.keywords}
        if not isinstance(called, Known):
            return called.value if isinstance(called, _Returns) else called
        self._try(node.func, lambda: names.refuse_keywords(called, list(filter(None, keywords))))
        texts = [arg if isinstance(arg, Text) else None for arg in args]
        named = {name: value if isinstance(value, Text) else None for name, value in keywords.items()}
        check_call(called, texts, named, self._report)
        if called.label.endswith((".config", ".setAll")):
            for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
                for pair in self._pairs(argument):
                    check_call(called, pair, {}, self._report)
        return names.result(called)

    def _pairs(self, node: ast.expr) -> list[list[Text | None]]:
        """Of a dict or a list of pairs that is written out."""
        if isinstance(node, ast.Dict):
            pairs = [[key, value] for key, value in zip(node.keys, node.values, strict=True) if key]
        else:
            pairs = [pair.elts for pair in getattr(node, "elts", ()) if isinstance(pair, ast.Tuple)]
        return [[text if isinstance(text := self._visit(part), Text) else None for part in pair] for pair in pairs]

    def _check_starred(self, node: ast.Call, name: str) -> None:
        """`import *` leaves out the functions that Pyrite only stands in for."""
        for source in self._starred:
            if hasattr(source.target, name):
                self._try(node, partial(names.member, source, name, True))


def _unless_own(module: Definition) -> Definition | None:
    """A program may have a module of its own that is named as an add-on is."""
    return None if module[1] == "pyspark" else module
