import base64
import zlib
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.wheels import write_files
from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.drawio.read import read_pages
from tftool.diagrams.drawio.write import write_pages
from tftool.diagrams.fonts import text_width
from tftool.diagrams.geometry import Box, Point, simplified
from tftool.diagrams.render.picture import draw
from tftool.diagrams.render.scene import Scene
from tftool.diagrams.render.shapes import SHAPES

ORTHOGONAL = "edgeStyle=orthogonalEdgeStyle;jettySize=auto;"
MODEL = '<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>{}</root></mxGraphModel>'
BOX = (
    '<mxCell id="a" parent="1" vertex="1" value="{}" style="{}"><mxGeometry width="90" '
    'height="40" as="geometry"/></mxCell>'
)


def page(*cells):
    return Page("p", "Page", {cell.id: cell for cell in (Cell("0"), Cell("1", "0"), *cells)})


def vertex(id, box, style="", label="", parent="1"):
    return Cell(
        id, parent=parent, kind="vertex", label=label, style=style, geometry=Geometry(Box(*box))
    )


def edge_cell(parent="1", **fields):
    return Cell("e", parent=parent, kind="edge", **fields)


def texts(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def packed(xml):
    return base64.b64encode(zlib.compress(quote(xml).encode(), wbits=-15)).decode()


@pytest.mark.parametrize(
    ("target", "style", "points", "expected"),
    [
        ((0, 200, 100, 40), ORTHOGONAL, [], [(50, 40), (50, 200)]),
        ((40, 200, 100, 40), ORTHOGONAL, [], [(50, 40), (50, 120), (90, 120), (90, 200)]),
        ((200, 200, 100, 40), ORTHOGONAL, [], [(100, 20), (250, 20), (250, 200)]),
        (
            (0, 200, 100, 40),
            f"{ORTHOGONAL}exitX=1;exitY=0.5;entryX=1;entryY=0.5",
            [],
            [(100, 20), (120, 20), (120, 220), (100, 220)],
        ),
        ((200, 200, 100, 40), ORTHOGONAL, [(30, 210)], [(30, 40), (30, 210), (200, 210)]),
        (
            (200, 0, 100, 40),
            ORTHOGONAL,
            [(50, 90), (250, 90)],
            [(50, 40), (50, 90), (250, 90), (250, 40)],
        ),
        (
            (200, 100, 100, 40),
            "edgeStyle=elbowEdgeStyle",
            [],
            [(100, 20), (150, 20), (150, 120), (200, 120)],
        ),
        ((200, 200, 100, 40), "", [], [(70, 40), (230, 200)]),
    ],
)
def test_routes(target, style, points, expected):
    geometry = Geometry(points=tuple(Point(*each) for each in points))
    edge = edge_cell(style=style, geometry=geometry, source="a", target="b")
    route = Scene(page(vertex("a", (0, 0, 100, 40)), vertex("b", target), edge)).routes["e"]
    assert [(round(x), round(y)) for x, y in simplified(route)] == expected


def test_a_loose_end_in_a_group_meets_an_ellipse():
    geometry = Geometry(source=Point(-100, 20), points=(Point(20, 20),))
    edge = edge_cell(parent="g", style=ORTHOGONAL, geometry=geometry, target="a")
    scene = Scene(
        page(
            vertex("g", (1000, 0, 100, 100), "group"),
            vertex("a", (0, 100, 100, 100), "ellipse", parent="g"),
            edge,
        )
    )
    assert [(round(x), round(y)) for x, y in simplified(scene.routes["e"])] == [
        (900, 20),
        (1020, 20),
        (1020, 110),
    ]


@pytest.mark.parametrize(
    ("label", "style", "lines"),
    [
        ("<b>a</b> &amp; b<br>c<div>d</div><div><br></div>e", "html=1", ["a & b", "c", "d", "e"]),
        (
            "several words that must wrap",
            "html=1;whiteSpace=wrap",
            ["several words", "that must wrap"],
        ),
        ("<b>a</b>\nb", "", ["<b>a</b>", "b"]),
        ("a<script>alert(1)</script><img src=x onerror=alert(1)>", "html=1", ["a"]),
    ],
)
def test_labels_are_real_text(label, style, lines):
    assert texts(draw(page(vertex("a", (0, 0, 90, 40), style, label))).svg()) == lines


KEYS = [
    "fillColor",
    "strokeColor",
    "gradientColor",
    "fontColor",
    "fontSize",
    "rotation",
    "size",
    "dashed",
    "dashPattern",
    "image",
    "arcSize",
    "strokeWidth",
    "opacity",
    "edgeStyle",
    "exitX",
    "exitY",
    "endArrow",
    "direction",
]
VALUES = [
    '"/><script>',
    "url(https://example.com)",
    "nan",
    "1e999",
    "-5",
    "0",
    "1",
    "north",
    "orthogonalEdgeStyle",
    "javascript:x",
]


@given(
    st.sampled_from([*SHAPES, "swimlane", "image", '"<x']),
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES)),
    st.text('<>/"=&;![- bfontsizcolr\x01'),
    st.tuples(*[st.sampled_from([0, 1, 50])] * 4),
)
def test_any_cell_gives_plain_valid_svg(shape, keys, label, box):
    style = f"html=1;shape={shape};" + "".join(f"{key}={value};" for key, value in keys.items())
    edge = edge_cell(label=label, style=style, geometry=Geometry(), source="a", target="b")
    svg = draw(page(vertex("a", box, style, label), vertex("b", (0, 0, 50, 50)), edge)).svg()
    for element in ElementTree.fromstring(svg).iter():
        assert element.tag.partition("}")[2] in (
            "svg",
            "g",
            "path",
            "rect",
            "text",
            "tspan",
            "linearGradient",
            "stop",
        )
        assert not any(
            word in value for value in element.attrib.values() for word in ("http", " nan", "inf")
        )


