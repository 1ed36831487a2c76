import json
import platform
import shutil
import subprocess
import sys

import pytest

from support.binaries import elf, macho, pe, universal
from support.wheels import make_wheel

LINUX = "cp311-cp311-manylinux_2_17_x86_64"
EXTENSION = "demo/a.cpython-311-x86_64-linux-gnu.so"
MAC_EXTENSION, WINDOWS_EXTENSION = "demo/a.cpython-311-darwin.so", "demo/a.cp311-win_amd64.pyd"


@pytest.fixture
def native(audit):
    return lambda files, tag=LINUX, **more: audit({"demo/__init__.py": ""} | files, tag=tag, **more)


@pytest.mark.parametrize(
    ("versions", "platform", "fails", "words"),
    [
        (
            {"libc.so.6": ["GLIBC_2.2.5", "GLIBC_2.17"]},
            "manylinux2014",
            False,
            "fits manylinux_2_17",
        ),
        ({"libc.so.6": ["GLIBC_2.34"]}, "manylinux_2_17", True, "fits manylinux_2_34_x86_64"),
        ({"libc.so.6": ["GLIBC_2.29"]}, "manylinux_2_30", False, "fits manylinux_2_31"),
        ({"libc.so.6": ["GLIBC_2.14"]}, "manylinux_2_28_x86_64.manylinux1", True, "manylinux1"),
        ({"libstdc++.so.6": ["GLIBCXX_3.4.21"]}, "manylinux_2_17", True, "GLIBCXX_3.4.21"),
        ({"libc.so.6": ["GLIBC_2.5"]}, "musllinux_1_2", True, "needs glibc"),
        ({"libc.musl-x86_64.so.1": []}, "musllinux_1_2", False, "fits musllinux"),
    ],
)
def test_linux_tags(native, audit, versions, platform, fails, words):
    found = native({"demo/a.abi3.so": elf(versions=versions)}, f"cp311-cp311-{platform}_x86_64")
    assert found == (["fail linux-tag demo/a.abi3.so"] if fails else [])
    assert words in audit.text


def test_a_binary_is_found_by_its_magic_however_large(native):
    program = elf(versions={"libc.so.6": ["GLIBC_2.34"]}, padding=5 * 2**20)
    assert native({"demo/bin/tool": program}) == ["fail linux-tag demo/bin/tool"]


LIBRARY = {"demo.libs/libx.so": elf(soname="libx.so")}
CHAIN = {"demo.libs/libx.so": elf(needed=["liby.so"]), "demo.libs/liby.so": elf()}
NEEDS_X = elf(needed=["libx.so"])


@pytest.mark.parametrize(
    ("files", "requires", "findings"),
    [
        ({EXTENSION: elf(needed=["libm.so.6", "ld-linux-x86-64.so.2"])}, "a", []),
        ({EXTENSION: NEEDS_X, "demo/b.py": "'Wraps libx.so'"}, "a", ["fail libraries libx.so"]),
        ({EXTENSION: NEEDS_X}, "numpy", ["fail libraries libx.so"]),
        ({EXTENSION: elf(needed=["libx.so"], runpath="$ORIGIN/../demo.libs"), **LIBRARY}, "a", []),
        (
            {EXTENSION: elf(needed=["libx.so"], rpath="/build"), **LIBRARY},
            "a",
            ["fail libraries libx.so"],
        ),
        ({EXTENSION: elf(needed=["libx.so"], rpath="$ORIGIN/../demo.libs"), **CHAIN}, "a", []),
        (
            {EXTENSION: elf(needed=["libx.so"], runpath="$ORIGIN/../demo.libs"), **CHAIN},
            "a",
            ["fail libraries liby.so"],
        ),
        (
            {EXTENSION: NEEDS_X, **LIBRARY, "demo/b.py": "CDLL('libx.so')"},
            "a",
            ["warn libraries libx.so"],
        ),
        ({EXTENSION: elf(needed=["libcuda.so.1"])}, "a", ["warn libraries libcuda.so.1"]),
        (
            {EXTENSION: elf(needed=["libengine.so", "libc10.so"]), "demo/b.py": "import engine"},
            "engine",
            ["warn libraries libc10.so", "warn libraries libengine.so"],
        ),
        (
            {EXTENSION: elf(needed=["libx.so"], rpath="$ORIGIN/../vendor/lib")},
            "vendor-runtime",
            ["warn libraries libx.so"],
        ),
        ({EXTENSION: elf(), "demo/libplugin.so": NEEDS_X}, "a", ["warn libraries libx.so"]),
    ],
)
def test_libraries(native, files, requires, findings):
    assert native(files, metadata=[f"Requires-Dist: {requires}"]) == findings


