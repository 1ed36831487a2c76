"""Installing, and the cache behind it."""

import os
import subprocess
import time

import pytest

from support.command import finish
from support.wheels import make_wheel, write_files
from tftool.config import Config, IndexConfig
from tftool.progress import silent
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.install import install
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.envs.linking import share_bytecode
from tftool.wheels.envs.spec import VenvSpec, WithExtras
from tftool.wheels.store import seals, uv_cache
from tftool.wheels.store.installed import Distribution

pytestmark = pytest.mark.slow

installers = pytest.mark.parametrize("installer", ["uv", "pip"])


def install_in(wheel, interpreter, folder, context):
    folder.mkdir()
    return install(VenvSpec([WithExtras(wheel)], interpreter), folder, context)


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
    assert ("smoke.modified", "site-packages") in first.having("warn")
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


@pytest.mark.parametrize(
    ("installer", "constraints"),
    [
        ("uv", b"# caf\xe9\n"),
        ("uv", b"dep=2\n"),
        ("uv", b"-c missing.txt\n"),
        ("uv", b"demo==0.9\n"),
        ("uv", b"dep==2.0\ndep==3.0\n"),
        ("pip", b"# caf\xe9\n"),
        ("pip", b"dep[extra]==2.0\n"),
        ("pip", b"dep==2.0 --hash=sha256:00\n"),
    ],
)
def test_bad_constraints_are_the_users_mistake(tftool, needs_dep, installer, constraints):
    write_files(tftool.folder, {"limits.txt": constraints})
    flags = ["--find-links", "links", "--constraint", "limits.txt", "--installer", installer]
    run = tftool.smoke(needs_dep, "--no-audit", *flags)
    assert (run.code, "constraints" in run.stderr, "Traceback" in run.stderr) == (2, True, False)


@installers
def test_sound_options_do_not_excuse_the_wheel(tftool, needs_dep, installer):
    write_files(tftool.folder, {"limits.txt": "dep<2"})
    flags = ["--find-links", "links", "--constraint", "limits.txt", "--with", "other"]
    run = tftool.smoke(needs_dep, "--no-audit", *flags, "--installer", installer)
    assert list(run.failed) == [("install.wheel", "demo")]


def test_a_misspelt_addition_is_the_users_mistake(tftool, wheel):
    run = tftool.smoke(wheel, "--no-audit", "--with", "misspelt")
    assert (run.code, "misspelt" in run.stderr) == (2, True)


@pytest.fixture
def install_again(wheel, tmp_path, monkeypatch, no_index_settings):
    """Installs the wheel in a new venv, and returns its module's path."""
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(tmp_path / "cache"))
    with open_context(Config(index=IndexConfig(no_index=True)), silent) as context:
        interpreter = find_interpreter()

        def install_again(name):
            venv = install_in(open_wheel(wheel), interpreter, context.scratch / name, context)
            return venv.site_packages / "demo/__init__.py"

        yield install_again


def test_files_are_copied_if_uvs_cache_has_another_layout(install_again, tmp_path):
    assert install_again("known").stat().st_nlink > 1
    # uv follows the link, and so keeps its unpacked files where tftool does not look.
    [archive] = tmp_path.glob("cache/*/uv/archive-*")
    archive.symlink_to(archive.rename(archive.with_name("elsewhere")))
    assert install_again("unknown").stat().st_nlink == 1


def test_changed_files_that_cannot_be_evicted_are_not_installed(install_again, monkeypatch):
    install_again("first").write_text("changed")
    monkeypatch.setattr(uv_cache, "discard", lambda folders, cache: None)
    module = install_again("second")
    assert (module.read_text(), module.stat().st_nlink) == ("", 1)


def test_what_uv_unpacked_earlier_in_the_run_is_not_taken_for_changed(
    wheel, tmp_path, monkeypatch, no_index_settings
):
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(tmp_path / "cache"))
    with open_context(Config(index=IndexConfig(no_index=True)), silent) as context:
        interpreter, aside = find_interpreter(), tmp_path / "aside"
        command = ["pip", "install", f"--python={interpreter.path}", "--link-mode=hardlink"]
        run_uv([*command, f"--target={aside}", WithExtras(open_wheel(wheel)).requirement], context)
        venv = install_in(open_wheel(wheel), interpreter, context.scratch / "first", context)
        assert (venv.site_packages / "demo/__init__.py").samefile(aside / "demo/__init__.py")

        for file in ("demo/__init__.py", "demo-1.0.dist-info/WHEEL"):
            (venv.site_packages / file).chmod(0o600)
        venv = install_in(open_wheel(wheel), interpreter, context.scratch / "second", context)
        assert not (venv.site_packages / "demo/__init__.py").samefile(aside / "demo/__init__.py")


def test_a_seal_never_makes_a_file_look_newer(tmp_path):
    for size in range(20):
        (file := tmp_path / f"file{size}").write_text("x" * size)
        written = file.stat().st_mtime_ns
        seals.seal(file)
        assert (seals.is_sealed(file.stat()), file.stat().st_mtime_ns < written) == (True, True)


def test_bytecode_is_shared_only_for_the_same_source(tmp_path, monkeypatch, no_index_settings):
    monkeypatch.setenv("TFTOOL_CACHE_DIR", str(tmp_path / "cache"))
    with open_context(Config(index=IndexConfig(no_index=True)), silent) as context:
        venvs = []
        for version in ("1", "2"):
            files = {"same.py": "x = 0", "other.py": f"x = {version}"}
            wheel = open_wheel(make_wheel(tmp_path, files, version=version))
            venvs.append(install_in(wheel, find_interpreter(), tmp_path / version, context))
        subprocess.run([venvs[0].python, "-E", "-c", "import same, other"], check=True)
        os.utime(venvs[1].site_packages / "same.py", (5, 5))
        share_bytecode(*venvs, context)
    command = [venvs[1].python, "-vB", "-c", "import same, other; print(other.x)"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, f"matches {venvs[1].site_packages}/same.py" in done.stderr) == (
        "2\n",
        True,
    )


def test_a_reason_over_several_lines_is_kept(tftool, tmp_path):
    for version in ("1", "2", "3", "4"):
        tag = "py3-none-any" if version == "2" else "cp36-cp36m-win32"
        make_wheel(tmp_path / "links", name="dep", version=version, tag=tag)
    wheel = make_wheel(tmp_path, metadata=["Requires-Dist: dep!=2"])
    run = tftool.smoke(wheel, "--no-audit", "--find-links", "links")
    assert "no wheels with a matching" in run.failed["install.wheel", "demo"]["message"]


def test_a_changed_file_stays_changed_when_the_cache_evicts_its_link(tmp_path):
    write_files(tmp_path, {"cached": "x", "site/demo-1.dist-info/RECORD": "demo.py,,"})
    seals.seal(tmp_path / "cached")
    os.link(tmp_path / "cached", tmp_path / "site/demo.py")
    installed = [Distribution(tmp_path / "site/demo-1.dist-info")]
    assert seals.changed_files(installed) == []
    (tmp_path / "cached").write_text("changed")
    (tmp_path / "cached").unlink()
    assert seals.changed_files(installed) == ["demo.py"]
