"""Running Graphviz, in a process of its own: it cannot be interrupted, and it may crash."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_TIMEOUT = 180
_PACKAGES = (
    "On Debian or Ubuntu: apt-get install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1. "
    "On Fedora: dnf install glib2 libX11 libXext libXrender expat."
)


def run_dot(sources: Sequence[str]) -> list[Any]:
    """Graphviz's JSON for each graph in the DOT language."""
    from tftool import process
    from tftool.errors import MachineError, UsageError
    from tftool.files import temporary_folder
    from tftool.text import last_lines

    with temporary_folder() as folder:
        (exchange := folder / "exchange").write_text(json.dumps(sources))
        done = process.run([sys.executable, "-P", __file__, exchange], timeout=_TIMEOUT)
        if done.ok:
            return list(json.loads(exchange.read_text()))
    if done.timed_out:
        raise UsageError(
            f"The graph is too tangled to lay out in {_TIMEOUT} s.",
            "Draw a part of it, or write .dot.",
        )
    if "ImportError" in done.output:
        raise MachineError(
            f"Graphviz cannot be loaded: {done.output.strip().splitlines()[-1]}", _PACKAGES
        )
    raise MachineError(f"Graphviz failed.\n{last_lines(done.output, 5)}")


def _work(exchange: Path) -> None:
    import pygraphviz

    graphs = (pygraphviz.AGraph(string=source) for source in json.loads(exchange.read_text()))
    drawn = [graph.draw(format="json0", prog="dot").decode() for graph in graphs]
    exchange.write_text(f"[{','.join(drawn)}]")


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
