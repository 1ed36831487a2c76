"""Import diagrams against pydeps and the read floor, and how drawing scales."""

import random
from pathlib import Path

from measure import TFTOOL, medians, peer, read_floor, tensorflow, timed, verdict


def imports(scratch: Path) -> list[bool]:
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
    """A random tree, in which every tenth node has a second parent."""
    chance = random.Random(0)
    nodes = [f'[[node]]\nid = "n{n}"\nlabel = "Node {n}"' for n in range(count)]
    pairs = [(chance.randrange(n), n) for n in range(1, count) for _ in range(1 + (n % 10 == 0))]
    path.write_text(
        "\n".join([*nodes, *(f'[[edge]]\nfrom = "n{a}"\nto = "n{b}"' for a, b in pairs)])
    )
    return path


def drawing(scratch: Path) -> list[bool]:
    def draw(count: int) -> float:
        spec, file = write_spec(scratch / f"{count}.toml", count), scratch / f"{count}.drawio"
        writing = timed(TFTOOL, "diagram", "spec", spec, "--fresh", "-o", file)
        return writing + timed(TFTOOL, "diagram", "render", file, "-o", file.with_suffix(".svg"))

    times = medians(3, {"500 nodes": lambda: draw(500), "5,000 nodes": lambda: draw(5000)})
    return [verdict("ten times the nodes", times["5,000 nodes"] / times["500 nodes"], 15)]
