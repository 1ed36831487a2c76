"""What release 0.1.0 offered and wrote must keep working. It made the files in `0.1.0/`."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from support.wheels import make_wheel
from tftool.checks import find_check
from tftool.reports import load_report

HERE = Path(__file__).parent
FILES = HERE / "0.1.0"


@pytest.fixture
def project(tftool, tmp_path):
    tftool.folder = Path(shutil.copytree(FILES / "project", tmp_path / "project"))
    code = {
        f"demo/{file.name}": file.read_bytes() for file in sorted(tftool.folder.glob("demo/*.py"))
    }
    make_wheel(tftool.folder / "dist", code)
    return tftool.folder


def test_every_command_option_field_and_name_is_still_there():
    now = runpy.run_path(HERE / "surface.py")["surface"]()
    released = json.loads((FILES / "surface.json").read_text())
    lost = {name: set(words) - set(now.get(name, ())) for name, words in released.items()}
    assert released.keys() <= now.keys()
    assert {name: words for name, words in lost.items() if words} == {}


def test_every_id_is_still_a_check():
    assert [id for id in (FILES / "ids.txt").read_text().split() if not find_check(id)] == []


def keys_of(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, prefix)}
    if isinstance(value, dict):
        return {
            k for key, v in value.items() for k in (prefix + key, *keys_of(v, f"{prefix}{key}."))
        }
    return set()


def test_its_project_passes_with_the_same_fields_and_findings(tftool, project):
    """This reads its configuration, its fragment and its diagrams, one of them edited."""
    old = json.loads((FILES / "reports/gate.json").read_text())
    # Its pipeline diagram lacks the stages that came later. The changelog says to draw it again.
    assert tftool("diagram", "pipeline", "-o", "pipeline.mmd").code == 0
    run = tftool("gate", "dist", "--format", "json")
    assert run.failed == {}
    assert keys_of(old) <= keys_of(json.loads(run.stdout))
    was, now = (
        {(r["id"], r["subject"], r["status"]) for r in each}
        for each in (old["results"], run.results)
    )
    depends_on_the_machine = ("smoke.isolation", "smoke.fork")
    assert [each for each in was - now if each[0] not in depends_on_the_machine] == []


def test_an_edit_to_its_diagram_survives(tftool, project):
    (project / "demo/new.py").write_text("from . import core")
    assert tftool("diagram", "build").code == 0
    text = (project / "imports.drawio").read_text()
    assert ("demo.new" in text, "Edited by hand" in text) == (True, True)


@pytest.mark.parametrize("names", [["gate"], ["smoke"], ["shard-1", "shard-2"]])
def test_its_reports_merge_and_verify(tftool, project, names):
    paths = [FILES / f"reports/{name}.json" for name in names]
    assert tftool("report", *paths, "--verify", "dist").code == 0
    for path in paths:
        assert len(load_report(path).results) == len(json.loads(path.read_text())["results"])
    make_wheel(project / "dist", {"demo/__init__.py": "# rebuilt"})
    assert tftool("report", *paths, "--verify", "dist").code == 1
