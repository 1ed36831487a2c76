"""What a bats test can reach: the previous release, a chosen folder, and the user's index."""

import shutil
import subprocess
import sys

import pytest

from support.index import serve_index
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

BOTH = """
@test "both" {
  [ "$TFTOOL_PREVIOUS_VERSION" = 0.9 ]
  [ "$(py --previous -c 'import demo; print(demo.AGE)')" = old ]
  [ "$(py -c 'import demo; print(demo.AGE)')" = new ]
}
"""


def test_py_runs_a_snippet_in_the_previous_release(tftool, tmp_path):
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": "AGE = 'old'"}, version="0.9")
    new = make_wheel(tmp_path / "new", {"demo/__init__.py": "AGE = 'new'"})
    write_files(tmp_path, {"suite/a.bats": BOTH})
    run = tftool.gate(new, "--previous", old, "--suite", "suite", "--only", "smoke")
    assert not run.failed
    assert run.verdicts == {"both": "pass"}


def test_py_previous_says_that_it_needs_a_previous_release(tftool, wheel):
    run = tftool.bats(wheel, '@test "old" {\n  py --previous -c pass\n}\n')
    assert "--previous" in run.failed["smoke.test", "old"]["detail"]


def test_a_file_that_makes_its_own_venv_runs_unchanged(tftool, no_index_settings, tmp_path):
    source = """
        setup_file() {
          cd build
          python3 -m venv "$BATS_FILE_TMPDIR/venv"
        }
        @test "installs" {
          [ -e marker ]
          source "$BATS_FILE_TMPDIR/venv/bin/activate"
          python3 -m pip install "$TF_WHEEL"
          python3 -c 'import demo, helper'
        }
    """
    write_files(tmp_path, {"work/build/marker": "", "a.bats": source})
    wheel = make_wheel(tmp_path / "dist", metadata=["Requires-Dist: helper"])
    with serve_index(make_wheel(tmp_path / "index", name="helper").parent) as (url, _):
        flags = ["--cwd", "work", "--network", "--index-url", url, "--format", "json"]
        run = tftool("smoke", wheel, "--suite", "a.bats", *flags)
    assert not run.failed
    assert run.verdicts == {"installs": "pass"}


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="it builds ELF")
@pytest.mark.parametrize(("mode", "status"), [("RTLD_GLOBAL", "warn"), ("RTLD_LOCAL", "pass")])
def test_global_symbols_warn(tftool, tmp_path, mode, status):
    write_files(tmp_path, {"a.c": "int demo_answer(void) { return 42; }"})
    subprocess.run(["cc", "-shared", "-fPIC", "a.c", "-o", "liba.so"], cwd=tmp_path, check=True)
    files = {
        "demo/__init__.py": f"import ctypes\nctypes.CDLL(__path__[0] + '/liba.so', ctypes.{mode})",
        "demo/liba.so": (tmp_path / "liba.so").read_bytes(),
    }
    run = tftool.smoke(make_wheel(tmp_path / "dist", files), "--tags", "symbols", "--no-audit")
    assert run.result("smoke.global-symbols", "demo")["status"] == status
