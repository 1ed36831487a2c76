import itertools
import json
import random
import zipfile
from importlib import import_module
from itertools import pairwise

import grimp
import pytest

from support.binaries import elf, macho
from support.command import PROJECT
from support.projects import make_project
from support.wheels import make_wheel, write_files
from tftool.config import Config, DiagramConfig, IndexConfig, ModulesConfig
from tftool.diagrams.inputs import DiagramProject, DiagramRequest
from tftool.diagrams.sources.folding import ModuleTree
from tftool.diagrams.sources.imports import import_graphs
from tftool.diagrams.sources.modules import Imports, imports_of_tree
from tftool.diagrams.sources.source_tree import python_files, ships_just
from tftool.gate.stages.table import stage_boxes
from tftool.git import Git

CODE = {
    "demo/__init__.py": "raise SystemExit",
    "demo/a.py": "from . import b, c as d\ndef f():\n    import demo.data.e",
    "demo/b.py": "from .a import (\n    f,  # import demo.c\n)\nprint 'broken",
    "demo/c.py": "'''import demo.a'''\nif TYPE_CHECKING:\n    import demo.b\nimport demo.fast",
    "demo/data/e.py": "",
    "demo/fast.abi3.so": "",
    "demo/tests/test_a.py": "import demo.a",
}


@pytest.fixture
def graphs(tmp_path, shared_cache, monkeypatch):
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(shared_cache))

    def run(source, input, **settings):
        index = IndexConfig(no_index=True, find_links=(str(tmp_path),))
        project = DiagramProject(config=Config(index=index), home=tmp_path, stage_boxes=stage_boxes)
        request = DiagramRequest(DiagramConfig(source, "", str(input), **settings), project, {})
        with project.resources:
            return list(import_module(f"tftool.diagrams.sources.{source}").graphs(request))

    return run


def arrows(graph, value=lambda edge: edge.label):
    return {f"{e.source}>{e.target}".replace("demo.", ""): value(e) for e in graph.edges}


def test_imports_are_read_from_text_and_cycles_marked(graphs, tmp_path):
    [graph] = graphs("imports", make_wheel(tmp_path, CODE))
    assert arrows(graph, lambda edge: edge.is_backward) == {
        "a>b": False,
        "a>c": False,
        "a>data.e": False,
        "b>a": True,
        "c>fast": False,
    }
    assert graph.edges[0].tooltip == "1 import\ndemo.a → demo.b"
    assert [group.id for group in graph.groups] == ["demo.data"]


def test_a_source_tree_with_focus_exclude_and_previous(graphs, tmp_path):
    write_files(
        tmp_path / "project/src", CODE | {"demo/a.py": "import demo.c, demo.new", "demo/new.py": ""}
    )
    old = str(make_wheel(tmp_path, CODE))
    [graph] = graphs("imports", "project", previous=old, focus="demo.a", exclude=("*.data",))
    colours = arrows(graph, lambda edge: edge.look.colour)
    assert (colours["a>b"], colours["a>c"], colours["a>new"], "a>data" in colours) == (
        "red",
        "grey",
        "green",
        False,
    )


def test_it_finds_what_grimp_finds():
    ours = imports_of_tree(PROJECT, "tftool", ModulesConfig()).modules
    theirs = grimp.build_graph("tftool", cache_dir=None, exclude_type_checking_imports=True)
    for module in theirs.modules:
        assert ours[module].keys() == theirs.find_modules_directly_imported_by(module) - {module}


def test_a_big_package_is_pruned_says_so_and_links_to_pages():
    chance = random.Random(0)
    names = [f"demo.p{p}.m{m}" for p in range(40) for m in range(10)]
    modules = Imports("demo", {name: dict.fromkeys(chance.sample(names, 5), 1) for name in names})
    first, *rest = import_graphs(modules, None, DiagramConfig("imports", ""), {})
    assert all(len(g.nodes) <= 25 and len(g.edges) <= 45 for g in (first, *rest))
    assert "and 6 more" in first.notes[0]
    assert "arrows, left out" in first.notes[1]
    assert rest
    assert {page.id for page in rest} <= {node.page for node in first.nodes}
    one_level = DiagramConfig("imports", "", depth=1)
    assert len(next(import_graphs(modules, None, one_level, {})).nodes) == 40


