import hashlib
import json
import shlex

import pytest

from support.index import serve_index
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

OLD = {"demo/__init__.py": "def load(): ...\ndef save(): ..."}


def stages(run, status):
    return {id.partition(".")[0] for id, _ in run.having(status)}


def test_what_is_not_configured_is_skipped(tftool, wheel):
    run = tftool.gate(wheel)
    assert run.failed == {}
    assert {subject for id, subject in run.having("skip") if id.endswith(".stage")} == {
        "build",
        "tests",
        "downstream",
        "replay",
        "diff",
        "notes",
        "diagram",
    }
    assert stages(run, "pass") == {"audit", "install", "smoke", "claims"}


def test_no_failure_hides_another(tftool, tmp_path):
    old = make_wheel(tmp_path, OLD)
    new = make_wheel(
        tmp_path, {"demo/__init__.py": "import lost"}, version="1.1", after_record={"demo/x": ""}
    )
    config = "[[diagram]]\nsource = 'pipeline'\noutput = 'a.svg'"
    write_files(tmp_path, {"CHANGELOG.md": "## 1.0\n\n- A.\n", "tftool.toml": config})
    assert stages(tftool.gate(new, "--previous", old), "fail") == {
        "audit",
        "smoke",
        "diff",
        "notes",
        "diagram",
    }


def test_a_failed_build_leaves_the_notes_to_check(tftool):
    project = "[project]\nname = 'demo'\nversion = '2'\n[tool.tftool.build]\ncommand = ['false']"
    write_files(tftool.folder, {"pyproject.toml": project, "CHANGELOG.md": "## 1.0\n\n- A.\n"})
    assert stages(tftool.gate(), "fail") == {"build", "notes"}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--only", "audit"], {"audit"}),
        (["--skip", "audit,Notes,claims"], {"install", "smoke"}),
        (["--only", "audit", "--only", "smoke", "--skip", "smoke"], {"audit"}),
    ],
)
def test_choosing_stages(tftool, wheel, flags, expected):
    assert stages(tftool.gate(wheel, *flags), "pass") == expected


@pytest.mark.parametrize(
    "flags",
    [
        ["--only", "smok"],
        ["--only", "audit", "--skip", "audit"],
        ["--shard", "3/2"],
        ["--previous", "no.whl"],
    ],
)
def test_wrong_usage(tftool, wheel, flags):
    assert tftool.gate(wheel, *flags).code == 2


def test_a_break_fails_unless_named_or_waived(tftool, tmp_path):
    flags = (
        make_wheel(tmp_path, version="1.1"),
        "--previous",
        make_wheel(tmp_path, OLD),
        "--only",
        "diff",
    )
    assert {subject for _, subject in tftool.gate(*flags).failed} == {"demo.load", "demo.save"}
    waiver = "[[waive]]\nid = 'diff.removed'\nsubject = '*.save'\nreason = 'Unused'"
    write_files(tmp_path, {"CHANGELOG.md": "## 1.1\n\n- Removed `load`.\n", "tftool.toml": waiver})
    assert tftool.gate(*flags, "--strict").code == 0


def test_a_module_that_imported_before_must_still(tftool, tmp_path):
    make_wheel(tmp_path, name="helper")
    files = {
        "demo/__init__.py": "",
        "demo/uses.py": "import helper",
        "demo/optional.py": "import absent",
    }
    old = make_wheel(tmp_path, files, metadata=["Requires-Dist: helper"])
    new = make_wheel(tmp_path, files, version="2")
    assert tftool.gate(new).failed == {}
    run = tftool.gate(new, "--previous", old, "--find-links", tmp_path)
    assert list(run.failed) == [("smoke.import", "helper")]
    assert ("smoke.import", "absent") in run.having("warn")
    repeat = shlex.split(run.failed["smoke.import", "helper"]["command"])
    assert list(tftool(*repeat[1:], "--format", "json").failed) == [("smoke.import", "helper")]


@pytest.mark.parametrize("command", ["gate", "build"])
def test_a_bad_output_folder_is_found_before_the_work(tftool, wheel, command):
    run = tftool(command, wheel, "-o", wheel / "inside")
    assert (run.code, run.stderr) == (2, f"error: {wheel} is not a folder.\n")


def test_growth_past_the_configured_share_fails(tftool, tmp_path):
    new = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/data": bytes(900)}, version="2")
    flags = new, "--previous", make_wheel(tmp_path), "--only", "diff"
    assert tftool.gate(*flags).code == 0
    write_files(tmp_path, {"tftool.toml": "[diff]\nmax-growth = '50%'"})
    assert "demo/data" in tftool.gate(*flags).failed["diff.size", "demo"]["detail"]


