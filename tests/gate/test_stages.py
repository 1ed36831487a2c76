"""The table of stages, and that a command and the gate agree."""

import pytest

from support.wheels import make_wheel, write_files
from tftool.config import Config
from tftool.errors import UsageError
from tftool.gate.run import gate
from tftool.gate.stages.table import STAGE_NAMES, choose_stages
from tftool.wheels.targets import parse_target


@pytest.mark.parametrize("stages", [["audit", "smok"], "smoke"])
def test_the_api_refuses_a_stage_that_does_not_exist(wheel, stages):
    with pytest.raises(UsageError, match="There is no stage"):
        gate(parse_target(str(wheel)), Config(), stages=stages)


@pytest.mark.parametrize(
    ("only", "skip", "chosen"),
    [
        (["Notes, audit"], [], ["build", "audit", "notes"]),
        (["build"], [], ["build"]),
        (["audit"], ["build"], ["audit"]),
        ([], ["smoke,diff"], [name for name in STAGE_NAMES if name not in ("smoke", "diff")]),
    ],
)
def test_only_and_skip(only, skip, chosen):
    assert choose_stages(only, skip) == chosen


@pytest.mark.parametrize(
    ("waived", "entry", "code"),
    [
        ("notes.break", "A.", 0),
        ("diff.signature", "A.", 0),
        ("diff.removed", "A.", 1),
        ("audit.size", "`load` is now `async`.", 0),
    ],
)
def test_a_waiver_or_a_note_means_the_same_to_notes_check_and_the_gate(
    tftool, tmp_path, waived, entry, code
):
    make_wheel(tmp_path / "old", {"demo.py": "def load(): ..."})
    make_wheel(tmp_path / "new", {"demo.py": "async def load(): ..."}, version="2.0")
    waiver = f"[[waive]]\nid = '{waived}'\nreason = 'Known'"
    write_files(tmp_path, {"CHANGELOG.md": f"## 2.0\n\n- {entry}\n", "tftool.toml": waiver})
    flags = ["new", "--previous", "old", "--strict"]
    assert tftool("notes", "check", *flags).code == code
    assert tftool.gate(*flags, "--only", "diff,notes").code == code


def test_an_excluded_module_is_listed_and_the_main_package_is_still_imported(tftool, tmp_path):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": "1 / 0", "demo/old.py": "def ("})
    write_files(tmp_path, {"tftool.toml": "[modules]\nexclude = ['*']"})
    run = tftool.gate(wheel)
    assert list(run.failed) == [("smoke.import", "demo")]
    assert "demo (excluded by the configuration)" in run.result("audit.left-out")["message"]


def test_another_projects_wheel_beside_the_release_fails(tftool, wheel):
    make_wheel(wheel.parent, name="other")
    assert list(tftool.gate("dist", "--only", "audit").failed) == [("audit.folder", "other")]
