"""Parsing a module without the bodies of its functions.

They are most of the code and no part of the API. Cutting them first is several times faster than
parsing them, and removes nearly all syntax that is newer than the Python that runs tftool.
"""

import ast
import re
from collections.abc import Iterator

from tftool.wheels.source.text import COMMENT, STRING, many, parse_module

_DEEPEST_BRACKETS = 12


def _brackets(depth: int) -> str:
    inner = [_brackets(depth - 1)] if depth else []
    return r"[(\[{]" + many(r"""[^][(){}"'#]++""", *inner, STRING, COMMENT) + r"[])}]"


_LINE = many(r"""[^][(){}"'#\\\n]++""", _brackets(_DEEPEST_BRACKETS), STRING, COMMENT, r"\\\n")
_BLANK = rf"[ \t\f]*+(?:{COMMENT})?\n"
_DEF = r"(?:async[ \t]+)?def[ \t]"
_OTHER_LINES = re.compile(many(rf"(?![ \t]*+{_DEF}){_LINE}\n"), re.DOTALL)
_TYPE_PARAMETERS = re.compile(
    rf"^([ \t]*(?:{_DEF}|class |type )\w+)(?=\[){_brackets(3)}", re.DOTALL | re.MULTILINE
)
_TYPE_STATEMENT = re.compile(r"^([ \t]*)type (\w+ *=)", re.MULTILINE)
_LAZY = re.compile(r"((?:^|[:;])[ \t]*)lazy[ \t]+(?=(?:import|from)\b)", re.MULTILINE)
_ELEMENT = many(r"(?!for\b)\w++", r"""[^][(){}"'#,\w]""", _brackets(4), STRING, COMMENT)
_UNPACKING_IN_COMPREHENSION = re.compile(rf"([(\[{{]\s*+)\*\*?(?={_ELEMENT}for\b)", re.DOTALL)
_BODY = many(_BLANK, rf"(?P=indent)[ \t]{_LINE}\n")
_HEADER_AND_BODY = re.compile(
    rf"(?P<header>(?P<indent>[ \t]*+){_LINE}\n){many(_BLANK)}(?P<body>{_BODY})", re.DOTALL
)


def parse_skeleton(source: str) -> ast.Module | None:
    """Parse a module with `...` for each function's body. Return None for a syntax error."""
    skeleton = "".join(_without_bodies(source + "\n"))
    return (
        parse_module(skeleton) or parse_module(_in_older_syntax(skeleton)) or parse_module(source)
    )


def _in_older_syntax(code: str) -> str:
    """Rewrite what Python 3.12 and 3.15 added, so that an older parser finds the same names."""
    code = _TYPE_STATEMENT.sub(r"\1\2", _TYPE_PARAMETERS.sub(r"\1", code))
    return _UNPACKING_IN_COMPREHENSION.sub(r"\1", _LAZY.sub(r"\1", code))


def _without_bodies(source: str) -> Iterator[str]:
    position = 0
    while other := _OTHER_LINES.match(source, position):
        yield other[0]
        position = other.end()
        if not (function := _HEADER_AND_BODY.match(source, position)):
            break
        position = function.end()
        # A module's `__getattr__` says which names it serves.
        if function["body"] and "def __getattr__" not in function["header"]:
            yield f"{function['header']}{function['indent']} ...\n"
        else:
            yield function[0]
    yield source[position:]
