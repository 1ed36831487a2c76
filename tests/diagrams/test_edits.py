"""What a person changes in draw.io survives."""

import re
from dataclasses import replace

import pytest

from support.wheels import write_files
from tftool.diagrams.drawio.cells import Cell, Geometry, Page, parse_style
from tftool.diagrams.geometry import Box, Point
from tftool.diagrams.graph import Edge, Graph, Node
from tftool.diagrams.layout.place import place
from tftool.diagrams.output import DiagramFile
from tftool.diagrams.render.labels import place_label
from tftool.diagrams.render.scene import style_of
from tftool.errors import UsageError

FIRST = "a-g.b a-g.c g.b-d"


def move(drawing, id, dx, dy):
    cell = drawing.cells[id]
    cell.geometry = replace(cell.geometry, box=cell.geometry.box.moved(dx, dy))


def add_note(drawing, parent="1"):
    drawing.cells["mine"] = Cell(
        "mine",
        parent=parent,
        kind="vertex",
        label="Mine",
        style="shape=note;",
        geometry=Geometry(Box(-300, 5, 80, 40)),
    )


def test_an_untouched_file_is_laid_out_anew(drawing):
    drawing.make("x-y")
    drawing.make(FIRST)
    regenerated = drawing.path.read_bytes()
    drawing.make(FIRST, is_fresh=True)
    assert drawing.path.read_bytes() == regenerated


def test_positions_styles_labels_shapes_and_pages_survive(drawing):
    drawing.make(FIRST)
    move(drawing, "box d", 400, 30)
    drawing.cells["box a"].style += "fillColor=#123456;"
    drawing.cells["box a"].label = "Renamed"
    add_note(drawing)
    del drawing.cells["title"]
    drawing.pages.append(Page("own", "Own", {"0": Cell("0")}))
    before = drawing.save().boxes
    for edges in (f"{FIRST} g.b-g.new g.new-d x-h.y h.y-h.z", f"{FIRST} a-d"):
        after = drawing.make(edges).boxes
        assert all(after[id] == before[id] for id in ("box a", "box d", "box g.b", "mine"))
        assert parse_style(drawing.cells["box a"].style)["fillColor"] == "#123456"
        assert (drawing.cells["box a"].label, "title" in drawing.cells) == ("Renamed", False)
        assert [page.id for page in drawing.pages] == ["page", "own"]
        once = drawing.path.read_bytes()
        drawing.make(edges)
        assert drawing.path.read_bytes() == once
    assert "mine" not in drawing.make(FIRST, is_fresh=True).boxes


def test_what_is_new_is_placed_in_the_clear(drawing):
    drawing.make(FIRST)
    add_note(drawing)
    drawing.save()
    scene = drawing.make(f"{FIRST} g.b-g.new g.new-d a-d x-h.y h.y-h.z")
    leaves = {id: box for id, box in scene.boxes.items() if id not in ("box g", "box h")}
    assert not any(a.overlaps(b) for i, a in leaves.items() for j, b in leaves.items() if i < j)
    assert all(map(scene.boxes["box g"].contains, leaves["box g.new"].corners))
    for id, route in scene.routes.items():
        ends = drawing.cells[id].source, drawing.cells[id].target
        assert not any(
            box.grown(-1).is_crossed_by(route) for i, box in leaves.items() if i not in ends
        )


def test_what_hung_on_a_removed_box_stays_in_sight(drawing):
    drawing.make(FIRST)
    add_note(drawing, parent="box g")
    drawing.cells["line"] = Cell(
        "line", parent="1", kind="edge", geometry=Geometry(), source="mine", target="box g.c"
    )
    before = drawing.save()
    after = drawing.make("a-d")
    assert after.boxes["mine"] == before.boxes["mine"]
    assert after.routes["line"][-1] == before.routes["line"][-1]


def test_a_shape_that_came_loose_is_named_by_its_label(drawing):
    drawing.make(FIRST)
    add_note(drawing, parent="box g")
    drawing.cells["mine"].label = "<b>Q&amp;A</b> note"
    drawing.save()
    [warning] = DiagramFile(drawing.path).write([Graph("page", title="", nodes=[Node("a", "a")])])
    assert warning.endswith(": Q&A note.")


def test_a_bent_arrow_stays_bent(drawing):
    drawing.make(FIRST)
    arrow = drawing.cells["arrow g.b → d"]
    arrow.geometry = replace(arrow.geometry, points=(Point(-50, 60),))
    drawing.save()
    assert drawing.make(f"{FIRST} d-e").routes["arrow g.b → d"][1] == (-50, 60)


def test_a_deleted_or_rejoined_arrow_is_stale_and_comes_back(drawing):
    drawing.make(FIRST)
    move(drawing, "box d", 100, 0)
    del drawing.cells["arrow a → g.b"]
    drawing.cells["arrow a → g.c"].target = "box d"
    drawing.save()
    assert list(DiagramFile(drawing.path).differences([drawing.graph])) == [
        "arrow a → g.b",
        "arrow a → g.c",
    ]
    drawing.make(FIRST)
    assert DiagramFile(drawing.path).differences([drawing.graph]) == {}


def test_a_newer_format_is_not_touched(drawing):
    drawing.make(FIRST)
    drawing.cells["0"].data["tftool"] = '{"format": 2}'
    drawing.save()
    with pytest.raises(UsageError, match="newer tftool"):
        drawing.make(FIRST)


