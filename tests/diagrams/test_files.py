"""Formats, checking and the spec, through the command."""

import html
from xml.etree import ElementTree

import pygraphviz
import pytest

from support.command import PROJECT
from tftool.diagrams.drawio.read import read_pages
from tftool.diagrams.output import SUFFIXES

SPEC = (
    'node = [{ id = "web" }, { id = "db", shape = "Database" }]\nedge = '
    '[{ from = "web", to = "db" }]'
)
GROWN = SPEC.replace('{ id = "web" }', '{ id = "web" }, { id = "cache" }').replace(
    'to = "db"', 'to = "cache"'
)
NASTY = '<b>"x"</b> & \\N #q; `y`'


@pytest.mark.slow
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_is_reproducible_checked_and_guarded(tftool, spec, suffix):
    file = tftool.folder / f"out{suffix}"
    file.write_text("Someone else's.")
    assert (spec(SPEC, file).code, file.read_text()) == (2, "Someone else's.")
    assert spec(SPEC, file, "--fresh", env={"PYTHONHASHSEED": 1}).code == 0
    first = file.read_bytes()
    assert spec(SPEC, file, "--check").code == 0
    stale = spec(GROWN, file, "--check", "--format", "json").result("diagram.stale")
    assert (stale["status"], "cache" in stale["message"], file.read_bytes()) == (
        "fail",
        True,
        first,
    )
    assert spec(SPEC, file, env={"PYTHONHASHSEED": 2}).code == 0
    assert file.read_bytes() == first


def test_an_editable_picture_holds_its_diagram(tftool, spec):
    spec(SPEC, "a.drawio.png")
    assert tftool("diagram", "render", "a.drawio.png", "-o", "a.svg").code == 0
    assert ">web<" in (tftool.folder / "a.svg").read_text()


def test_any_label_stays_text(tftool, spec):
    for name in ("a.drawio.svg", "a.dot", "a.mmd"):
        assert spec(f"[[node]]\nid = 'end'\nlabel = '{NASTY}'\ntooltip = '<i>'", name).code == 0
    svg = (tftool.folder / "a.drawio.svg").read_bytes()
    assert NASTY in [each.text for each in ElementTree.fromstring(svg).iter()]
    cell = read_pages(svg, "it")[0].cells["box end"]
    assert (cell.label, cell.data["tooltip"]) == (
        f"<b>{html.escape(NASTY, quote=False)}</b>",
        "&lt;i&gt;",
    )
    drawn = pygraphviz.AGraph(string=(tftool.folder / "a.dot").read_text()).draw(
        format="svg", prog="dot"
    )
    assert NASTY in [each.text for each in ElementTree.fromstring(drawn).iter()]
    assert (
        'n_end("#60;b#62;#34;x#34;#60;/b#62; #38; #92;N #35;q#59; #96;y#96;")'
        in (tftool.folder / "a.mmd").read_text()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            SPEC.replace("Database", "databse"),
            "node 2 (db): there is no shape 'databse'. Did you mean 'database'?",
        ),
        (
            SPEC.replace('to = "db"', 'to = "dbs"'),
            "edge 1 (web → dbs): there is no node or group 'dbs'. Did you mean 'db'?",
        ),
        (SPEC.replace("shape", "shap"), "Did you mean 'shape'?"),
        (SPEC.replace('id = "db"', 'id = "web"'), "already taken"),
        (SPEC + '\ngroup = [{ id = "g", group = "g" }]', "inside itself"),
        ('[node]\nid = "a"', "[[node]]"),
        ("", "no node"),
    ],
)
def test_a_mistake_in_a_spec_is_named_with_its_fix(spec, text, expected):
    run = spec(text)
    assert (run.code, expected in run.stderr) == (2, True)


def test_an_edge_may_end_on_a_group(spec):
    text = (
        'group = [{ id = "g" }]\nnode = [{ id = "a" }, { id = "b", group = "g" }]\nedge = '
        '[{ from = "a", to = "g", label = "x" }]'
    )
    assert [spec(text, name).code for name in ("a.svg", "a.dot")] == [0, 0]


@pytest.mark.slow
def test_the_projects_own_diagrams_are_current(tftool):
    tftool.folder = PROJECT
    run = tftool("diagram", "build", "--check", "--format", "json")
    assert (run.failed, len(run.having("pass"))) == ({}, 3), "run `make docs`"


def test_a_changed_title_is_stale(spec):
    spec(SPEC)
    assert spec(f"title = 'New'\n{SPEC}", "out.svg", "--check").code == 1


@pytest.mark.parametrize("name", ["a.mmd", "a.dot"])
def test_an_edited_text_is_not_overwritten(tftool, spec, name):
    path, one, two = tftool.folder / name, "node = [{ id = 'a' }]", "node = [{ id = 'b' }]"
    assert spec(one, name).code == 0
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert (spec(two, name).code, list(tftool.folder.glob("*.orig"))) == (0, [])
    path.write_text(edited := path.read_text() + "b --> by_hand\n")
    run = spec(one, name)
    assert (run.code, "edited by hand" in run.stderr, path.read_text()) == (2, True, edited)


def test_a_text_of_an_earlier_release_is_kept_beside_the_new_one(tftool, spec):
    old = (PROJECT / "tests/released/0.1.0/project/pipeline.mmd").read_text() + "a --> by_hand\n"
    (tftool.folder / "a.mmd").write_text(old)
    run = spec("node = [{ id = 'a' }]", "a.mmd")
    [copy] = tftool.folder.glob("*.orig")
    assert (run.code, copy.name in run.stdout, copy.read_text()) == (0, True, old)