@given(st.text().filter(str.isprintable), st.floats(-1e6, 1e6))
def test_a_file_is_read_as_it_was_written(text, x):
    geometry = Geometry(
        Box(x, 0, 1, 2),
        is_relative=True,
        points=(Point(x, 1),),
        source=Point(0, 0),
        other_xml='<mxRectangle x="1" />',
    )
    edge = edge_cell(
        label=text + "\n",
        style=text,
        geometry=geometry,
        target="0",
        attributes={"visible": "0"},
        data={"note": text},
    )
    pages = [page(edge)]
    assert read_pages(write_pages(pages).encode(), "it") == pages


def test_a_compressed_page_is_chosen_by_number_or_name(tftool):
    pages = "".join(
        f'<diagram name="{n}">{packed(MODEL.format(BOX.format(n, "")))}</diagram>'
        for n in ("One", "Twö")
    )
    write_files(tftool.folder, {"a.drawio": f"\ufeff<mxfile>{pages}</mxfile>"})
    for name in ("2", "twö"):
        assert tftool("diagram", "render", "a.drawio", "--page", name, "-o", "a.svg").code == 0
        assert texts((tftool.folder / "a.svg").read_text()) == ["Twö"]
    assert tftool("diagram", "render", "a.drawio", "--page", "3", "-o", "a.svg").code == 2


def test_an_unknown_stencil_is_a_labelled_box_and_a_warning(tftool):
    write_files(tftool.folder, {"a.drawio": MODEL.format(BOX.format("", "shape=mxgraph.aws3d.s3"))})
    run = tftool("diagram", "render", "a.drawio", "-o", "a.svg")
    assert (run.code, "mxgraph.aws3d.s3" in run.stdout) == (0, True)
    assert texts((tftool.folder / "a.svg").read_text()) == ["s3"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: '<!DOCTYPE a [<!ENTITY b "c">]><mxfile>&b;</mxfile>', "entities"),
        (
            lambda: f"<mxfile><diagram>{packed('a' * (70 << 20))}</diagram></mxfile>",
            "unpacks to more",
        ),
        (lambda: "<a>" * 1000, "levels"),
        (lambda: MODEL.format('<mxCell id="a" parent="a"/>'), "inside itself"),
        (lambda: MODEL.format(BOX.format("", "").replace("90", "1e12")), "width=1e12"),
        (lambda: "<svg/>", "without a copy"),
        (lambda: "<mxfile><diagram>", "no element found"),
    ],
)
def test_bad_files_are_refused(tftool, content, cause):
    write_files(tftool.folder, {"a.drawio": content()})
    run = tftool("diagram", "render", "a.drawio", "-o", "a.png")
    assert (run.code, cause in run.stderr) == (2, True)


def test_text_has_helveticas_widths_and_unknown_letters_are_noticed():
    assert [round(text_width("Hello", 100, is_bold)) for is_bold in (False, True)] == [228, 244]
    assert draw(page(vertex("a", (0, 0, 9, 9), label="é→Ж 模"))).unknown_letters == ["模"]