def test_deps(graphs, tmp_path):
    needs = ["Requires-Dist: a[x]>=1", "Requires-Dist: never; python_version<'3'"]
    make_wheel(
        tmp_path,
        name="a",
        version="1.5",
        metadata=["Provides-Extra: x", "Requires-Dist: b<3; extra=='x'"],
    )
    make_wheel(tmp_path, name="b", version="2")
    [graph] = graphs("deps", make_wheel(tmp_path, metadata=needs))
    assert arrows(graph) == {"demo>a": ">=1", "a>b": "<3"}
    assert [node.detail for node in graph.nodes] == ["1.0", "1.5", "2"]


def test_libs(graphs, tmp_path):
    module = elf(needed=["libown.so", "libc.so.6"], rpath="$ORIGIN")
    files = {f"demo/m{n}.abi3.so": module for n in range(30)}
    files["demo/libown.so"] = elf(needed=["libgone.so"])
    [graph] = graphs("libs", make_wheel(tmp_path, files, tag="cp311-abi3-manylinux_2_17_x86_64"))
    meanings = {node.label: node.look.meaning for node in graph.nodes}
    assert (
        meanings.items()
        >= {
            "30 extension modules": "extension module",
            "libown.so": "bundled",
            "libgone.so": "missing",
        }.items()
    )
    assert "demo/libown.so>libgone.so" in arrows(graph)


def test_libs_of_a_macos_wheel(graphs, tmp_path):
    module = macho("arm64", needed=["@loader_path/libown.dylib", "/opt/libgone.dylib"])
    files = {"demo/m.abi3.so": module, "demo/libown.dylib": macho("arm64")}
    [graph] = graphs("libs", make_wheel(tmp_path, files, tag="cp311-abi3-macosx_11_0_arm64"))
    assert set(arrows(graph)) == {"demo/m.so>demo/libown.dylib", "demo/m.so>libgone.dylib"}


def test_a_flat_layout_beside_hidden_folders(graphs, tmp_path):
    write_files(
        tmp_path, {".git/HEAD": "", "demo/__init__.py": "", "demo/test.py": "", "tests/a.py": ""}
    )
    assert [node.id for node in graphs("imports", ".")[0].nodes] == ["demo.test"]


@pytest.mark.parametrize(("shape", "label"), [([None, 4], "float32 [?, 4]"), ([], "float32")])
def test_a_keras_file_is_only_read(graphs, tmp_path, shape, label):
    tensor = {
        "class_name": "__keras_tensor__",
        "config": {"shape": shape, "dtype": "float32", "keras_history": ["in", 0, 0]},
    }
    layers = [
        {"class_name": "InputLayer", "name": "in", "config": {}},
        {
            "class_name": "Lambda",
            "name": "f",
            "config": {"function": {"code": "exit()"}},
            "inbound_nodes": [{"args": [tensor]}],
        },
    ]
    with zipfile.ZipFile(tmp_path / "m.keras", "w") as archive:
        archive.writestr(
            "config.json",
            json.dumps(
                {"config": {"layers": layers, "input_layers": [], "output_layers": ["f", 0, 0]}}
            ),
        )
    [graph] = graphs("model", "m.keras")
    assert arrows(graph) == {"in>f": label}
    assert [node.look.meaning for node in graph.nodes] == ["input", "output"]


@pytest.mark.parametrize("name", ["m.keras", "saved_model.pb", "m.h5"])
def test_what_is_no_model_is_refused(tftool, name):
    write_files(tftool.folder, {name: "Not a model at all."})
    assert tftool("diagram", "model", name, "-o", "m.svg").code == 2


def test_importing_a_test_or_an_absent_module_draws_no_arrow(graphs, tmp_path):
    files = {"demo/__init__.py": "", "demo/b.py": "import demo"}
    files["demo/test_tools.py"] = "def test_it(): assert True"
    files["demo/a.py"] = "import demo.gone\ndef run():\n    from demo import test_tools"
    assert list(arrows(graphs("imports", make_wheel(tmp_path, files))[0])) == ["b>__init__"]


