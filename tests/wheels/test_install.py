"""Installing, and the cache behind it."""

import os
import time

import pytest

from support.command import finish
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

installers = pytest.mark.parametrize("installer", ["uv", "pip"])


@pytest.fixture
def needs_dep(tmp_path):
    for version in ("1.0", "2.0", "3.0"):
        make_wheel(tmp_path / "links", name="dep", version=version)
    make_wheel(tmp_path / "links", name="other")
    return make_wheel(tmp_path, metadata=["Requires-Dist: dep>=2"])


@pytest.mark.parametrize(
    ("flags", "installed"),
    [
        ([], "dep==3.0"),
        (["--installer", "pip"], "dep==3.0"),
        (["--resolution", "lowest-direct"], "dep==2.0"),
        (["--constraint", "limits.txt"], "dep==2.0"),
        (["--constraint", "limits.txt", "--installer", "pip"], "dep==2.0"),
        (["--with", "other"], "dep==3.0\nother==1.0"),
    ],
)
def test_what_gets_installed(tftool, needs_dep, tmp_path, flags, installed):
    write_files(tmp_path, {"limits.txt": b"\xef\xbb\xbfdep<3\r\n"})
    run = tftool.smoke(needs_dep, "--find-links", "links", *flags)
    assert run.result("install.dependencies")["detail"] == installed


@installers
def test_an_unsatisfiable_requirement_fails_despite_the_users_overrides(
    tftool, tmp_path, installer
):
    make_wheel(tmp_path / "links", name="dep")
    write_files(tmp_path, {"uv.toml": "override-dependencies = ['dep']", "overrides.txt": "dep"})
    wheel = make_wheel(tmp_path, metadata=["Requires-Dist: dep>=9"])
    env = {"UV_OVERRIDE": "overrides.txt", "PIP_NO_DEPS": "1"}
    run = tftool.smoke(wheel, "--find-links", "links", "--installer", installer, env=env)
    assert "dep>=9" in run.failed["install.wheel", "demo"]["message"]


def test_requirements_that_uv_lets_pass(tftool, tmp_path):
    make_wheel(tmp_path / "links", name="dep")
    wheel = make_wheel(tmp_path, metadata=["Requires-Dist: dep>=1.*", "Requires-Dist: dep[nope]"])
    run = tftool.smoke(wheel, "--find-links", "links")
    assert ("install.dependencies", "dep>=1.*") in run.failed
    assert ("install.dependencies", "dep[nope]") in run.having("warn")


def test_a_rebuilt_wheel_with_the_same_name_size_and_times_is_not_stale(tftool, tmp_path):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": "assert 1"})
    before = wheel.stat()
    assert not tftool.smoke(wheel).failed
    make_wheel(tmp_path, {"demo/__init__.py": "assert 0"})
    os.utime(wheel, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert wheel.stat().st_size == before.st_size
    assert list(tftool.smoke(wheel).failed) == [("smoke.import", "demo")]


@pytest.mark.parametrize(
    "vandalism",
    [
        'echo "assert 0" >"$file"',
        'echo "assert 0" >new; mv new "$file"; python -c "import dep" || true',
        'echo "assert 0" >"$file"; echo >"$TFTOOL_WHEEL"',
    ],
    ids=["in place", "replaced and compiled", "the wheel too"],
)
def test_a_test_that_changes_the_install_cannot_poison_later_runs(tftool, tmp_path, vandalism):
    make_wheel(tmp_path / "links", {"dep/__init__.py": "assert 1\n"}, name="dep")
    wheel = make_wheel(
        tmp_path, {"demo/__init__.py": "import dep"}, metadata=["Requires-Dist: dep"]
    )
    source = f'@test "t" {{ file=$(echo "$TFTOOL_VENV"/lib/*/*/dep/__init__.py); {vandalism}; }}'
    first = tftool.bats(wheel, source, "--find-links", "links", "--no-fork")
    assert first.verdicts == {"t": "pass"}
    assert (("smoke.modified", "site-packages") in first.having("warn")) == ("mv" not in vandalism)
    assert not tftool.smoke(wheel, "--find-links", "links").failed


def test_bytecode_is_reused(tftool, wheel, own_cache):
    source = (
        """@test "t" { python -v -c 'import demo' 2>&1 | grep 'demo/__pycache__.* matches'; }"""
    )
    assert tftool.bats(wheel, source, "--no-fork").verdicts == {"t": "fail"}
    assert tftool.bats(wheel, source, "--no-fork").verdicts == {"t": "pass"}


def test_concurrent_runs_and_prunes_share_an_empty_cache(tftool, needs_dep, own_cache, tmp_path):
    write_files(tmp_path, {"a.bats": """@test "t" { py -c 'import dep'; }"""})
    smoke = ["smoke", needs_dep, "--no-index", "--find-links", "links", "--suite", "a.bats"]
    processes = [tftool.start(*smoke) for _ in range(3)]
    processes.append(tftool.start("cache", "prune", "--max-size", "0"))
    assert [finish(process).code for process in processes] == [0] * 4


def test_prune_evicts_the_least_recently_used_first(tftool, tmp_path, own_cache):
    def cached():
        return {path.parent.name for path in own_cache.glob("uv/archive-*/*/*/data")}

    def wheel(name):
        return make_wheel(
            tmp_path, {f"{name}/__init__.py": "", f"{name}/data": bytes(10**6)}, name=name
        )

    for name in ("first", "second", "first"):
        tftool.smoke(wheel(name))
    (tftool.cache / "not ours").mkdir()
    tftool("cache", "prune")
    assert cached() == {"first", "second"}
    tftool("cache", "prune", "--max-size", "2.5MB")
    assert cached() == {"first"}
    assert not tftool.smoke(wheel("second")).failed
    [old] = own_cache.glob("uv/archive-*/*/first")
    os.utime(old.parent, (0, time.time() - 31 * 86400))
    tftool("cache", "prune")
    assert cached() == {"second"}
    tftool("cache", "prune", "--max-size", "0")
    assert tftool("cache", "info").stdout.split()[-3:] == ["total", "0", "B"]
    assert (tftool.cache / "not ours").exists()


def test_a_cache_that_cannot_be_written_is_the_machines_fault(tftool, wheel):
    run = tftool.smoke(wheel, env={"TFTOOL_CACHE_DIR": wheel / "cache"})
    assert run.code == 3
    assert "TFTOOL_CACHE_DIR" in run.stderr
