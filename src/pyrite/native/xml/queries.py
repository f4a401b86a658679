"""XPath 1.0, which lxml evaluates on a tree that `tree` parsed."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import PySparkImportError, SparkRuntimeException
from pyrite.native.xml import tree

try:
    from lxml import etree
except ImportError:
    _ADVICE = "The XPath functions need the package `lxml`, which Pyrite's extra `xml` installs."
    raise PySparkImportError(_ADVICE, "PACKAGE_NOT_INSTALLED") from None

_CONVERSIONS: dict[t.DataType, str] = {t.STRING: "string", t.BOOLEAN: "boolean", t.DOUBLE: "number"}
# lxml starts a path at the root element, and Spark at the document above it. So the root gets a parent,
# and a path that starts with a slash is taken from there.
_DOCUMENT = "document"
_BLANKS = " \t\r\n"
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|//|::|\.\.|[\w.\-]+|\S""")
_OPERATORS = {"and", "or", "div", "mod", "*"}
_BEFORE_OPERAND = {"(", "[", ",", "|", "+", "-", "=", "<", ">", "@", "::", "/", "//"}


def evaluate(kind: t.DataType, text: str, path: str) -> Any:
    if not text or not path:
        return None
    document = _document(text)
    try:
        result = _compiled(path, _CONVERSIONS.get(kind, ""))(document)
    except etree.XPathError:
        raise SparkRuntimeException(f"{path!r} is not a valid XPath expression.") from None
    if kind in _CONVERSIONS:
        return result
    if not isinstance(result, list):
        raise SparkRuntimeException(f"The XPath expression {path!r} does not select nodes.")
    return [node if isinstance(node, str) else None for node in result]


def _document(text: str) -> Any:
    """lxml reads it where there are no namespaces, declarations or comments, which it would take differently."""
    if "xml" not in text and "<!" not in text and "<?" not in text:
        with suppress(etree.XMLSyntaxError):
            document = etree.fromstring(f"<{_DOCUMENT}>{text.strip(_BLANKS)}</{_DOCUMENT}>")
            if len(document) == 1 and document.text is None and document[0].tail is None:
                return document
    document = etree.Element(_DOCUMENT)
    try:
        _copy(tree.parse(text), document)
    except ValueError as error:
        raise SparkRuntimeException(f"An XML document can't be read: {error}.") from None
    return document


def _copy(element: tree.Element, parent: Any) -> None:
    """Spark's XPath does not know namespaces: it matches local names."""
    attributes = {tree.local_name(name): value for name, value in element.attributes.items() if not _declares(name)}
    node = etree.SubElement(parent, tree.local_name(element.name), attributes)
    last = None
    for part in element.content:
        if isinstance(part, tree.Element):
            _copy(part, node)
            last = node[-1]
        elif last is None:
            node.text = (node.text or "") + part
        else:
            last.tail = (last.tail or "") + part


def _declares(attribute: str) -> bool:
    return attribute.partition(":")[0] == "xmlns"


@lru_cache(maxsize=128)
def _compiled(path: str, conversion: str) -> Any:
    expects_operand = True

    def rooted(match: re.Match[str]) -> str:
        nonlocal expects_operand
        token = match[0]
        is_absolute = expects_operand and token in ("/", "//")
        expects_operand = token in _BEFORE_OPERAND or (token in _OPERATORS and not expects_operand)
        if not is_absolute:
            return token
        has_step = re.match(r"\s*[\w.@*]", path[match.end() :])
        return f"/{_DOCUMENT}{token if has_step else ''}"

    # A name with a prefix matches nothing, as in Spark.
    prefixes = dict.fromkeys(re.findall(r"([^\W\d][\w.\-]*):(?!:)", path), "urn:unknown")
    expression = _TOKEN.sub(rooted, path)
    etree.XPath(expression)
    return etree.XPath(f"{conversion}({expression})", namespaces=prefixes, regexp=False, smart_strings=False)
