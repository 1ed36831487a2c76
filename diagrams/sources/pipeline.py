"""`diagram pipeline`: the stages of a project's gate, and how a run of it went."""

from collections import Counter
from collections.abc import Sequence

from tftool.config import Config
from tftool.diagrams.graph import Edge, Graph, Look, Node
from tftool.results import Report, Result, Status
from tftool.text import plural, some

_STAGE, _OFF = Look("blue", meaning="stage"), Look("white", "dashed", "not configured")
_OUTCOMES = {
    Status.FAIL: Look("red", meaning="failed"),
    Status.WARN: Look("amber", meaning="warned"),
    Status.WAIVED: Look("purple", meaning="waived"),
    Status.PASS: Look("green", meaning="passed"),
    Status.SKIP: Look("white", "dashed", "did not run"),
}


def pipeline_graph(name: str, config: Config, report: Report | None) -> Graph:
    graph = Graph("pipeline", f"Release gate of {name}", direction="right")
    results = report.results if report else ()

    def add(
        stage: str, detail: str, after: Sequence[str], is_on: bool = True, python: str = ""
    ) -> str:
        own = [r for r in results if r.id.startswith(f"{stage}.") and python in ("", r.python)]
        look, counts = _outcome(own) if report else (_STAGE if is_on else _OFF, "")
        id = f"{stage} {python}".strip()
        graph.nodes.append(Node(id, id, "\n".join(filter(None, [detail * is_on, counts])), look))
        graph.edges += [Edge(each, id) for each in after]
        return id

    build = add(
        "build", config.build.command[0] if config.build.command else "sdist, then wheel", []
    )
    ends = [add("audit", "static checks", [build], config.smoke.audit)]
    suites = some(config.smoke.suites) or "the suites that fit"
    for python in sorted({r.python for r in results if r.python}) or config.smoke.python or [""]:
        python = python.rpartition("/")[2]
        ends.append(
            add(
                "smoke", suites, [add("install", "new venv", [build], python=python)], python=python
            )
        )
    diff = add("diff", "against the last release", [build], bool(config.previous))
    ends.append(add("notes", "if there is a changelog", [diff]))
    ends.append(
        add("diagram", plural(len(config.diagram), "diagram"), [build], bool(config.diagram))
    )
    look = _OUTCOMES[report.status] if report else _STAGE
    graph.nodes.append(
        Node(
            "verdict",
            report.status.upper() if report else "verdict",
            "strict" * config.strict,
            look,
            "pill",
        )
    )
    graph.edges += [Edge(each, "verdict") for each in ends]
    return graph


def _outcome(results: Sequence[Result]) -> tuple[Look, str]:
    counts = Counter(result.status for result in results)
    gravest = next((status for status in _OUTCOMES if counts[status]), Status.SKIP)
    shown = (status for status in _OUTCOMES if counts[status] and status is not Status.SKIP)
    return _OUTCOMES[gravest], ", ".join(
        f"{counts[status]} {_OUTCOMES[status].meaning}" for status in shown
    )
