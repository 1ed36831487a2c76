"""The diagram of the gate's stages."""

from dataclasses import replace

import pytest

from support.wheels import make_wheel, write_files
from tftool.config import load_config
from tftool.diagrams.graph import Edge, Graph, Node
from tftool.diagrams.output import DiagramFile
from tftool.diagrams.sources.pipeline import pipeline_graph
from tftool.gate.stages.table import STAGE_NAMES, stage_boxes
from tftool.reports import load_report
from tftool.results import Report, Result, Status


@pytest.fixture
def pipeline(tmp_path):
    def draw(settings="", report=None):
        config = load_config(write_files(tmp_path, {"tftool.toml": settings}))
        return pipeline_graph("demo", stage_boxes(config), config, report)

    return draw


def meanings(graph):
    return {node.id: node.look.meaning for node in graph.nodes}


@pytest.mark.parametrize(
    ("settings", "off"),
    [
        ("", {"downstream", "diagram"}),
        ("quick = true", {"downstream", "diagram", "tests", "replay", "diff"}),
        ("quick = true\nprevious = 'auto'\n[tests]", {"downstream", "diagram", "replay"}),
        ("previous = 'none'", {"downstream", "diagram", "replay", "diff"}),
    ],
)
def test_every_stage_has_a_box_which_says_whether_it_runs(pipeline, settings, off):
    boxes = meanings(pipeline(settings))
    assert boxes.keys() == {*STAGE_NAMES, "install", "verdict"}
    assert {id for id, meaning in boxes.items() if meaning != "stage"} == off


def test_no_box_or_arrow_is_drawn_twice(pipeline):
    graph = pipeline(r"smoke.python = ['3.12', '/a/python3', 'C:\b\python3']")
    arrows = [(edge.source, edge.target) for edge in graph.edges]
    assert (len(set(arrows)), len(meanings(graph))) == (len(arrows), len(graph.nodes))
    after_install = {target for source, target in arrows if source == "install python3"}
    assert after_install == {"smoke python3", "tests python3"}


def test_a_report_gives_boxes_only_to_the_pythons_that_were_chosen(pipeline):
    results = (
        Result("smoke.import", "demo", Status.PASS, python="3.12"),
        Result("install.pip", "demo", Status.FAIL, python="3.13"),
        Result("claims.python", "3.9", Status.WARN, python="3.9"),
        Result("tests.suite", "demo", Status.FAIL),
    )
    boxes = meanings(pipeline(report=Report((), results)))
    assert [id for id in boxes if id.startswith("install")] == ["install 3.12", "install 3.13"]
    shown = [boxes[id] for id in ("smoke 3.12", "install 3.13", "claims", "tests 3.12")]
    assert shown == ["passed", "failed", "warned", "failed"]


def test_a_report_colours_the_pipeline(tftool, pipeline, tmp_path):
    tftool("audit", make_wheel(tmp_path, {}), "--report-dir", "reports")
    looks = meanings(pipeline(report=load_report(tmp_path / "reports/report.json")))
    assert (looks["audit"], looks["smoke"], looks["verdict"]) == ("failed", "did not run", "failed")


def test_an_edited_diagram_with_fewer_stages_gains_the_others(pipeline, drawing):
    ids = ["build", "install", "smoke", "verdict"]
    edges = [Edge("build", "install"), *map(Edge, ids, ids[1:])]
    file = DiagramFile(drawing.path)
    file.write([Graph("pipeline", "Gate", [Node(id, id) for id in ids], edges)])
    drawing.load()
    drawing.cells["box smoke"].label = "Mine"
    geometry = drawing.cells["box smoke"].geometry
    drawing.cells["box smoke"].geometry = replace(geometry, box=geometry.box.moved(0, 200))
    moved = drawing.save().boxes["box smoke"]

    file.write([graph := pipeline()])
    now = drawing.load().boxes["box smoke"]
    assert ("Mine" in drawing.cells["box smoke"].label, now.y) == (True, moved.y)
    assert ("arrow build → install (2)" in drawing.cells, file.differences([graph])) == (False, {})