@pytest.mark.parametrize(
    ("name", "content", "tag", "rule"),
    [
        (EXTENSION, elf(machine="aarch64"), LINUX, "architecture"),
        (EXTENSION, macho("x86_64"), LINUX, "architecture"),
        (EXTENSION, elf(executable_stack=True), LINUX, "executable-stack"),
        (EXTENSION, elf()[:-9], LINUX, "binary"),
        (EXTENSION, b"version 1 of a pointer", LINUX, "binary"),
        (EXTENSION, elf(), "cp312-cp312-manylinux2014_x86_64", "extension-suffix"),
        (EXTENSION, elf(), "cp311-abi3-manylinux2014_x86_64", "extension-suffix"),
        (EXTENSION, elf(), "py3-none-manylinux2014_x86_64", "extension-suffix"),
        (EXTENSION, elf(), "py3-none-any", "pure-tag"),
        ("demo/a.so", elf(exports="PyInit_a"), "py3-none-any", "pure-tag"),
        (
            "demo/a.abi3.so",
            elf(imports=["PyList_New", "malloc"]),
            "cp38-abi3-manylinux1_x86_64",
            None,
        ),
        ("demo/a.abi3.so", elf(imports=["_PyLong_New"]), "cp38-abi3-manylinux1_x86_64", "abi3"),
        ("demo/a.abi3.so", elf(imports=["PyType_GetName"]), "cp38-abi3-manylinux1_x86_64", "abi3"),
        ("demo/a.abi3.so", elf(imports=["PyType_GetName"]), "cp311-abi3-manylinux1_x86_64", None),
        (
            "demo/a.abi3.so",
            macho("arm64", imports=["_PyLong_New"]),
            "cp38-abi3-macosx_11_0_arm64",
            "abi3",
        ),
        ("demo/a.pyd", pe(), "cp38-abi3-win_amd64", None),
        ("demo/a.pyd", pe(dll="python38.dll"), "cp38-abi3-win_amd64", "abi3"),
        ("demo/a.pyd", pe(symbol="_PyLong_New"), "cp38-abi3-win_amd64", "abi3"),
        (MAC_EXTENSION, macho("arm64"), "cp311-cp311-macosx_10_9_arm64", None),
        (MAC_EXTENSION, macho("x86_64", "arm64"), "cp311-cp311-macosx_11_0_universal2", None),
        (MAC_EXTENSION, macho("arm64"), "cp311-cp311-macosx_11_0_universal2", "architecture"),
        (
            MAC_EXTENSION,
            macho("arm64", minimum=(14, 0)),
            "cp311-cp311-macosx_11_0_arm64",
            "macos-version",
        ),
        (WINDOWS_EXTENSION, pe(), "cp311-cp311-win_amd64", None),
        (WINDOWS_EXTENSION, pe("arm64"), "cp311-cp311-win_amd64", "architecture"),
    ],
    ids=lambda value: "binary" if isinstance(value, bytes) else None,
)
def test_one_binary_against_the_tag(native, name, content, tag, rule):
    assert native({name: content}, tag) == ([f"fail {rule} {name}"] if rule else [])


@pytest.mark.parametrize(("intel", "arm"), [((14, 0), (11, 3)), ((11, 3), (14, 0))])
def test_one_slices_warning_hides_no_failure_of_the_other(native, intel, arm):
    both = universal(macho("x86_64", minimum=intel), macho("arm64", minimum=arm))
    found = native({MAC_EXTENSION: both}, "cp311-cp311-macosx_11_0_universal2")
    assert found == [f"fail macos-version {MAC_EXTENSION}"]


def test_a_macos_that_no_current_python_supports_only_warns(native):
    files = {MAC_EXTENSION: macho("x86_64", minimum=(10, 12))}
    assert native(files, "cp311-cp311-macosx_10_9_x86_64") == [
        f"warn macos-version {MAC_EXTENSION}"
    ]


def test_optional_binaries_do_not_fail(native):
    assert native({EXTENSION: elf(), "demo/a.py": ""}, "py3-none-any") == [
        f"warn pure-tag {EXTENSION}"
    ]
    assert native({"demo/attach.so": elf(), "demo/attach.dll": pe()}, "py3-none-any") == []
    assert (
        native(
            {
                EXTENSION: elf(),
                "demo/helper.dll": pe(),
                "demo/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34",
            }
        )
        == []
    )


@pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs a Linux compiler"
)
def test_a_compiled_library_gets_the_tag_that_auditwheel_gives(audit, tmp_path):
    source = "#include <sys/random.h>\nint PyInit_a(char *b) { return getrandom(b, 1, 0); }"
    compile_ = ["cc", "-shared", "-fPIC", "-Wl,-z,execstack", "-xc", "-", "-o", tmp_path / "a.so"]
    subprocess.run(compile_, input=source, text=True, check=True)
    files = {"demo/a.so": (tmp_path / "a.so").read_bytes()}
    wheel = make_wheel(tmp_path, files, tag=f"cp311-cp311-manylinux2014_{platform.machine()}")
    assert audit.findings(wheel) == ["fail executable-stack demo/a.so", "fail linux-tag demo/a.so"]
    shown = subprocess.check_output([sys.executable, "-m", "auditwheel", "show", "--json", wheel])
    assert f"fits {json.loads(shown)['overall_tag']}." in audit.text
