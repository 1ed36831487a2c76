"""A pass means tested: the record of each file, and what is judged from it."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from support.sdists import make_sdist
from support.wheels import make_wheel, write_files
from tftool.config import Config, IndexConfig, SmokeConfig, Waiver
from tftool.gate.merge import merge_reports
from tftool.gate.run import gate
from tftool.gate.shards.matrix import Shard
from tftool.gate.stages.table import choose_stages
from tftool.wheels.targets import parse_target

pytestmark = pytest.mark.slow

PASSING = '@test "a" { true; }'
WAIVABLE = ["smoke.import", "smoke.ran", "smoke.untested", "smoke.shard", "audit.verify"]


def report(tftool, *arguments):
    return tftool("report", *arguments, "--format", "json")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    stages=st.sampled_from([([], ["audit"]), (["smoke"], []), (["audit"], []), ([], ["smoke"])]),
    shards=st.integers(0, 2),
    suites=st.sampled_from([(), ("a.bats",), ("a.bats", "any-wheel")]),
    tags=st.sampled_from([(), ("!import",), ("version",), ("extras",)]),
    pattern=st.sampled_from([None, "^a$", "Dependencies"]),
    waived=st.just(WAIVABLE) | st.lists(st.sampled_from(WAIVABLE), unique=True),
)
@example(stages=(["smoke"], []), shards=0, suites=("a.bats",), tags=(), pattern=None, waived=[])
def test_a_wheel_that_does_not_import_is_never_delivered_or_verified(
    tmp_path, shared_cache, monkeypatch, stages, shards, suites, tags, pattern, waived
):
    folder = write_files(Path(tempfile.mkdtemp(dir=tmp_path)), {"a.bats": PASSING})
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(shared_cache))
    make_wheel(folder / "dist", {"demo/__init__.py": "import absent"})
    config = Config(
        index=IndexConfig(no_index=True),
        smoke=SmokeConfig(suites=suites, tags=tags, filter=pattern),
        waive=tuple(Waiver(id, "Anything goes") for id in waived),
    )
    options = {"target": parse_target("dist"), "config": config, "stages": choose_stages(*stages)}
    if shards:
        reports = [gate(**options, shard=Shard(n, shards)) for n in range(1, shards + 1)]
    else:
        reports = [gate(**options)]
        assert gate(**options, output=folder / "out").status == "fail"
        assert not (folder / "out").exists()
    verified = merge_reports(reports, config, folder / "dist")
    assert verified.status == "fail"
    assert merge_reports([verified], config).status == "fail"


def test_a_sound_release_is_delivered_whole_whichever_tests_were_chosen(tftool, wheel):
    make_sdist(wheel.parent)
    write_files(tftool.folder, {"a.bats": PASSING})
    run = tftool.gate(
        "dist", "--only", "smoke", "--suite", "a.bats", "-o", "out", "--report-dir", "r"
    )
    assert run.failed == {}
    assert sorted(p.name for p in (tftool.folder / "out").iterdir()) == sorted(
        p.name for p in wheel.parent.iterdir()
    )
    records = {(r["file"], r["stage"]): r for r in json.loads(run.stdout)["records"]}
    assert set(records) == {
        (wheel.name, "audit"),
        ("demo-1.0.tar.gz", "audit"),
        ("demo-1.0.tar.gz", "build"),
        (wheel.name, "smoke"),
    }
    tested = records[wheel.name, "smoke"]
    assert (tested["imports"], tested["planned"], tested["ran"]) == (
        True,
        ["a.bats: a"],
        ["a.bats: a"],
    )
    assert report(tftool, "r", "--verify", "out").failed == {}


def test_shards_with_other_test_files_leave_some_out(tftool, wheel):
    tftool.gate("dist", "--only", "smoke", "--shard", "1/2", "--report-dir", "r/1")
    # Of two more tests, one belongs to the shard that has not seen them.
    write_files(tftool.folder, {f"tests/smoke/{name}.bats": PASSING for name in "ab"})
    tftool.gate("dist", "--only", "smoke", "--shard", "2/2", "--report-dir", "r/2")
    assert ".bats: a" in report(tftool, "r").failed["smoke.shard", "demo"]["message"]


def test_verify_audits_what_no_run_did(tftool, tmp_path):
    make_wheel(tmp_path / "dist", {"demo/__init__.py": "", "tests/__init__.py": ""})
    assert tftool.smoke("dist", "--no-audit", "--report-dir", "r").code == 0
    make_sdist(tmp_path / "dist", metadata=["Requires-Dist: other"])
    assert set(report(tftool, "r", "--verify", "dist").failed) == {
        ("audit.top-level", "tests"),
        ("audit.sdist-metadata", "Requires-Dist"),
    }


@pytest.mark.parametrize("code", [None, "old = 1\n", "a = 1\r\n"])
def test_an_sdist_that_no_run_built_must_hold_the_code(tftool, tmp_path, code):
    make_wheel(tmp_path / "dist", {"demo/__init__.py": "", "demo/core.py": "a = 1\n"})
    tftool.gate("dist", "--report-dir", "r")
    make_sdist(tmp_path / "dist", {"demo/core.py": code})
    expected = [] if code == "a = 1\r\n" else [("smoke.sdist", "demo")]
    assert list(report(tftool, "r", "--verify", "dist").failed) == expected
    assert list(tftool.gate("dist", "--tags", "core", "-o", "out").failed) == expected


@pytest.mark.parametrize("mistake", ["rebuilt", "untested"])
def test_reading_a_report_again_never_improves_it(tftool, wheel, mistake):
    tftool.gate("dist", "--only", "smoke", "--report-dir", "r")
    if mistake == "rebuilt":
        make_wheel(wheel.parent, {"demo/__init__.py": "# changed"})
    else:
        make_wheel(wheel.parent, tag="py3-none-win_amd64")
        tftool.gate("dist", "--only", "smoke", "--report-dir", "r")
    failed = report(tftool, "r", "--verify", "dist", "--report-dir", "r").failed
    write_files(tftool.folder, {"tftool.toml": "[[waive]]\nid = 'smoke.untested'\nreason = 'Late'"})
    assert failed
    assert report(tftool, "r").failed == failed


def test_a_released_report_with_a_waived_import_does_not_verify(tftool, tmp_path):
    make_wheel(tmp_path / "dist", {"demo/__init__.py": "import absent"})
    write_files(tmp_path, {"tftool.toml": "[[waive]]\nid = 'smoke.import'\nreason = 'Known'"})
    old = json.loads(tftool.gate("dist").stdout)
    del old["records"]
    write_files(tmp_path, {"old.json": json.dumps(old)})
    assert report(tftool, "old.json").code == 0
    assert [id for id, _ in report(tftool, "old.json", "--verify", "dist").failed] == [
        "smoke.untested"
    ]