def test_folded_libraries_show_no_cycle_and_keep_their_users_apart(graphs, tmp_path):
    files = {}
    for n in range(6):
        chain = [f"m{n}.abi3.so", *(f"lib{letter}{n}.so" for letter in "abcd"), "libc.so.6"]
        files |= {f"demo/{a}": elf(needed=[b], rpath="$ORIGIN") for a, b in pairwise(chain)}
    [graph] = graphs("libs", make_wheel(tmp_path, files, tag="cp311-abi3-manylinux_2_17_x86_64"))
    labels = {node.id: node.label for node in graph.nodes}
    links = {(labels[edge.source], labels[edge.target]) for edge in graph.edges}
    assert ("m3.so", "liba3, libb3, libc3, libd3") in links
    assert not links & {link[::-1] for link in links}


def test_what_only_a_main_block_imports_draws_no_arrow(graphs, tmp_path):
    low = 'if __name__ == "__main__":\n    from demo import high'
    files = {"demo/__init__.py": "", "demo/low.py": low, "demo/high.py": "from demo import low"}
    write_files(tmp_path, files)
    assert list(arrows(graphs("imports", "demo")[0])) == ["high>low"]


def test_a_heavy_arrow_is_never_left_out_as_implied():
    names = [f"demo.m{number}" for number in range(9)]
    modules = {name: dict.fromkeys(names[index + 1 :], 1) for index, name in enumerate(names)}
    modules["demo.m0"]["demo.m2"] = 2
    for name, following in itertools.pairwise(names):
        modules[name][following] = 9
    graph = next(import_graphs(Imports("demo", modules), None, DiagramConfig("imports", ""), {}))
    assert "implies" in graph.notes[0]
    assert "m0>m2" in arrows(graph)


@pytest.mark.parametrize("root", [None, "[tool.uv.workspace]\nmembers = ['*']"])
def test_several_projects_get_a_container_each(graphs, tmp_path, root):
    files = {"all/pyproject.toml": root} if root else {}
    for name, code in {"api": "", "sdk": "from space.api import core"}.items():
        files[f"all/{name}/pyproject.toml"] = f"[project]\nname = 'space.{name}'"
        files[f"all/{name}/src/space/{name}/__init__.py"] = ""
        files[f"all/{name}/src/space/{name}/core.py"] = code
    write_files(tmp_path, files)
    [graph] = graphs("imports", "all")
    boxes = {node.id: (node.group, node.label) for node in graph.nodes}
    assert [group.label for group in graph.groups] == ["space-api", "space-sdk"]
    assert [(boxes[edge.source], boxes[edge.target]) for edge in graph.edges] == [
        (("space-sdk", "space.sdk.core"), ("space-api", "space.api.core"))
    ]
    assert graphs("imports", "all", focus="space.api")[0].title == "Imports in space.api"
    [without_sdk] = graphs("imports", "all", exclude=("space.sdk",))
    assert [node.tooltip for node in without_sdk.nodes] == ["space.api.core"]


def test_half_a_surrogate_pair_in_a_model_is_replaced(tftool):
    layers = [{"class_name": "Dense", "config": {"name": "d"}}]
    with zipfile.ZipFile(tftool.folder / "m.keras", "w") as archive:
        archive.writestr(
            "config.json", json.dumps({"config": {"name": "\ud800", "layers": layers}})
        )
    assert tftool("diagram", "model", "m.keras", "-o", "m.mmd").code == 0
    assert "Model ?" in (tftool.folder / "m.mmd").read_text()


def test_a_package_that_its_modules_import_plainly_stays_on_top(graphs, tmp_path):
    names = [f"m{number}" for number in range(12)]
    files = {f"demo/{name}.py": "import demo\n" + "print(demo.x)\n" * 9 for name in names}
    files["demo/__init__.py"] = "\n".join(f"from .{name} import x" for name in names)
    write_files(tmp_path, files)
    [graph] = graphs("imports", "demo")
    assert {edge.source for edge in graph.edges if not edge.is_backward} == {"demo.__init__"}


def test_a_small_project_gets_no_more_detail_than_a_large_one():
    modules = [*(f"a.large.m{number}" for number in range(40)), "b.small.x", "b.small.y"]
    assert ModuleTree(modules).boxes_of_projects() == ["a.large", "b.small"]


