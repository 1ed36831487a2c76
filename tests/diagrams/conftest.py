import pytest

from support.wheels import write_files
from tftool.diagrams.drawio.read import read_pages
from tftool.diagrams.drawio.write import write_pages
from tftool.diagrams.graph import Edge, Graph, Group, Node
from tftool.diagrams.output import DiagramFile
from tftool.diagrams.render.scene import Scene


class Drawing:
    """A generated file that a test can edit as a person would."""

    def __init__(self, path):
        self.path = path

    def make(self, edges, **options):
        """Write a diagram of edges such as "a-b g.c-d", in which `g.c` is in the group `g`."""
        pairs = [edge.split("-") for edge in edges.split()]
        ids = sorted({id for pair in pairs for id in pair})
        nodes = [Node(id, id, group=id.rpartition(".")[0]) for id in ids]
        groups = [Group(id, id) for id in sorted({node.group for node in nodes} - {""})]
        self.graph = Graph(
            "page",
            title="Title",
            nodes=nodes,
            edges=[Edge(*pair) for pair in pairs],
            groups=groups,
            notes=["Note."],
        )
        DiagramFile(self.path, **options).write([self.graph])
        return self.load()

    def load(self):
        self.pages = read_pages(self.path.read_bytes(), "the file")
        self.cells = self.pages[0].cells
        return Scene(self.pages[0])

    def save(self):
        self.path.write_text(write_pages(self.pages), encoding="utf-8")
        return self.load()


@pytest.fixture
def drawing(tmp_path):
    return Drawing(tmp_path / "a.drawio")


@pytest.fixture
def spec(tftool):
    def run(text, output="out.svg", *flags, **options):
        write_files(tftool.folder, {"spec.toml": text})
        return tftool("diagram", "spec", "spec.toml", "-o", output, *flags, **options)

    return run