def test_auto_is_the_newest_release_below_and_never_the_default(tftool, tmp_path):
    wheels = {v: make_wheel(tmp_path / "index", version=v) for v in ("1.0", "1.5", "2.0", "3.0")}

    def previous(version, *flags):
        run = tftool(
            "gate",
            wheels[version],
            "--only",
            "diff",
            "--index-url",
            url,
            "--format",
            "json",
            *flags,
        )
        return [each["version"] for each in json.loads(run.stdout)["runs"][0]["previous"]]

    with serve_index(tmp_path / "index") as (url, _):
        assert previous("2.0", "--previous", "auto") == ["1.5"]
        assert previous("2.0") == previous("1.0", "--previous", "auto") == []


def test_the_report_records_what_repeats_it(tftool, tmp_path):
    make_wheel(tmp_path, name="helper", version="3.1")
    wheel = make_wheel(tmp_path, metadata=["Requires-Dist: helper"])
    report = json.loads(tftool.gate(wheel, "--find-links", tmp_path, "-o", "out").stdout)
    [run], [artifact] = report["runs"], report["artifacts"]
    assert (
        artifact["sha256"]
        == hashlib.sha256((tmp_path / "out" / wheel.name).read_bytes()).hexdigest()
    )
    [environment] = run["environments"]
    assert (environment["dependencies"], environment["python_version"]) == (
        ["helper==3.1"],
        run["tools"]["python"],
    )
    assert {"tftool", "uv"} < set(run["tools"])


def test_what_failed_is_not_delivered(tftool, tmp_path):
    assert tftool.gate(make_wheel(tmp_path, {}), "-o", "out").code == 1
    assert not (tmp_path / "out").exists()


def test_another_projects_notes_are_not_this_wheels(tftool, wheel):
    write_files(
        tftool.folder,
        {"pyproject.toml": "[project]\nname = 'other'", "CHANGELOG.md": "## 9\n\n## 9.1\n"},
    )
    assert tftool.gate(wheel, "--only", "notes").result("notes.stage")["status"] == "skip"


def test_flags_do_not_make_the_pipelines_picture_stale(tftool, wheel):
    write_files(
        tftool.folder, {"tftool.toml": "[[diagram]]\nsource = 'pipeline'\noutput = 'a.svg'"}
    )
    tftool("diagram", "build")
    assert tftool.gate(wheel, "--only", "diagram", "--strict", "--previous", wheel).code == 0


@pytest.mark.parametrize(
    ("flags", "code"), [([], 1), (["--skip", "smoke"], 1), (["--shard", "1/2"], 2)]
)
def test_what_was_not_tested_is_not_delivered(tftool, wheel, flags, code):
    make_wheel(wheel.parent, tag="py3-none-win_amd64")
    assert tftool.gate("dist", "-o", "out", *flags).code == code
    assert not (tftool.folder / "out").exists()


def test_a_gate_that_checked_little_says_so(tftool, wheel):
    assert ("smoke.ran", "stages") in tftool.gate(wheel, "--only", "diagram").having("warn")
    assert ("smoke.suite", "selection") in tftool.gate(wheel, "--tags", "core").having("skip")


def test_a_private_module_that_a_function_imports_is_tried(tftool, tmp_path):
    files = {"demo/__init__.py": "def bar():\n    from ._impl import Bar, Editr\n"}
    old = make_wheel(tmp_path, files | {"demo/_impl.py": "Bar = Editr = 1"})
    new = make_wheel(tmp_path, files | {"demo/_impl.py": "import yaml\nBar = 1"}, version="2")
    run = tftool.gate(new)
    warnings = {("smoke.import", "yaml"), ("audit.imports", "demo._impl.Editr")}
    assert (run.failed, set(run.having("warn"))) == ({}, warnings)
    failures = [("smoke.import", "yaml"), ("diff.import", "demo._impl.Editr")]
    assert list(tftool.gate(new, "--previous", old).failed) == failures


def test_a_version_that_is_published_already_warns_and_cannot_be_uploaded(tftool, tmp_path):
    published = make_wheel(tmp_path / "index", OLD)
    flags = "--previous", "auto", "--find-links", "index", "--report-dir", "reports"
    assert tftool.gate(published, *flags).having("warn") == {}
    run = tftool.gate(make_wheel(tmp_path / "dist"), *flags)
    assert (run.failed, list(run.having("warn"))) == ({}, [("diff.version", "demo")])
    run = tftool("report", "reports", "--verify", "dist", "--format", "json")
    assert "has this version already" in run.failed["audit.verify", "demo"]["message"]


def test_verifying_after_a_failed_gate_gives_its_verdict(tftool, tmp_path):
    broken = make_wheel(tmp_path, {"demo/__init__.py": "1/0"})
    assert tftool.gate(broken, "-o", "out", "--report-dir", "reports").code == 1
    assert tftool("report", "reports", "--verify", "out").code == 1


def test_an_unreadable_changelog_stops_no_other_stage(tftool, tmp_path, wheel):
    (tmp_path / "CHANGES").write_bytes("1.0\n\n- Caf\xe9.\n".encode("latin-1"))
    run = tftool.gate(wheel)
    assert (run.code, run.result("install.wheel")["status"]) == (0, "pass")
    assert "not UTF-8" in run.having("warn")["notes.section", "CHANGES"]["message"]
