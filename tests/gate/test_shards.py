"""Several machines, played by local processes."""

import json
import shutil
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.command import finish
from support.wheels import make_wheel, write_files
from tftool.gate.shards.matrix import Shard

pytestmark = pytest.mark.slow

RUNNING = f"3.{sys.version_info.minor}"


def merge(tftool, *arguments):
    return tftool("report", *arguments, "--format", "json")


def run_shards(tftool, count):
    flags = ("dist", "--quick", "--no-index", "--report-dir")
    started = [
        tftool.start("gate", *flags, f"reports/{n}", "--shard", f"{n}/{count}")
        for n in range(1, count + 1)
    ]
    return [finish(each).code for each in started]


def test_the_matrix_comes_from_the_tags(tftool, tmp_path):
    for tag in (
        "cp310-cp310-manylinux_2_17_aarch64",
        "cp39-abi3-macosx_11_0_arm64",
        "cp313-cp313t-win_amd64",
    ):
        make_wheel(tmp_path / "dist", tag=tag)

    def jobs(*flags):
        rows = json.loads(tftool("gate", "dist", "--print-matrix", *flags).stdout)["include"]
        return [(row["shard"], row["python"], row["runner"]) for row in rows]

    assert jobs() == [
        ("1/3", "3.10", "ubuntu-24.04-arm"),
        ("2/3", "3.13t", "windows-latest"),
        ("3/3", RUNNING, "macos-latest"),
    ]
    assert [
        python for _, python, _ in jobs("--python", "3.8", "--python", "3.10", "--python", "3.12")
    ] == ["3.10", "3.13t", "3.10", "3.12"]


@given(st.integers(1, 9), st.integers(1, 20), st.integers(0, 9))
def test_shards_do_all_the_work_once(job_count, shard_count, file_count):
    jobs, files, done = (
        [SimpleNamespace(n=n) for n in range(job_count)],
        list(range(file_count)),
        [],
    )
    for index in range(1, shard_count + 1):
        own, share = Shard(index, shard_count).share(jobs)
        done += [(job.n, file) for job in own for file in files[share or slice(None)]]
    assert sorted(done) == [(job.n, file) for job in jobs for file in files]


def test_shards_merge_into_the_whole_and_none_may_be_missing(tftool, wheel):
    write_files(tftool.folder, {f"tests/smoke/{n}.bats": f'@test "{n}" {{ true; }}' for n in "ab"})
    assert run_shards(tftool, 3) == [0, 0, 0]
    merged = merge(tftool, "reports", "--verify", "dist")
    assert merged.failed == {}
    assert set(merged.having("pass")) - {("audit.verify", "demo")} == set(
        tftool.gate("dist").having("pass")
    )
    part = merge(tftool, "reports/1/report.json", "reports/3", "--report-dir", "part")
    assert list(part.failed) == [("smoke.shard", "2/3")]
    assert merge(tftool, "part", "reports/2").failed == {}


def test_a_wheel_that_was_tested_nowhere_fails_until_waived(tftool, wheel):
    make_wheel(wheel.parent, tag="py3-none-win_amd64")
    assert run_shards(tftool, 2) == [0, 0]
    assert list(merge(tftool, "reports").failed) == [("smoke.untested", "demo py3-none-win_amd64")]
    write_files(
        tftool.folder,
        {"tftool.toml": "[[waive]]\nid = 'smoke.untested'\nsubject = '*win*'\nreason = 'By hand'"},
    )
    assert merge(tftool, "reports").code == 0


@pytest.mark.parametrize("change", ["rebuilt", "added", "removed", "untested"])
def test_verify_accepts_only_what_was_tested(tftool, wheel, change):
    tftool.gate(
        "dist", "--report-dir", "reports", *(["--skip", "smoke"] if change == "untested" else [])
    )
    assert merge(tftool, "reports").code == 0
    if change == "rebuilt":
        make_wheel(wheel.parent, {"demo/__init__.py": "# changed"})
    elif change == "added":
        shutil.copy(wheel, wheel.with_name("demo-2-py3-none-any.whl"))
    elif change == "removed":
        wheel.unlink()
    assert [id for id, _ in merge(tftool, "reports", "--verify", "dist").failed] == [
        "smoke.untested" if change == "untested" else "audit.verify"
    ]


def test_a_failure_survives_the_merge(tftool, tmp_path):
    tftool.gate(make_wheel(tmp_path, {"demo/__init__.py": "1/0"}), "--report-dir", "reports")
    assert list(merge(tftool, "reports").failed) == [("smoke.import", "demo")]


def test_a_report_with_only_the_contracts_fields_is_read(tftool):
    result = {"id": "audit.size", "subject": "demo", "status": "warn", "later": 1}
    write_files(
        tftool.folder,
        {"a.json": "\ufeff" + json.dumps({"schema": 1, "artifacts": [], "results": [result]})},
    )
    assert (merge(tftool, "a.json").code, merge(tftool, "a.json", "--strict").code) == (0, 1)


@pytest.mark.parametrize("content", ["", "[]", '{"schema": 2}', '{"schema": 1, "results": [3]}'])
def test_what_is_no_report_is_refused(tftool, content):
    write_files(tftool.folder, {"a.json": content})
    assert merge(tftool, "a.json").code == 2


def test_verify_refuses_a_strange_sdist_and_what_pypi_would(tftool, wheel):
    report = json.loads(tftool.gate("dist").stdout)
    report["artifacts"].append(report["artifacts"][0] | {"file": "demo-1.0.tar.gz"})
    report["results"].append({"id": "audit.upload", "subject": "linux_x86_64", "status": "warn"})
    write_files(tftool.folder, {"a.json": json.dumps(report), "dist/old-0.9.tar.gz": ""})
    assert {subject for _, subject in merge(tftool, "a.json", "--verify", "dist").failed} == {
        "old",
        "linux_x86_64",
    }
