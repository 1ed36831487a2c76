import random
from itertools import combinations

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tftool.diagrams.geometry import Box, Point
from tftool.diagrams.graph import Edge, Graph, Group, Node
from tftool.diagrams.layout.compose import compose
from tftool.diagrams.layout.nearby import NearbyIndex
from tftool.diagrams.layout.place import place
from tftool.diagrams.render.labels import place_label
from tftool.diagrams.render.scene import Scene, style_of
from tftool.diagrams.theme import SHAPES

WORDS = st.text("WMil_ <&", max_size=45)


@st.composite
def graphs(draw):
    groups = [Group("g", draw(WORDS)), Group("h", "Inner", "g")]
    homes = ["h", *draw(st.lists(st.sampled_from(["", "", "g", "h"]), min_size=3, max_size=12))]
    shapes = st.sampled_from(list(SHAPES))
    nodes = [
        Node(str(n), draw(WORDS), draw(WORDS), shape=draw(shapes), group=g)
        for n, g in enumerate(homes)
    ]
    ids = st.sampled_from([node.id for node in nodes])
    edges = draw(
        st.lists(st.builds(Edge, ids, ids, st.sampled_from(["", "", "a label"])), max_size=20)
    )
    return Graph(
        "page",
        title="Title",
        nodes=nodes,
        edges=edges,
        groups=groups,
        notes=["A note."],
        direction=draw(st.sampled_from(["down", "right"])),
    )


@settings(max_examples=8, phases=[Phase.generate])  # shrinking would run Graphviz for minutes
@given(st.lists(graphs(), min_size=8, max_size=8))
def test_nothing_overlaps_is_crossed_or_is_clipped(batch):
    for graph, placement in zip(batch, place(batch), strict=True):
        page = compose(graph, placement, page_ids=())
        scene = Scene(page)
        boxes = {node.id: scene.boxes[f"box {node.id}"] for node in graph.nodes}
        assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
        for node in graph.nodes:
            cell, box = page.cells[f"box {node.id}"], boxes[node.id]
            label = place_label(cell, style_of(cell), box)
            assert not label or all(
                map(placement.boxes[node.id].grown(1).contains, label.box.corners)
            )
            assert all(map(scene.boxes["box g"].contains, box.corners)) == bool(node.group)
            assert cell.parent == (f"box {node.group}" if node.group else "1")
        for id, edge in zip(graph.edge_ids(), graph.edges, strict=True):
            others = [box for name, box in boxes.items() if name not in (edge.source, edge.target)]
            assert not any(box.is_crossed_by(scene.routes[f"arrow {id}"]) for box in others)


def test_a_labelled_reply_runs_straight_back():
    edges = [Edge("a", "b", "request"), Edge("b", "a", "response")]
    [placement] = place(
        [
            Graph(
                "page",
                title="",
                nodes=[Node("a", "a"), Node("b", "b")],
                edges=edges,
                direction="down",
            )
        ]
    )
    assert placement.boxes["a"].bottom < placement.labels[1].y < placement.boxes["b"].y


@pytest.mark.parametrize(
    ("title", "is_crossed"),
    [("shop.api", False), ("A private cloud in the west, for production only", True)],
)
def test_a_title_fits_its_container_and_arrows_avoid_a_short_one(title, is_crossed):
    nodes = [Node("a", "a"), Node("b", "b", group="g")]
    graph = Graph(
        "page",
        title="",
        nodes=nodes,
        edges=[Edge("a", "b")],
        groups=[Group("g", title)],
        direction="down",
    )
    page = compose(graph, place([graph])[0], page_ids=())
    scene, cell = Scene(page), page.cells["box g"]
    text = place_label(cell, style_of(cell), scene.boxes["box g"]).extent
    assert all(map(scene.boxes["box g"].contains, text.corners))
    assert text.is_crossed_by(scene.routes["arrow a → b"]) is is_crossed


def test_the_index_misses_nothing_that_a_route_crosses():
    chance = random.Random(0)
    sizes = [5, 90, 400, 1e6]
    boxes = {
        str(id): Box(
            chance.uniform(-900, 900), chance.uniform(-900, 900), *chance.choices(sizes, k=2)
        )
        for id in range(60)
    }
    index = NearbyIndex()
    for id, box in boxes.items():
        index.add(id, box)
    for _ in range(200):
        route = [Point(chance.uniform(-999, 999), chance.uniform(-999, 999)) for _ in range(2)]
        assert {id for id, box in boxes.items() if box.is_crossed_by(route)} <= index.near_route(
            route
        )
