"""UML shapes, stencils and embedded images, judged by the pixels of the picture."""

import base64
import io
import re
import zlib
from urllib.parse import quote

import pytest
from PIL import Image

from support.wheels import write_files
from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point
from tftool.diagrams.render.edges import draw_edge
from tftool.diagrams.render.picture import draw
from tftool.diagrams.render.scene import Scene
from tftool.diagrams.render.style import Style

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)
LIFELINE = "shape=umlLifeline;perimeter=lifelinePerimeter;fillColor=#f00"
# The left half in the cell's colour, and the right half in blue.
STENCIL = """<shape name="Two Halves" w="10" h="10"><foreground>
<save/><fillcolor color="#00f"/><rect x="5" w="5" h="10"/><fill/><restore/>
<path><move x="0" y="0"/><line x="5" y="0"/><line x="5" y="10"/><line x="0" y="10"/><close/></path>
<fill/></foreground></shape>"""


def page(*cells):
    return Page("p", "Page", {cell.id: cell for cell in (Cell("0"), Cell("1", "0"), *cells)})


def vertex(style, box=(0, 0, 100, 100), id="a"):
    return Cell(id, parent="1", kind="vertex", style=style, geometry=Geometry(Box(*box)))


def colours(picture, *points):
    image = Image.open(io.BytesIO(picture.png(1)[0])).convert("RGB")
    return [image.getpixel((x - picture.view.x, y - picture.view.y)) for x, y in points]


@pytest.mark.parametrize(
    ("style", "filled", "empty"),
    [
        (LIFELINE, (20, 20), (20, 70)),
        (f"{LIFELINE};participant=umlEntity", (50, 20), (3, 3)),
        ("shape=umlFrame;fillColor=#f00", (20, 10), (70, 70)),
        ("shape=component;fillColor=#f00", (5, 30), (5, 50)),
        ("shape=startState;fillColor=#f00", (50, 50), (5, 5)),
        ("shape=lollipop;direction=south;fillColor=#f00", (95, 48), (20, 40)),
    ],
)
def test_a_uml_shape_fills_only_its_own_part(style, filled, empty):
    picture = draw(page(vertex(style)))
    assert (colours(picture, filled, empty), picture.unknown_shapes) == ([RED, WHITE], [])


@pytest.mark.parametrize(("style", "x"), [(LIFELINE, 50), ("perimeter=orthogonalPerimeter", 100)])
def test_a_message_runs_straight_from_a_lifeline_or_an_activation(style, x):
    edge = Cell("e", parent="1", kind="edge", source="a", geometry=Geometry(target=Point(300, 80)))
    assert Scene(page(vertex(style), edge)).routes["e"] == [(x, 80), (300, 80)]


def test_an_elbow_between_two_activations_follows_its_waypoint():
    style, geometry = "edgeStyle=elbowEdgeStyle;elbow=vertical", Geometry(points=(Point(50, 20),))
    edge = Cell(
        "e", parent="1", kind="edge", style=style, source="a", target="b", geometry=geometry
    )
    scene = Scene(page(vertex("", (0, 0, 10, 90)), vertex("", (90, 0, 10, 90), "b"), edge))
    assert {y for _, y in scene.routes["e"]} == {20}


def test_a_stand_in_hides_nothing():
    picture = draw(page(vertex("fillColor=#f00"), vertex("shape=unheard;fillColor=#00f", id="b")))
    assert (colours(picture, (20, 20)), picture.unknown_shapes) == ([RED], ["unheard"])


def test_an_embedded_stencil_is_drawn_and_a_damaged_one_is_named():
    data = base64.b64encode(zlib.compress(quote(STENCIL).encode(), wbits=-15)).decode()
    picture = draw(page(vertex(f"shape=stencil({data});fillColor=#f00")))
    assert colours(picture, (20, 50), (80, 50)) == [RED, BLUE]
    assert draw(page(vertex(f"shape=stencil({data[9:]})"))).unknown_shapes == ["stencil"]


def test_a_folder_supplies_stencils_and_icons(tmp_path):
    icon = '<svg viewBox="0 0 1 1"><rect width="1" height="1" fill="blue"/></svg>'
    library = f'<shapes name="mxGraph.demo">{STENCIL}</shapes>'
    write_files(tmp_path, {"stencils/any.xml": library, "img/lib/demo/a.svg": icon})
    for style, expected in [
        ("shape=mxgraph.demo.two_halves;fillColor=#f00", [RED, BLUE]),
        (
            "shape=mxgraph.aws4.resourceIcon;resIcon=mxgraph.demo.two_halves;strokeColor=#f00",
            [RED, BLUE],
        ),
        ("image;image=img/lib/demo/a.svg", [BLUE, BLUE]),
    ]:
        assert colours(draw(page(vertex(style)), stencils=tmp_path), (20, 50), (80, 50)) == expected
        assert draw(page(vertex(style))).unknown_shapes


def test_an_embedded_svg_is_drawn_without_scripts_or_links(tmp_path):
    Image.new("RGB", (1, 1), RED).save(tmp_path / "outside.png")
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1" onload="evil()">
    <script>evil()</script><style>@import "evil.css"; rect {{ fill: blue; mask: url(evil) }}</style>
    <foreignObject><p>evil</p></foreignObject>
    <a href="javascript:evil()"><rect width="1" height="1"/></a>
    <image href="{tmp_path}/outside.png" width="1" height="1"/><set to="evil"/></svg>"""
    data = base64.b64encode(svg.encode()).decode()
    picture = draw(page(vertex(f"shape=image;image=data:image/svg+xml,{data}")))
    embedded = base64.b64decode(re.search('base64,([^"]*)', picture.svg())[1]).decode()
    assert not re.search("evil|outside", embedded)
    assert colours(picture, (50, 50)) == [BLUE]


def test_text_in_an_embedded_svg_reaches_the_png():
    svg = '<svg viewBox="0 0 100 100"><text y="99" font-size="400" fill="red" {}>█</text></svg>'
    for font in ("", 'font-family="Unknown"', 'font-family="monospace"'):
        image = quote(svg.format(font))
        picture = draw(page(vertex(f"shape=image;image=data:image/svg+xml,{image}")))
        assert colours(picture, (50, 50)) == [RED]


def test_a_damaged_bitmap_is_reported():
    assert draw(page(vertex("shape=image;image=data:image/png,AAAA"))).unknown_shapes


def test_a_step_of_under_a_pixel_does_not_turn_an_arrowhead():
    straight, style = [Point(0, 0), Point(100, 0)], Style(endArrow="block")
    assert draw_edge([*straight, Point(100, 0.3)], style) == draw_edge(straight, style)
