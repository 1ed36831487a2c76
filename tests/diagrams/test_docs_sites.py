"""Real MkDocs and Sphinx builds, and the pre-commit hooks."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.wheels import write_files

PAGE = (
    '<diagram name="{0}"><mxGraphModel><root><mxCell id="0"/><mxCell id="a" parent="0" vertex="1" '
    'value="{0}" style="{1}"><mxGeometry width="90" height="40" as="geometry"/></mxCell></root>'
    "</mxGraphModel></diagram>"
)
CONFIGURED = {
    "tftool.toml": "[[diagram]]\nsource = 'spec'\ninput = 'spec.toml'\noutput = 'spec.mmd'",
    "spec.toml": "node = [{ id = 'a' }]",
}
SITES = {
    "mkdocs": (
        ["mkdocs", "build", "--strict"],
        "site/guide/index.html",
        {
            "mkdocs.yml": "site_name: Demo\nplugins: [tftool]",
            "docs/guide.md": "![A](art/my%20plan.drawio) ![B](art/my%20plan.drawio#2)",
        },
    ),
    "sphinx": (
        ["sphinx", "-W", "-q", "docs", "site"],
        "site/index.html",
        {
            "docs/conf.py": "extensions = ['tftool.sphinx']",
            "docs/index.rst": "Demo\n====\n\n.. image:: art/my\\ plan.drawio\n\n"
            ".. figure:: /art/my\\ plan.drawio#2\n",
        },
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("tool", SITES)
def test_a_strict_build_shows_the_pictures_and_fails_on_a_stale_diagram(tftool, tool):
    command, page, files = SITES[tool]
    folder = tftool.folder

    def build(*names, style=""):
        diagram = f"<mxfile>{''.join(PAGE.format(name, style) for name in names)}</mxfile>"
        file = folder / "docs/art/my plan.drawio"
        if not file.exists() or file.read_text() != diagram:
            write_files(folder, {"docs/art/my plan.drawio": diagram})
        arguments = [sys.executable, "-m", *command]
        return subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)

    def shown():
        sources = re.findall(r'<img [^>]*src="([^"]*plan[^"]*)"', (folder / page).read_text())
        pictures = [(folder / page).parent.joinpath(each).read_text() for each in sources]
        return [re.search(r">(\w+)</text>", picture)[1] for picture in pictures]

    def cached():
        pictures = [*folder.glob(".cache/**/*.svg"), *folder.glob("site/.doctrees/**/*.svg")]
        return {path: path.stat().st_mtime_ns for path in pictures}

    write_files(folder, files | CONFIGURED)
    assert tftool("diagram", "build").code == 0
    done = build("One", "Two")
    assert (done.returncode, shown()) == (0, ["One", "Two"]), done.stderr

    first = cached()
    assert (build("One", "Two").returncode, len(first), cached()) == (0, 2, first)

    # A picture's warning comes again, although nothing has changed.
    assert [build("One", "Two", style="shape=unknown").returncode for _ in range(2)] == [1, 1]

    write_files(folder, {"spec.toml": "node = [{ id = 'b' }]"})
    done = build("Three", "Four")
    assert (done.returncode, shown()) == (1, ["Three", "Four"])
    assert "diagram.stale spec.mmd" in done.stderr


def test_each_hook_passes_and_then_catches_its_fault(tftool):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())

    def codes():
        return [tftool(*shlex.split(hook["entry"])[1:]).code for hook in hooks]

    write_files(tftool.folder, {**CONFIGURED, "changelog.d/1.feature.md": "New."})
    tftool("diagram", "build")
    assert codes() == [0, 0]
    write_files(
        tftool.folder, {"spec.toml": "node = [{ id = 'b' }]", "changelog.d/feature.2.md": "A."}
    )
    assert codes() == [1, 1]


@pytest.mark.slow
def test_mkdocs_finds_a_diagram_that_is_not_published_where_its_source_is(tftool):
    hook = """
        def on_files(files, config):
            for each in files:
                each.dest_uri = f"en/{each.dest_uri}"
                vars(each).pop("url", None), vars(each).pop("abs_dest_path", None)
    """
    settings = "site_name: Demo\nsite_url: https://a.invalid/b/\nplugins: [tftool]\nhooks: [en.py]"
    files = {
        "mkdocs.yml": settings,
        "en.py": hook,
        "docs/a.drawio": PAGE.format("A", "").join(["<mxfile>", "</mxfile>"]),
    }
    write_files(
        tftool.folder, files | {"docs/guide.md": '![A](a.drawio) <img src="/b/en/a.drawio">'}
    )
    assert tftool("build", "--strict", program=[sys.executable, "-m", "mkdocs"]).code == 0
    [picture] = (tftool.folder / "site/en").glob("a-*.svg")
    assert (tftool.folder / "site/en/guide/index.html").read_text().count(picture.name) == 2
