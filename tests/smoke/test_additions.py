import pytest

from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("code", "added", "expected"),
    [
        ("import helper", ["runner"], [("smoke.undeclared", "demo")]),
        ("import helper", ["runner", "helper"], []),
        ("import runner, helper", ["runner"], []),
        ("try: import helper\nexcept ImportError: pass", ["runner"], []),
    ],
)
def test_what_with_brings_along_hides_no_dependency(tftool, tmp_path, code, added, expected):
    make_wheel(tmp_path / "links", name="helper")
    make_wheel(tmp_path / "links", name="runner", metadata=["Requires-Dist: helper"])
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": code})
    flags = [f"--with={name}" for name in added]
    assert list(tftool.smoke(wheel, "--find-links=links", *flags).failed) == expected


def test_needing_pythonpath_warns(tftool, tmp_path):
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": "import helper"})
    write_files(tmp_path, {"lib/helper.py": ""})
    run = tftool.smoke(wheel, "--no-audit", "--env", f"PYTHONPATH={tmp_path}/lib")
    assert list(run.having("warn")) == [("smoke.undeclared", "demo")]
