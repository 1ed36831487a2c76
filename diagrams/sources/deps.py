"""`diagram deps`: what installing a wheel brings, and on whose demand."""

from collections.abc import Sequence

from packaging.utils import canonicalize_name

from tftool.diagrams.graph import Appearance, Edge, Graph, Node
from tftool.diagrams.inputs import DiagramRequest
from tftool.text import plural
from tftool.wheels.envs.failed_install import install_or_fail
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.envs.venv import Venv

_ROOT, _DIRECT = (
    Appearance("purple", meaning="this wheel"),
    Appearance("blue", meaning="required by it"),
)
_INDIRECT = Appearance("white", meaning="required by those")
_MOST_ARROWS = 35


def graphs(request: DiagramRequest) -> list[Graph]:
    """Install the target in a new venv, and draw what came with it."""
    settings, project = request.settings, request.project
    extras = settings.extras or project.target(request.target).extras
    context = project.context.with_smoke_settings(extras=extras, with_=())
    wheel, interpreter = request.wheel(), find_interpreter(settings.python)
    venv = install_or_fail(wheel, interpreter, context)
    return [dependency_graph(wheel.name, extras, venv)]


def dependency_graph(root: str, extras: Sequence[str], venv: Venv) -> Graph:
    """Draw what `root` requires, among what is installed."""
    distributions, interpreter = venv.distributions, venv.interpreter
    demands: dict[tuple[str, str], set[str]] = {}
    pending, seen = [(canonicalize_name(root), extra) for extra in ("", *extras)], set()
    while pending:
        name, extra = item = pending.pop()
        if item in seen:
            continue
        seen.add(item)
        for requirement in distributions[name].requirements:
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
        Node(name, name, distributions[name].metadata["version"], looks.get(name, _INDIRECT))
        for name in names
    ]
    # On a crowded page, leave out the arrows that set no bound and lead to a direct dependency.
    spare = [
        link
        for link, bounds in sorted(demands.items())
        if not bounds and link[0] != root and link[1] in direct
    ]
    hidden = set(spare if len(demands) > _MOST_ARROWS else ())
    edges = [
        Edge(*link, ", ".join(sorted(bounds, key=lambda text: (text[0] != ">", text))))
        for link, bounds in sorted(demands.items())
        if link not in hidden
    ]
    notes = [f"As resolved for Python {interpreter.label}. Labels give the allowed versions."]
    if hidden:
        count = plural(len(hidden), "arrow")
        notes.append(f"Left out: {count} with no bounds, to what {root} requires itself.")
    title = f"Dependencies of {root}" + (f"[{','.join(extras)}]" if extras else "")
    return Graph(
        "deps",
        title,
        nodes=nodes,
        edges=edges,
        notes=notes,
        direction="right",
        details_may_drift=True,
    )
