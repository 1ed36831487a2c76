"""What one wheel of a release lacks, and its siblings have."""

import pytest

from support.binaries import elf
from support.wheels import make_wheel
from tftool.config import Config
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels

LINUX, MUSL = "cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-musllinux_1_2_x86_64"
MAC, WINDOWS = "cp311-cp311-macosx_11_0_arm64", "cp311-cp311-win_amd64"
A, B = "demo/a.abi3.so", "demo/b.abi3.so"


@pytest.mark.parametrize(
    ("code", "other", "expected"),
    [
        ("from .core import run", MAC, ["fail"]),
        ("from . import a", MAC, ["fail"]),
        ("import sys\nif sys.platform == 'linux':\n from . import core", MAC, []),
        ("try:\n from . import a\nexcept ImportError:\n a = None", MAC, []),
        ("try:\n import demo.a\nexcept ImportError:\n pass", MUSL, ["fail"]),
    ],
)
def test_a_module_that_only_a_sibling_has(tmp_path, code, other, expected):
    files = {"demo/__init__.py": code, "demo/core.py": "from .a import run"}
    whole = make_wheel(tmp_path, files | {A: elf()}, tag=LINUX)
    lacking = make_wheel(tmp_path, files | {B: elf()}, tag=other)
    results = audit_wheels([open_wheel(whole), open_wheel(lacking)], Config(), ()).results
    found = [r for r in results if r.id == "audit.siblings" and r.subject == "demo.a"]
    assert [each.status.value for each in found] == expected
    assert all(f"not in {lacking.name}," in each.message for each in found)


@pytest.mark.parametrize(
    ("code", "other", "status"),
    [
        ("from .a import run", MAC, "fail"),
        ("from .a import run", WINDOWS, "warn"),
        ("", MAC, "warn"),
    ],
)
def test_a_module_that_two_other_systems_have(tmp_path, code, other, status):
    files = {"demo/__init__.py": "", "demo/core.py": code, B: elf()}
    tags = [tag for tag in (LINUX, MAC, WINDOWS) if tag != other]
    paths = [make_wheel(tmp_path, files | {A: elf()}, tag=tag) for tag in tags]
    paths.append(make_wheel(tmp_path, files, tag=other))
    results = audit_wheels(list(map(open_wheel, paths)), Config(), ()).results
    found = [(r.subject, r.status.value) for r in results if r.id == "audit.siblings"]
    assert found == [("demo.a", status)]


@pytest.mark.parametrize(("more", "status"), [([], "fail"), (["py3-none-any"], "pass")])
def test_a_wheel_without_any_of_its_siblings_extensions(tmp_path, more, status):
    paths = [make_wheel(tmp_path, {"demo/__init__.py": "", A: elf()}, tag=LINUX)]
    paths += [make_wheel(tmp_path, {"demo/__init__.py": ""}, tag=tag) for tag in [WINDOWS, *more]]
    results = audit_wheels(list(map(open_wheel, paths)), Config(), ()).results
    assert [r.status.value for r in results if r.id == "audit.siblings"] == [status]
