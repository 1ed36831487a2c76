import subprocess
import sys

import pytest

from support.releases import make_release


@pytest.fixture(scope="session")
def confinement(tmp_path_factory):
    code = "from tftool.smoke.guest.confinement import answer; print(answer(''), end='')"
    folder = tmp_path_factory.mktemp("confined")
    if obstacle := subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True):
        pytest.skip(obstacle)


@pytest.fixture
def replay(tftool, offline, tmp_path):
    """Replay calls on two versions of `demo`. `tests` are the lines of one test of both."""

    def run(old, new, tests=None, *arguments, version="1.0.1", files=None, **options):
        body = "".join(f"    {line}\n" for line in tests or ())
        shared = {"test_a.py": f"import demo, pytest\ndef test_a():\n{body}"} if tests else {}
        before = make_release(tmp_path / "old", old, shared)
        after = make_release(tmp_path / "new", new, shared | (files or {}), version=version)
        flags = ("--previous", before, *offline, "--format", "json", *arguments)
        return tftool("replay", after, *flags, **options)

    return run
