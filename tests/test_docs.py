"""The examples in the docs, run as they are written."""

import re
import shlex
import subprocess
import sys
import tomllib
from importlib import import_module

import msgspec
import pytest

from support.command import PROJECT
from support.wheels import make_wheel, write_files
from tftool.config import load_config
from tftool.smoke.built_in import SuiteSettings

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
CODE = {"mypackage/__init__.py": "from . import core", "mypackage/core.py": "def load(): ...\n"}
PYPROJECT = """
[project]
name = "mypackage"
version = "1.5.0"
[tool.setuptools]
packages = ["mypackage"]
[[tool.tftool.diagram]]
source = "pipeline"
output = "gate.svg"
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.fixture
def project(tftool, tmp_path):
    """The one that the examples speak of, with its last release where pip would find it."""
    home = tftool.folder = tmp_path / "project"
    notes = "# Release 1.5.0\n\n* New.\n\n# Release 1.4.0\n\n* Old.\n"
    links = f"[tool.tftool.index]\nfind-links = [{str(tmp_path / 'index')!r}]\n"
    write_files(
        home,
        CODE
        | {
            "pyproject.toml": PYPROJECT + links,
            "RELEASE.md": notes,
            "design.drawio": "<mxGraphModel/>",
            "tests/test_core.py": "import mypackage\ndef test_load(): mypackage.core.load()",
        },
    )
    plugin = "[project]\nname = 'plugin'\nversion = '1'\ndependencies = ['mypackage']"
    write_files(tmp_path / "plugin", {"pyproject.toml": plugin, "plugin.py": "import mypackage"})
    for folder, version in (
        (tmp_path / "index", "1.4.0"),
        (home / "old-wheels", "1.4.0"),
        (home / "dist", "1.5.0"),
    ):
        make_wheel(folder, CODE, name="mypackage", version=version)
    git = (
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit "
        "-qm Start"
    )
    subprocess.run(
        f"{git} && git update-ref refs/remotes/origin/main HEAD", shell=True, cwd=home, check=True
    )
    assert tftool("diagram", "build").code == 0
    return home


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any("tftool " in b for b in blocks(p, "sh"))],
    ids=lambda page: page.name,
)
def test_the_commands_run(tftool, project, page):
    for line in (line for block in blocks(page, "sh") for line in block.splitlines()):
        # One Python is all that a machine is sure to have.
        line = re.sub(r"--python 3\.\d+", f"--python {shlex.quote(sys.executable)}", line)
        words = shlex.split(line.partition(" > ")[0], comments=True)
        if words[:1] == ["tftool"]:
            run = tftool(*words[1:])
            assert run.code == ("jinja2==3.0.3" in words), f"{line}\n{run.stdout}{run.stderr}"


def test_the_settings_load(tftool, tmp_path):
    examples = [block for page in PAGES for block in blocks(page, "toml")]
    for number, text in enumerate(
        [*examples, (PROJECT / "examples/tensorflow/tftool.toml").read_text()]
    ):
        table = tomllib.loads(text)
        folder = write_files(
            tmp_path / str(number), {"pyproject.toml" if "tool" in table else "tftool.toml": text}
        )
        if "wheels" in table:
            assert msgspec.convert(table, SuiteSettings).preload
        elif "node" in table:
            assert (
                tftool("diagram", "spec", folder / "tftool.toml", "-o", folder / "a.svg").code == 0
            )
        elif "tftool" in table.get("tool", ["tftool"]):
            assert load_config(folder) != load_config(tmp_path)


def test_the_template_writes_a_release(tftool):
    [template] = blocks(PROJECT / "docs/notes.md", "jinja")
    write_files(tftool.folder, {"t.j2": template, "changelog.d/1.feature.md": "New."})
    run = tftool(
        "notes", "build", "--draft", "--style", "t.j2", "--version", "2.0", "--date", "2026-03-04"
    )
    assert run.stdout == "## 2.0 (04 March 2026)\n\n### Added\n\n- New. (#1)\n"


def test_the_python_api(tftool, wheel):
    page = PROJECT / "docs/api.md"
    [example] = blocks(page, "python")
    assert tftool("-c", example, program=(sys.executable,)).code == 0
    for module, name in re.findall(r"`(tftool[\w.]*)\.(\w+)[(`]", page.read_text()):
        assert callable(getattr(import_module(module), name))


@pytest.mark.slow
def test_the_tutorial_goes_as_it_says(tftool, tmp_path):
    """A block after a file's name is that file. Any other TOML is added to pyproject.toml."""
    tftool.folder = tmp_path / "hello"
    text = (PROJECT / "docs/tutorial.md").read_text()
    codes = []
    for name, language, body in re.findall(r"(?ms)(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", text):
        if name:
            write_files(tftool.folder, {name: body})
        elif language == "toml":
            with (tftool.folder / "pyproject.toml").open("a") as file:
                file.write(f"\n{body}")
        else:
            for command, shown in re.findall(r"(?m)^\$ tftool (.*)\n((?:(?!\$).*\n)*)", body):
                run = tftool(*shlex.split(command))
                assert set(shown.splitlines()) - {""} <= set(run.stdout.splitlines()), command
                codes.append(run.code)
    assert codes == [1, 0, 1, 0, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize(("before", "status"), [("", "fail"), ("1 / 0", "warn")])
def test_the_recipe_for_a_comparison_works(tftool, tmp_path, before, status):
    [check] = [b for b in blocks(PROJECT / "docs/contributing.md", "python") if "def probe" in b]
    program = (sys.executable, "-c", f"{check}\nfrom tftool.cli.app import main\nmain()")
    old, new = (
        make_wheel(tmp_path, {"demo/__init__.py": "", "demo/__main__.py": code}, version=version)
        for version, code in (("1.0", before), ("1.1", "1 / 0"))
    )
    run = tftool.gate(new, "--previous", old, "--only", "smoke", program=program)
    assert run.result("smoke.main", "demo")["status"] == status


def test_the_recipe_for_a_check_works(tftool, tmp_path):
    rule = blocks(PROJECT / "docs/contributing.md", "python")[0]
    program = (sys.executable, "-c", f"{rule}\nfrom tftool.cli.app import main\nmain()")
    wheel = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/a.log": ""})
    [found] = tftool("audit", wheel, "--format", "json", program=program).failed.values()
    assert (found["id"], found["subject"]) == ("audit.log-files", "demo/a.log")
    assert found["hint"] in tftool("explain", "audit.log-files", program=program).stdout


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"`!?\[[^`\n]*`", "", page.read_text())  # code that shows a link
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
            assert target.exists()
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles
            ]
