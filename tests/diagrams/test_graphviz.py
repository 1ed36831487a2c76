"""Where the layout comes from, and what works without it."""

import shutil
import subprocess
import tomllib

import pytest
from uv import find_uv_bin

from support.command import PROJECT
from support.wheels import write_files
from tftool.diagrams.graph import Edge, Graph, Group, Node
from tftool.diagrams.layout.place import place

SPEC = 'node = [{ id = "a" }, { id = "b" }]\nedge = [{ from = "a", to = "b" }]'
NOT_INSTALLED = "raise ModuleNotFoundError(\"No module named 'pygraphviz'\")"
LACKS_A_LIBRARY = "raise ImportError('libglib-2.0.so.0: cannot open')"


def without_graphviz(folder, error):
    stub = write_files(folder / "stub", {"pygraphviz.py": error})
    return {"PYTHONPATH": stub, "PATH": stub}


@pytest.mark.parametrize(
    ("error", "advice"),
    [(NOT_INSTALLED, "no wheel of pygraphviz"), (LACKS_A_LIBRARY, "install libglib2.0-0")],
)
def test_without_graphviz_drawing_says_what_to_install(tftool, spec, error, advice):
    run = spec(SPEC, env=without_graphviz(tftool.folder, error))
    said = " ".join(run.stderr.split())
    assert (run.code, "apk add graphviz" in said, advice in said) == (3, True, True)
    assert not (tftool.folder / "out.svg").exists()


@pytest.mark.slow
def test_a_machine_without_graphviz_fetches_it_once(tftool, spec, own_cache):
    # The Python that lays out must lack it too, so this hides the installed copy from each.
    hide = """
        import sys
        from importlib.machinery import FileFinder
        find = FileFinder.find_spec
        def find_spec(finder, name, target=None):
            is_hidden = name == "pygraphviz" and finder.path.startswith(sys.prefix)
            return None if is_hidden else find(finder, name, target)
        FileFinder.find_spec = find_spec
    """
    stub = write_files(tftool.folder / "stub", {"sitecustomize.py": hide})
    env = {"PYTHONPATH": stub, "PATH": stub}
    offline = env | {"UV_OFFLINE": "1", "PIP_NO_INDEX": "1"}
    assert [spec(SPEC, env=each).code for each in (offline, env, offline)] == [3, 0, 0]


def test_the_gate_and_all_but_the_layout_need_no_graphviz(tftool, spec, wheel):
    table = "[[diagram]]\nsource = 'spec'\ninput = 'spec.toml'\noutput = 'a.drawio'"
    write_files(tftool.folder, {"tftool.toml": table})
    assert spec(SPEC, "a.drawio").code == 0
    env = without_graphviz(tftool.folder, NOT_INSTALLED)
    gate = tftool.gate(wheel, "--only", "diagram", env=env)
    assert (gate.code, gate.result("diagram.stale")["status"]) == (0, "pass")
    assert spec(SPEC, "a.mmd", env=env).code == 0
    assert tftool("diagram", "render", "a.drawio", "-o", "a.png", env=env).code == 0


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz's dot is not installed")
def test_the_systems_dot_lays_out_each_page(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(without_graphviz(tmp_path, NOT_INSTALLED)["PYTHONPATH"]))
    nodes = [Node("a", "a"), Node("b", "b", group="g"), Node("c", "c", group="g")]
    edges = [Edge("a", "b", "label"), Edge("b", "c"), Edge("a", "g")]
    down, right = place(
        [
            Graph("one", "One", nodes, edges, [Group("g", "g")], direction="down"),
            Graph("two", "Two", nodes, edges, [Group("g", "g")], direction="right"),
        ]
    )
    assert down.boxes["a"].y < down.boxes["g"].y < down.boxes["b"].y < down.boxes["c"].y
    assert right.boxes["a"].x < right.boxes["g"].x < right.boxes["b"].x < right.boxes["c"].x


@pytest.mark.slow
@pytest.mark.parametrize(
    ("platform", "gets_pygraphviz"),
    [
        ("x86_64-pc-windows-msvc", True),
        ("aarch64-pc-windows-msvc", False),
        ("x86_64-apple-darwin", True),
        ("aarch64-apple-darwin", True),
        ("x86_64-manylinux2014", False),
        ("aarch64-manylinux2014", False),
        ("x86_64-unknown-linux-musl", False),
        ("aarch64-unknown-linux-musl", False),
    ],
)
def test_every_dependency_has_a_wheel(shared_cache, platform, gets_pygraphviz):
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    flags = ["--only-binary=:all:", f"--python-platform={platform}", "--no-header"]
    done = subprocess.run(
        [find_uv_bin(), "pip", "compile", *flags, f"--cache-dir={shared_cache / 'platforms'}", "-"],
        input="\n".join(project["dependencies"]),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert ("pygraphviz==" in done.stdout) == gets_pygraphviz
