"""Time import diagrams against pydeps and against only reading the wheel, and time large specs."""

import random
from pathlib import Path

from measure import TFTOOL, medians, peer, read_floor, tensorflow, timed, verdict


def imports(scratch: Path) -> list[bool]:
    """Time the import diagrams of Keras and TensorFlow, and return whether each target is met."""
    wheel = tensorflow("2.22.0")
    keras = next(wheel.parent.glob("keras-*.whl"))
    pydeps = peer("pydeps") / "pydeps"
    timed(pydeps.with_name("pip"), "install", keras)  # it reads what is installed
    # pydeps only writes DOT here, which spares it the layout that tftool does.
    flags = (
        "--no-output",
        "--show-dot",
        "--only",
        "keras",
        "--max-bacon",
        "0",
        "--max-module-depth",
        "3",
    )

    def draw(target: Path) -> float:
        return timed(TFTOOL, "diagram", "imports", target, "--fresh", "-o", scratch / "imports.svg")

    times = medians(
        3,
        {
            "pydeps, Keras": lambda: timed(pydeps, "keras", *flags),
            "tftool, Keras": lambda: draw(keras),
            "read floor": lambda: read_floor(wheel),
            "tftool, TensorFlow": lambda: draw(wheel),
        },
    )
    return [
        verdict("Keras / pydeps", times["tftool, Keras"] / times["pydeps, Keras"], 1 / 8),
        verdict("TensorFlow / read floor", times["tftool, TensorFlow"] / times["read floor"], 3),
    ]


def write_spec(path: Path, count: int) -> Path:
    """Write the spec of a random tree in which every tenth node has a second parent."""
    chance = random.Random(0)
    nodes = [f'[[node]]\nid = "n{n}"\nlabel = "Node {n}"' for n in range(count)]
    edges = []
    for child in range(1, count):
        parent_count = 2 if child % 10 == 0 else 1
        for _ in range(parent_count):
            edges.append(f'[[edge]]\nfrom = "n{chance.randrange(child)}"\nto = "n{child}"')
    path.write_text("\n".join([*nodes, *edges]))
    return path


def merging(scratch: Path) -> list[bool]:
    """Time adding 50 boxes to a hand-edited diagram of 500, against its first layout."""
    small, large = write_spec(scratch / "a.toml", 500), write_spec(scratch / "b.toml", 550)
    file = scratch / "edited.drawio"
    note = '<mxCell id="note" vertex="1" parent="1"><mxGeometry x="-99" as="geometry"/></mxCell>'

    def lay_out() -> float:
        return timed(TFTOOL, "diagram", "spec", small, "--fresh", "-o", file)

    def merge() -> float:
        lay_out()
        file.write_text(file.read_text().replace("</root>", f"{note}</root>"))
        return timed(TFTOOL, "diagram", "spec", large, "-o", file)

    times = medians(7, {"first layout": lay_out, "merge": merge})
    return [verdict("merge / first layout", times["merge"] / times["first layout"], 2)]


def drawing(scratch: Path) -> list[bool]:
    """Time specs of 500 and 5,000 nodes, and return whether the time grows slowly enough."""

    def draw(count: int) -> float:
        spec, file = write_spec(scratch / f"{count}.toml", count), scratch / f"{count}.drawio"
        writing = timed(TFTOOL, "diagram", "spec", spec, "--fresh", "-o", file)
        return writing + timed(TFTOOL, "diagram", "render", file, "-o", file.with_suffix(".svg"))

    times = medians(3, {"500 nodes": lambda: draw(500), "5,000 nodes": lambda: draw(5000)})
    return [verdict("ten times the nodes", times["5,000 nodes"] / times["500 nodes"], 15)]
