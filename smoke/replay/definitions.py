"""Varying the classes and the functions that a test defines.

They are the input of a library that reads declarations, such as models, schemas or commands.
"""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tftool.smoke.replay.cases import CaseStep, ReplayCase, needed_by

_DEFINITION = re.compile(r"@|class |(async )?def ")
_WIDER_TYPES = (
    "typing.Optional[{}]",
    "typing.Any",
    "typing.Optional[typing.Any]",
    "typing.Union[{}, str, None]",
    "typing.Annotated[{}, []]",
)
_COLLECTION = re.compile(r"(?:typing\.)?(?:[Ll]ist|[Tt]uple|[Ss]et|Sequence)\[([^,]+)\]")
_OTHER_COLLECTIONS = ("typing.Tuple[{}, ...]", "typing.Sequence[{}]", "typing.Set[{}]", "list[{}]")
_MOST_PARTS, _MOST_STEPS_FOR_A_PART = 200, 4


class _Part(NamedTuple):
    """A piece of a real definition, and the imports and definitions that it needs."""

    code: str
    needs: Sequence[CaseStep]


class Definitions:
    """It gives one definition the annotations, the options and the members of others."""

    def __init__(self, seeds: Iterable[ReplayCase], chance: random.Random) -> None:
        self._chance = chance
        self._parts: dict[str, list[_Part]] = defaultdict(list)
        places = {s.code: case.steps[:n] for case in seeds for n, s in enumerate(case.steps)}
        for code in filter(_DEFINITION.match, places):
            for kind, part in _parts_of(ast.parse(code)):
                self._learn(kind, part, places[code])

    def vary(self, case: ReplayCase, _: int) -> ReplayCase | None:
        """Return the case with one change in a definition, if it has any."""
        indexes = [n for n, each in enumerate(case.steps) if _DEFINITION.match(each.code)]
        if not indexes:
            return None
        step = case.steps[index := self._chance.choice(indexes)]
        try:
            tree = ast.parse(step.code)
        except (SyntaxError, ValueError):  # an earlier variation has broken it
            return None
        places = [(kind, node) for node in ast.walk(tree) if self._parts.get(kind := _kind(node))]
        if not places:
            return None
        kind, node = self._chance.choice(places)
        part, is_usual = self._chance.choice(self._parts[kind]), True
        match node:
            case ast.ClassDef(body=body):
                body += ast.parse(part.code).body
            case ast.Call(keywords=keywords):
                name, value = part.code.split("=", 1)
                keywords[:] = [each for each in keywords if each.arg != name]
                keywords.append(ast.keyword(name, ast.Name(value)))
            case ast.AnnAssign(annotation=old) | ast.arg(annotation=ast.expr() as old):
                # The test's values may not fit a type that comes from another test.
                if is_usual := self._chance.random() < 0.7:
                    part = self._wider(ast.unparse(old))
                node.annotation = ast.Name(part.code)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns, is_usual = ast.Name(part.code), False
        needs = (each for each in part.needs if each not in case.steps[:index])
        step = step._replace(code=ast.unparse(tree))
        return case.with_step(index, *needs, step, is_usual=is_usual)

    def _learn(self, kind: str, code: str, earlier: Sequence[CaseStep]) -> None:
        known = self._parts[kind]
        if len(known) < _MOST_PARTS and all(code != each.code for each in known):
            *needs, _ = needed_by([*earlier, CaseStep("", code)], [len(earlier)])
            if len(needs) <= _MOST_STEPS_FOR_A_PART and not any(each.variable for each in needs):
                known.append(_Part(code, needs))

    def _wider(self, annotation: str) -> _Part:
        """Return a type that the test's values still fit."""
        code = self._chance.choice(_WIDER_TYPES).format(annotation)
        if (found := _COLLECTION.fullmatch(annotation)) and self._chance.random() < 0.6:
            code = self._chance.choice(_OTHER_COLLECTIONS).format(found[1])
        return _Part(code, [CaseStep("", "import typing")])


def _kind(node: ast.AST) -> str:
    """Name a place in a definition. A part that stood in one fits any other of that name."""
    match node:
        case ast.ClassDef(bases=bases, decorator_list=decorators):
            owners = [getattr(each, "func", each) for each in (*bases, *decorators)]
            return f"member of {list(map(ast.unparse, owners))}"
        case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)):
            return f"option of {name}"
        case ast.AnnAssign() | ast.arg(annotation=ast.expr()):
            return "annotation"
        case ast.FunctionDef(decorator_list=[_, *_]) | ast.AsyncFunctionDef(decorator_list=[_, *_]):
            return "annotation"
    return ""


def _parts_of(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in filter(_kind, ast.walk(tree)):
        parts: list[ast.AST] = [*getattr(node, "keywords", ())]
        if isinstance(node, ast.ClassDef):
            parts = [each for each in node.body if not isinstance(each, ast.Pass | ast.Expr)]
        parts += filter(None, (getattr(node, name, None) for name in ("annotation", "returns")))
        codes = map(ast.unparse, parts)
        yield from ((_kind(node), code) for code in codes if not code.startswith("**"))
