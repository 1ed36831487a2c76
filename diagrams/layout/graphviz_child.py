"""Do what `dot -Tjson0 -O FILE...` does, with pygraphviz. `graphviz.py` runs this script."""

import sys
from pathlib import Path

if __name__ == "__main__":
    fetched, *names = sys.argv[1:]
    sys.path += [fetched] if fetched else []
    import pygraphviz  # it may be missing, or lack system libraries

    for name in names:
        graph = pygraphviz.AGraph(string=Path(name).read_text(encoding="utf-8"))
        Path(f"{name}.json0").write_bytes(graph.draw(format="json0", prog="dot"))
