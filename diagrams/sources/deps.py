"""`diagram deps`: what installing a wheel brings, and on whose demand."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.diagrams.graph import Edge, Graph, Look, Node
from tftool.text import plural
from tftool.wheels.envs.interpreters import Interpreter

_ROOT, _DIRECT = Look("purple", meaning="this wheel"), Look("blue", meaning="required by it")
_INDIRECT = Look("white", meaning="required by those")
_MOST_ARROWS = 45


def dependency_graph(
    root: str, extras: Sequence[str], installed: Iterable[Path], interpreter: Interpreter
) -> Graph:
    """`installed` are the `.dist-info` folders of a venv."""
    distributions = {
        canonicalize_name(each.name): each for each in map(PathDistribution, installed)
    }
    demands: dict[tuple[str, str], set[str]] = {}
    pending, seen = [(canonicalize_name(root), extra) for extra in ("", *extras)], set()
    while pending:
        name, extra = item = pending.pop()
        if item in seen:
            continue
        seen.add(item)
        for requirement in _requirements(distributions[name]):
            other = canonicalize_name(requirement.name)
            if other in distributions and interpreter.needs(requirement, (extra,) if extra else ()):
                pending += [(other, each) for each in ("", *requirement.extras)]
                if other != name:
                    demands.setdefault((name, other), set()).update(map(str, requirement.specifier))
    direct = {other for name, other in demands if name == root}
    looks = dict.fromkeys(direct, _DIRECT) | {root: _ROOT}
    names = sorted(
        {name for name, _ in seen}, key=lambda name: (name != root, name not in direct, name)
    )
    nodes = [
        Node(name, name, distributions[canonicalize_name(name)].version, looks.get(name, _INDIRECT))
        for name in names
    ]
    # Of many arrows, one that sets no bound on what the wheel requires anyway adds least.
    spare = [
        link
        for link, bounds in sorted(demands.items())
        if not bounds and link[0] != root and link[1] in direct
    ]
    hidden = set(spare if len(demands) > _MOST_ARROWS - 10 else ())
    edges = [
        Edge(*link, ", ".join(sorted(bounds, key=lambda text: (text[0] != ">", text))))
        for link, bounds in sorted(demands.items())
        if link not in hidden
    ]
    notes = [f"As resolved for Python {interpreter.label}. Labels give the allowed versions."]
    notes += [
        f"Left out: {plural(len(hidden), 'arrow')} with no bounds, to what {root} requires itself."
    ] * bool(hidden)
    title = f"Dependencies of {root}" + f"[{','.join(extras)}]" * bool(extras)
    return Graph("deps", title, nodes, edges, [], notes, "right", has_figures=True)


def _requirements(distribution: PathDistribution) -> list[Requirement]:
    found = []
    for text in distribution.requires or ():
        with suppress(InvalidRequirement):
            found.append(Requirement(text))
    return found
