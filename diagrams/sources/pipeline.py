"""`diagram pipeline`: the stages of a project's gate, and how a run of it went."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PureWindowsPath

from tftool.config import Config, load_config
from tftool.diagrams.graph import Appearance, Edge, Graph, Node
from tftool.diagrams.inputs import DiagramRequest, StageBox
from tftool.reports import load_report
from tftool.results import Report, Result, Status
from tftool.wheels.projects.declared import declared_name

_STAGE, _OFF = Appearance("blue", meaning="stage"), Appearance("white", "dashed", "not configured")
_OUTCOMES = {
    Status.FAIL: Appearance("red", meaning="failed"),
    Status.WARN: Appearance("amber", meaning="warned"),
    Status.WAIVED: Appearance("purple", meaning="waived"),
    Status.PASS: Appearance("green", meaning="passed"),
    Status.SKIP: Appearance("white", "dashed", "did not run"),
}


def graphs(request: DiagramRequest) -> list[Graph]:
    """Draw the project's gate, coloured by a report if the settings name one."""
    project = request.project
    report = load_report(request.input_file) if request.settings.input else None
    from_report = report.artifacts[0].name if report and report.artifacts else None
    name = declared_name(project.home) or from_report or "this project"
    # The settings are read again, so that the flags of one run cannot make the picture stale.
    config = load_config(project.home)
    return [pipeline_graph(name, project.stage_boxes(config), config, report)]


def pipeline_graph(
    name: str, stages: Sequence[StageBox], config: Config, report: Report | None
) -> Graph:
    """Draw a box for each stage, and one for the verdict."""
    graph = Graph("pipeline", f"Release gate of {name}", direction="right")
    results = report.results if report else ()
    # Other stages name a Python too, such as `claims`, which tries Pythons that nobody chose.
    on_each = {"install", *(stage.name for stage in stages if stage.runs_on_each_python)}
    used = {r.python for r in results if r.python and _stage_of(r) in on_each}
    # A Python may be given as a path, of which the name is the same on every machine.
    chosen = [PureWindowsPath(each).name for each in config.smoke.python]
    pythons = sorted(used) or list(dict.fromkeys(chosen)) or [""]

    def add_box(stage: str, summary: str | None, *, after: str | None, python: str = "") -> str:
        own = [r for r in results if _stage_of(r) == stage and python in ("", r.python or python)]
        look, counts = _outcome(own) if report else (_OFF if summary is None else _STAGE, "")
        id = f"{stage} {python}".strip()
        if not any(node.id == id for node in graph.nodes):
            graph.nodes.append(Node(id, id, "\n".join(filter(None, [summary, counts])), look))
            graph.edges += [Edge(after, id)] if after else []
        return id

    boxes = []
    for stage in stages:
        if not stage.runs_on_each_python:
            boxes.append(add_box(stage.name, stage.summary, after=stage.after))
            continue
        for python in pythons:
            install = add_box("install", "new venv", after=stage.after, python=python)
            boxes.append(add_box(stage.name, stage.summary, after=install, python=python))

    label = report.status.upper() if report else "verdict"
    look = _OUTCOMES[report.status] if report else _STAGE
    graph.nodes.append(
        Node("verdict", label, "strict" if config.strict else "", look, shape="pill")
    )
    followed = {stage.after for stage in stages}
    off = {node.id for node in graph.nodes if node.look is _OFF}
    graph.edges += [Edge(box, "verdict") for box in boxes if box not in followed | off]
    return graph


def _stage_of(result: Result) -> str:
    return result.id.partition(".")[0]


def _outcome(results: Sequence[Result]) -> tuple[Appearance, str]:
    counts = Counter(result.status for result in results)
    gravest = next((status for status in _OUTCOMES if counts[status]), Status.SKIP)
    shown = (status for status in _OUTCOMES if counts[status] and status is not Status.SKIP)
    return _OUTCOMES[gravest], ", ".join(
        f"{counts[status]} {_OUTCOMES[status].meaning}" for status in shown
    )
