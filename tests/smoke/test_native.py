"""Loading bundled libraries, and importing on another processor."""

import platform
import shutil
import sys

import pytest

from support.wheels import make_wheel
from support.zig import compile_library

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
    ),
]
needs_qemu = pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="needs qemu-user")

TAG = "py3-none-manylinux_2_17_x86_64"
LOAD = "import ctypes\nctypes.CDLL(__path__[0] + '/libfast.so').run()"


@pytest.fixture
def library(tmp_path):
    return lambda source: compile_library(
        tmp_path / "zig/a.so", source, "x86_64-linux-gnu"
    ).read_bytes()


def statuses(run, check):
    return {r["subject"]: r["status"] for r in run.results if r["id"] == check}


def test_each_library_is_loaded_with_its_symbols_bound(tftool, tmp_path, library):
    lacking = library("int gone(void); int run(void) { return gone(); }")
    files = {
        "demo/__init__.py": "OPS = 'libops.so', 'libguest.so'",
        "demo/libops.so": lacking,
        "demo/libspare.so": lacking,
        "demo/tests/libfake.so": lacking,
        "demo/tests/test_a.py": "import pytest\ndef test_a(): ...",
        "demo/libhost.so": library("int host(void) { return 1; }"),
        "demo/libguest.so": library("int host(void); int run(void) { return host(); }"),
        "demo/libcrash.so": library(
            "__attribute__((constructor)) void a(void) { __builtin_trap(); }"
        ),
    }
    run = tftool.smoke(make_wheel(tmp_path, files, tag=TAG), "--tags", "libraries", "--no-audit")
    found = [
        (r["subject"], r["status"], r["message"])
        for r in run.results
        if r["id"] == "smoke.libraries"
    ]
    assert sorted(found) == [
        ("demo", "pass", "1 of 5 files load."),
        (
            "demo",
            "skip",
            "These need something else to be loaded or installed first: demo/libguest.so.",
        ),
        ("demo/libcrash.so", "warn", "Loading it crashes Python."),
        ("demo/libops.so", "fail", "It does not load: undefined symbol: gone"),
        ("demo/libspare.so", "warn", "It does not load: undefined symbol: gone"),
    ]


@needs_qemu
def test_an_illegal_instruction_names_its_library(tftool, tmp_path, library):
    fast = library('void run(void) { __asm__("vpaddd %ymm0, %ymm0, %ymm0"); }')
    wheel = make_wheel(tmp_path, {"demo/__init__.py": LOAD, "demo/libfast.so": fast}, tag=TAG)
    old = tftool.smoke(wheel, "--cpu", "x86-64-v2", "--tags", "core", "--no-audit")
    [(key, result)] = old.failed.items()
    assert key == ("smoke.cpu", "demo/libfast.so")
    assert "illegal instruction" in result["message"]
    assert "--cpu x86-64-v2" in result["command"]
    new = tftool.smoke(wheel, "--cpu", "Haswell", "--tags", "core", "--no-audit")
    assert (new.code, statuses(new, "smoke.cpu")) == (0, {"Haswell": "pass"})


@needs_qemu
@pytest.mark.parametrize("cpu", ["Pentium9", "x86-64-v4"])
def test_a_processor_that_qemu_cannot_be_is_refused(tftool, wheel, cpu):
    run = tftool("smoke", wheel, "--cpu", cpu)
    assert run.code == 2
    assert f"--cpu {cpu}" in run.stderr


def test_without_qemu_the_package_to_install_is_named(tftool, wheel, tmp_path):
    run = tftool("smoke", wheel, "--cpu", "Haswell", env={"PATH": str(tmp_path)})
    assert run.code == 3
    assert "qemu-user" in run.stderr


def test_avx512_code_warns_only_where_it_is_new(tftool, tmp_path, library):
    wide = library('void run(void) { __asm__(".rept 9; vmovups (%rdi), %zmm0; .endr"); }')
    plain = library("void run(void) {}")

    def release(version, files):
        return make_wheel(
            tmp_path / version, {"demo/__init__.py": ""} | files, version=version, tag=TAG
        )

    old = release("1.0", {"demo/libblas-0a.so.1": wide, "demo/libfast.so": plain})
    new = release("1.1", {"demo/libblas-1b.so.2": wide, "demo/libfast.so": wide})
    run = tftool.gate(new, "--previous", old, "--only", "smoke", "--tags", "cpu")
    assert statuses(run, "smoke.cpu") == {"demo/libfast.so": "warn"}
