"""`IDENTIFIER('a.b')` and `IDENTIFIER(:name)`: names that are given as values. They can only ever be names."""

from __future__ import annotations

from collections.abc import Mapping

from pyrite.model.errors import AnalysisException, ParseException
from pyrite.model.expressions import Expr, Literal
from pyrite.model.types import STRING
from pyrite.planner.parser.lexer import Kind, Token, tokenize

Parameters = Mapping[str | int, Expr]


def with_identifiers(tokens: list[Token], parameters: Parameters) -> list[Token]:
    """The tokens, with the quoted parts of a name in place of each IDENTIFIER clause."""
    result: list[Token] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        if token.key != "IDENTIFIER" or tokens[position + 1].key != "(":
            result.append(token)
            position += 1
            continue
        text = ""
        position += 2
        while (part := tokens[position]).key != ")":
            position += 1
            if part.key == ":":
                text += _text_of(parameters.get(tokens[position].text))
                position += tokens[position].kind is not Kind.END
            elif part.kind is Kind.STRING:
                text += part.text
            elif part.key != "||":
                text += _text_of(None)
        position += 1
        result += _name_tokens(text, token.start)
    return result


def _text_of(value: Expr | None) -> str:
    if not isinstance(value, Literal) or value.type != STRING or value.value is None:
        message = "IDENTIFIER takes string literals and named string parameters, joined by ||."
        raise AnalysisException(message, "NOT_A_CONSTANT_STRING.NOT_CONSTANT")
    return value.value


def _name_tokens(text: str, start: int) -> list[Token]:
    *tokens, _ = tokenize(text)
    are_names = all(token.kind in (Kind.WORD, Kind.QUOTED) for token in tokens[::2])
    if not len(tokens) % 2 or not are_names or any(token.key != "." for token in tokens[1::2]):
        raise ParseException(f"{text!r} is not a name.", "PARSE_SYNTAX_ERROR")
    return [
        token._replace(start=start) if token.key == "." else Token(Kind.QUOTED, token.text, "", start)
        for token in tokens
    ]