def test_a_project_is_drawn_as_its_wheel_ships_it(graphs, tmp_path):
    files = {"demo/__init__.py": "", "demo/a.py": "import demo.b", "demo/b.py": ""}
    project = make_project(tmp_path / "project", files | {"devtools/__init__.py": "import demo"})
    write_files(project, {"demo/left_out.py": "import demo.a"})
    [graph] = graphs("imports", "project")
    assert ({node.id for node in graph.nodes}, list(arrows(graph))) == (
        {"demo.a", "demo.b"},
        ["a>b"],
    )


HATCH = "[build-system]\nrequires = ['hatchling>=1']\n[tool.hatch.build.targets.wheel]\n"


@pytest.mark.parametrize(
    ("settings", "other_file", "is_certain"),
    [
        ("", "tests/__init__.py", True),
        ("", "devtools/__init__.py", False),
        ("", "setup.py", False),
        ("[tool.setuptools]\npackages = ['demo', 'demo.sub']", "demo/sub/a.py", True),
        ("[tool.setuptools]\npackages = ['demo']", "demo/sub/a.py", False),
        ("[tool.setuptools.packages.find]\nexclude = ['demo.sub']", "demo/sub/a.py", False),
        ("[build-system]\nrequires = ['flit_core >=3']", "demo/a.py", True),
        (HATCH + "[tool.hatch.build.targets.sdist]\nexclude = ['docs']", "demo/a.py", True),
        ("[build-system]\nrequires = []\nbackend-path = ['.']", "demo/a.py", False),
        ("[build-system]\nrequires = ['setuptools', 'Cython']", "demo/a.pyx", False),
        (HATCH + "packages = ['demo']", "demo/sub/a.py", True),
        (HATCH + "packages = ['demo']", "devtools/__init__.py", False),
        (HATCH + "packages = ['demo']\nexclude = ['a.py']", "demo/a.py", False),
        (HATCH, "demo/ignored.py", False),
    ],
)
def test_a_build_is_spared_only_if_the_folder_leaves_no_doubt(
    tmp_path, settings, other_file, is_certain
):
    files = {"demo/__init__.py": "", other_file: "", ".gitignore": "ignored.py"}
    write_files(tmp_path, files | {"pyproject.toml": f"[project]\nname = 'Demo'\n{settings}"})
    Git(tmp_path).ask("init", "-q")
    assert ships_just(python_files(tmp_path), tmp_path) == is_certain


@pytest.mark.parametrize("settings", ["", "build.command = ['no-such-program']"])
def test_a_project_that_is_not_built_is_read_from_its_folder_and_says_so(tftool, settings):
    make_project(tftool.folder, {"demo/__init__.py": "", "demo/a.py": "", "backend.py": "1 / 0"})
    write_files(tftool.folder, {"tftool.toml": settings})
    run = tftool("diagram", "imports", "-o", "a.mmd", "--no-index", "--format", "json")
    assert (run.code, "its wheel may differ" in run.result("diagram.file")["message"]) == (0, True)


@pytest.mark.parametrize(
    ("previous", "version", "colour"),
    [("auto", "1.1", "green"), ("auto", "1.0", "grey"), ("none", "1.1", "grey")],
)
def test_previous_takes_the_same_words_as_elsewhere(graphs, tmp_path, previous, version, colour):
    old = {"demo/__init__.py": "", "demo/a.py": "", "demo/b.py": ""}
    new = old | {"demo/a.py": "import demo.b"}
    make_wheel(tmp_path, old, version="1.0")
    make_wheel(tmp_path, new, version="2.0")
    make_project(tmp_path / "project", new, version=version)
    [graph] = graphs("imports", "project", previous=previous)
    assert arrows(graph, lambda edge: edge.look.colour) == {"a>b": colour}


def test_one_of_several_projects_may_have_no_earlier_release(graphs, tmp_path):
    make_wheel(tmp_path, name="old", version="1.0")
    for name in ("old", "young"):
        make_wheel(tmp_path / "all", name=name, version="1.1")
    [graph] = graphs("imports", "all", previous="auto")
    added = [node.id for node in graph.nodes if node.look.colour == "green"]
    assert (len(graph.nodes), added) == (2, ["young.young"])
