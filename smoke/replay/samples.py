"""Values that an annotation allows, as source."""

import ast
import re
from functools import lru_cache

from tftool.wheels.compare.api.annotations import members_of
from tftool.wheels.source.text import parse_module

_OF_A_TYPE = {
    "str": ["'One two'"],
    "int": ["3"],
    "float": ["1.5", "3"],
    "bytes": ["b'One two'"],
    "bool": ["True", "False"],
    "none|nonetype": ["None"],
    "callable": ["(lambda *args: True)"],
    "list|sequence|collection|iterable": ["[ITEMS]"],
    "sequence|collection|iterable": ["tuple([ITEMS])"],
    "iterable|iterator": ["iter([ITEMS])"],
    "set|collection|iterable": ["set([ITEMS])"],
    "dict|mapping|mutablemapping": ["{PAIRS}"],
}


@lru_cache(maxsize=10_000)
def samples_of(annotation: str) -> list[str]:
    """Return a value or two for each member of a union, as far as that is plain data."""
    tree = parse_module(re.sub(r"^<class '(.*)'>$", r"\1", annotation))
    nodes = [each.value for each in (tree.body if tree else ()) if isinstance(each, ast.Expr)]
    members = {name: written for node in nodes for name, written in members_of(node).items()}
    return [sample for name, written in members.items() for sample in _samples(name, written)]


def _samples(name: str, written: str) -> list[str]:
    if name == written and re.match(r"['\"\d]", name):  # a member of a `Literal`
        return [ascii(ast.literal_eval(name))]
    inner = re.search(r"\[(.*)\]", written)
    items = ", ".join(samples_of(inner[1])[:1]) if inner else "'a', 'b'"
    pairs = "" if inner else "'a': 1"
    found = (each for names, all in _OF_A_TYPE.items() if re.fullmatch(names, name) for each in all)
    return [each.replace("ITEMS", items).replace("PAIRS", pairs) for each in found]
