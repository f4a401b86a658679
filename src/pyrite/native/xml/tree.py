"""XML text as a tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from pyrite.model.errors import SparkRuntimeException
from pyrite.native.xml.options import XmlOptions

MAX_DEPTH = 200
DOCTYPE = re.compile(r"(?:\s|<!--.*?-->|<\?.*?\?>)*+<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.DOTALL)
"""All up to the end of a document type declaration. It is skipped, so that no entity of it is ever expanded."""

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


class Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    content: list[Any]
    """Elements and runs of text, in order."""

    @property
    def has_children(self) -> bool:
        return any(isinstance(part, Element) for part in self.content)

    @property
    def text(self) -> str:
        return "".join(part for part in self.content if isinstance(part, str))


def _refuse_doctype(*_: Any) -> None:
    raise ValueError("its DOCTYPE is malformed")


def parse(text: str) -> Element:
    """Raises ValueError. A name keeps its prefix, and a namespace declaration is an attribute like any other."""
    if prolog := DOCTYPE.match(text):
        text = text[prolog.end() :]
    open_elements = [Element("", {}, [])]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(open_elements) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
        element = Element(name, attributes, [])
        open_elements[-1].content.append(element)
        open_elements.append(element)

    parser = expat.ParserCreate()
    parser.buffer_size = max(4 * len(text), 1)
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_elements.pop()
    parser.CharacterDataHandler = lambda data: open_elements[-1].content.append(data)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from None
    return open_elements[0].content[0]


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def field_name(name: str, options: XmlOptions) -> str:
    return name if options.has_prefixes else local_name(name)


def members(element: Element, options: XmlOptions) -> Iterator[tuple[str, Element | str]]:
    """An element's attributes, children and own text, each with the name of its field."""
    if options.has_attributes:
        for name, value in element.attributes.items():
            yield options.attribute_prefix + field_name(name, options), value
    for part in element.content:
        if isinstance(part, Element):
            yield field_name(part.name, options), part
        elif not part.isspace():
            yield options.value_tag, part


def escaped(text: str, in_attribute: bool = False) -> str:
    if control := _CONTROL.search(text):
        raise SparkRuntimeException(f"XML can't hold the character {control[0]!r}, as in {text[:200]!r}.")
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace("]]>", "]]&gt;").replace("\r", "&#xd;")
    return text.replace('"', "&quot;").replace("\n", "&#xa;").replace("\t", "&#x9;") if in_attribute else text