def test_no_edit_goes_silently(drawing):
    drawing.make(FIRST)
    move(drawing, "box d", 100, 0)
    drawing.pages.append(replace(drawing.pages[0], id="copy"))
    drawing.save()
    smaller = replace(drawing.graph, nodes=[Node("a", "a")], edges=[], groups=[])
    [warning] = DiagramFile(drawing.path).write([replace(smaller, id="other")])
    assert "kept for its edits" in warning
    [warning] = DiagramFile(drawing.path).write([smaller])
    assert "box d" in warning
    drawing.load()
    assert [page.id for page in drawing.pages] == ["page", "copy"]


def test_rendering_does_not_overwrite_an_editable_diagram(drawing, tmp_path):
    drawing.make(FIRST)
    rendered, made = DiagramFile(tmp_path / "a.drawio.svg"), DiagramFile(tmp_path / "b.drawio.svg")
    made.write([drawing.graph])
    assert rendered.render(drawing.pages) == rendered.render(drawing.pages) == []
    with pytest.raises(UsageError, match="another diagram"):
        made.render(drawing.pages)


@pytest.mark.parametrize("name", ["a.drawio.svg", "a.drawio.png"])
def test_a_picture_of_another_page_is_stale(drawing, tmp_path, name):
    drawing.make(FIRST)
    graphs = [drawing.graph, replace(drawing.graph, id="second", title="Second")]
    DiagramFile(tmp_path / name, page="2").write(graphs)
    assert DiagramFile(tmp_path / name, page="second").differences(graphs) == {}
    assert list(DiagramFile(tmp_path / name).differences(graphs)) == ["the page in the picture"]


def test_a_new_arrow_goes_around_a_containers_title(drawing):
    scene = drawing.make("x-y g.b-z")
    group = drawing.cells["box g"]
    title = place_label(group, style_of(group), scene.boxes["box g"]).extent
    inner = scene.boxes["box g.b"].centre
    far = inner.moved(*(6 * (b - a) for a, b in zip(inner, title.centre, strict=True)))
    move(drawing, "box x", *(b - a for a, b in zip(scene.boxes["box x"].centre, far, strict=True)))
    drawing.save()
    assert not title.is_crossed_by(drawing.make("x-y g.b-z x-g.b").routes["arrow x → g.b"])


def test_an_edited_module_is_not_folded_away_when_others_come(tftool, drawing):
    code = {"shop/__init__.py": "", "shop/core/__init__.py": "", "shop/core/money.py": ""}
    write_files(tftool.folder, code | {"shop/cli.py": "import shop.core.money"})
    command = "diagram", "imports", "shop", "-o", drawing.path, "--strict"
    assert tftool(*command).code == 0
    drawing.load()
    drawing.cells["box shop.core.money"].label = "Cash"
    drawing.save()
    assert tftool(*command, "--check").code == 0
    write_files(tftool.folder, {f"shop/m{n}.py": "import shop.cli" for n in range(30)})
    assert (tftool(*command).code, tftool(*command, "--check").code) == (0, 0)
    drawing.load()
    assert drawing.cells["box shop.core.money"].label == "Cash"


def test_a_label_is_merged_line_by_line_or_the_conflict_is_told(drawing):
    def write(label, detail):
        warnings = DiagramFile(drawing.path).write(
            [Graph("page", title="", nodes=[Node("a", label, detail)])]
        )
        drawing.load()
        return warnings

    write("App", "port 443")
    drawing.cells["box a"].label = drawing.cells["box a"].label.replace("App", "Web app")
    drawing.save()
    assert write("App", "port 8080") == []
    assert re.findall(">([^<]+)", drawing.cells["box a"].label) == ["Web app", "port 8080"]
    [warning] = write("Shop", "port 8080")
    assert "now says 'Shop port 8080'" in warning
    assert "Web app" in drawing.cells["box a"].label


def test_an_edit_stays_with_its_arrow_among_parallel_ones(drawing):
    def write(*labels):
        edges = [Edge("a", "b", label) for label in labels]
        graph = Graph("page", title="", nodes=[Node("a", "a"), Node("b", "b")], edges=edges)
        warnings = DiagramFile(drawing.path).write([graph])
        drawing.load()
        return [cell.label for cell in drawing.cells.values() if "red" in cell.style], len(warnings)

    write("reads", "writes")
    drawing.cells["arrow a → b"].style += "strokeColor=red;"
    drawing.save()
    assert write("locks", "writes", "reads") == (["reads"], 0)
    assert write("reads", "writes") == (["reads"], 0)
    assert write("writes") == ([], 1)


@pytest.mark.slow
def test_many_new_boxes_all_go_into_their_container(drawing):
    drawing.make(FIRST)
    add_note(drawing)
    drawing.save()
    boxes = drawing.make(" ".join([FIRST, *(f"g.m{n}-d" for n in range(14))])).boxes
    assert all(boxes["box g"].contains(boxes[f"box g.m{n}"].centre) for n in range(14))


def test_an_edit_saved_during_the_layout_is_kept(drawing, monkeypatch):
    def place_while_someone_saves(graphs, kept):
        drawing.path.write_text("edited")
        return place(graphs, kept)

    graph = Graph("page", title="", nodes=[Node("new", "new")])
    monkeypatch.setattr("tftool.diagrams.output.place", place_while_someone_saves)
    with pytest.raises(UsageError, match="changed during this run"):
        DiagramFile(drawing.path).write([graph])
    assert drawing.path.read_text() == "edited"
