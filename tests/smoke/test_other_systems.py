"""The code that macOS and Alpine take, run on Linux. `tests/windows/` has that of Windows."""

import ast
import os
import shutil
import sys

import pytest

from support.command import HANGS, PROJECT, finish, wait_until
from support.wheels import make_wheel, write_files

WITHOUT_LINUX = (
    sys.executable,
    "-c",
    "import tftool.system as s; s.HAS_LINUX_KERNEL = False\n"
    "from tftool.cli.app import main; main()",
)
ASKS_FOR_THE_SYSTEM = {"sys.platform", "os.name", "os.uname", "platform.system"}


def test_only_one_package_asks_which_system_this_is():
    folders = ("cli", "core", "diagrams", "gate", "plugins", "release_notes", "smoke", "wheels")
    asking = {
        path.relative_to(PROJECT).parent.as_posix()
        for folder in folders
        for path in (PROJECT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call | ast.Compare)
        for part in ast.iter_child_nodes(node)
        if isinstance(part, ast.Attribute) and ast.unparse(part) in ASKS_FOR_THE_SYSTEM
        if not (isinstance(node, ast.Compare) and ast.unparse(part) == "platform.system")
        if not (isinstance(node, ast.Call) and part is not node.func)
    }
    # The guest runs in the venv under test, where it cannot import tftool.
    assert asking == {"core/system", "smoke/guest"}


@pytest.mark.slow
def test_a_hang_ends_without_forks_and_namespaces(tftool, wheel):
    source = HANGS + '\n@test "next" { py -c "import demo"; }'
    run = tftool.bats(wheel, source, "--timeout", "1", "--no-audit", program=WITHOUT_LINUX)
    assert run.verdicts == {"hangs": "fail", "next": "pass"}
    assert {"smoke.fork", "smoke.isolation"} <= {id for id, _ in run.having("skip")}
    assert tftool.processes() == []


@pytest.mark.slow
def test_tests_die_with_tftool_without_the_adoption_of_orphans(tftool, wheel):
    write_files(tftool.folder, {"suite/a.bats": HANGS})
    flags = ["--suite", "suite", "--no-index", "--no-audit"]
    process = tftool.start("smoke", wheel, *flags, program=WITHOUT_LINUX)
    wait_until(lambda: list(tftool.temp.glob("*/work/*/up")))
    process.kill()
    finish(process)
    wait_until(lambda: not tftool.processes())


@pytest.mark.slow
def test_loader_variables_pass_a_bash_that_drops_them(tftool, wheel, tmp_path):
    bash = shutil.which("bash")
    stripping = f'#!{bash}\nunset DYLD_LIBRARY_PATH\nexec {bash} "$@"\n'
    write_files(tmp_path, {"bin/bash": stripping})
    (tmp_path / "bin/bash").chmod(0o755)
    source = """
        @test "py" { py -c 'import os; assert os.environ["DYLD_LIBRARY_PATH"] == "/a $b"'; }
        @test "python" { python -c 'import os; os.environ["DYLD_LIBRARY_PATH"]'; }
        @test "socket" { py -c 'import multiprocessing.connection as c; c.Listener().close()'; }
    """
    deep = tmp_path / ("deep" * 25)
    deep.mkdir()
    path = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    env = {"PATH": path, "DYLD_LIBRARY_PATH": "/a $b", "TMPDIR": deep}
    # macOS has bash 3.2. A newer one can only be asked to behave like it.
    run = tftool.bats(wheel, source, "--env", "BASH_COMPAT=32", env=env, program=WITHOUT_LINUX)
    assert run.verdicts == {"py": "pass", "python": "pass", "socket": "pass"}


@pytest.mark.slow
def test_the_checks_for_any_wheel_need_no_bash(tftool, tmp_path):
    files = {"demo/__init__.py": "def main(): raise KeyError", "demo/broken.py": "undefined"}
    wheel = make_wheel(tmp_path, files, entry_points="[console_scripts]\ndemo = demo:main")
    run = tftool.smoke(wheel, "--filter", "modules|scripts", env={"PATH": tmp_path / "nothing"})
    assert {id for id, _ in run.failed} == {"smoke.import", "smoke.script"}
