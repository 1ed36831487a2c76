"""Lay out graphs with Graphviz. `graphviz.py` runs this script in a child process.

Nothing may import this module, because pygraphviz needs system libraries that may be missing.
"""

import json
import sys
from pathlib import Path

import pygraphviz


def lay_out(exchange: Path) -> None:
    """Replace the JSON list of DOT texts in the file with a JSON list of their layouts."""
    graphs = (pygraphviz.AGraph(string=source) for source in json.loads(exchange.read_text()))
    layouts = [graph.draw(format="json0", prog="dot").decode() for graph in graphs]
    exchange.write_text(f"[{','.join(layouts)}]")


if __name__ == "__main__":
    lay_out(Path(sys.argv[1]))
