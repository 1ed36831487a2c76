"""Whether a wheel's native code will load on each system."""

import pytest

from support.binaries import elf, macho, pe, universal
from support.wheels import make_wheel
from tftool.diagrams.sources.libs import library_graph
from tftool.wheels.archive.wheel import open_wheel

LINUX, MUSL = "cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-musllinux_1_2_x86_64"
MAC, WINDOWS = "cp311-cp311-macosx_11_0_arm64", "cp311-cp311-win_amd64"
UNIVERSAL = "cp311-cp311-macosx_11_0_universal2"
A, B, PYD = "demo/a.abi3.so", "demo/b.abi3.so", "demo/a.pyd"


@pytest.fixture
def native(audit):
    def run(files, tag, *requires):
        metadata = [f"Requires-Dist: {each}" for each in requires]
        metadata += ["Provides-Extra: docs", "Provides-Extra: fast"]
        return audit({"demo/__init__.py": ""} | files, tag=tag, metadata=metadata)

    return run


def arm(*needed, **more):
    return macho("arm64", needed=needed, **more)


def dll(*needed):
    return pe(needed=needed)


X, FAILS, WARNS = (
    "demo/lib/libx.dylib",
    ["fail libraries libx.dylib"],
    ["warn libraries libx.dylib"],
)
RPATH_X, BREW_X, LIB = "@rpath/libx.dylib", "/opt/homebrew/lib/libx.dylib", ["@loader_path/lib"]


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        ({A: arm("/usr/lib/libSystem.B.dylib", "/System/Library/Frameworks/A.framework/A")}, []),
        ({A: arm("@loader_path/lib/libx.dylib"), X: arm()}, []),
        ({A: arm(RPATH_X, rpath=["/build", *LIB]), X: arm()}, []),
        ({A: arm(RPATH_X, rpath=["/build"]), X: arm()}, FAILS),
        ({A: arm(RPATH_X, rpath=["/usr/lib"])}, FAILS),
        ({A: arm(BREW_X)}, FAILS),
        ({A: arm("libx.dylib", rpath=LIB), X: arm(name="libx.dylib")}, FAILS),
        ({A: arm("lib/libx.dylib", rpath=["@loader_path"]), X: arm()}, FAILS),
        ({A: arm("libx.dylib"), X: arm(name="libx.dylib"), "demo/c.py": "CDLL('libx')"}, WARNS),
        ({A: arm("libx.dylib"), X: arm(name=RPATH_X), "demo/c.py": "CDLL('libx')"}, FAILS),
        ({A: arm(rpath=LIB * 2)}, [f"fail load-commands {A}"]),
        ({A: arm(rpath=LIB * 2, sdk=0)}, [f"fail load-commands {A}"]),
        ({A: arm(rpath=LIB * 2, sdk=14)}, [f"warn load-commands {A}"]),
        ({A: arm(rpath=["@loader_path", "@loader_path/"])}, []),
        ({A: arm(*["/usr/lib/libz.1.dylib"] * 2)}, [f"fail load-commands {A}"]),
        ({A: arm(RPATH_X, rpath=LIB), X: arm(rpath=LIB * 2)}, [f"fail load-commands {X}"]),
        ({A: arm(), X: arm(rpath=LIB * 2)}, [f"warn load-commands {X}"]),
        ({"demo/a": arm(rpath=LIB * 2, program=True)}, ["warn load-commands demo/a"]),
        ({"demo/a": arm(rpath=LIB * 2, program=True, sdk=26)}, ["fail load-commands demo/a"]),
        ({A: arm(BREW_X), X: arm(name=RPATH_X)}, FAILS),
        ({A: arm(BREW_X), B: arm(RPATH_X), "demo/c.abi3.so": arm("/build/libx.dylib")}, FAILS),
        (
            {A: arm("@rpath/liby.dylib", rpath=LIB), "demo/lib/liby.dylib": arm(RPATH_X), X: arm()},
            [],
        ),
        ({A: arm(RPATH_X, rpath=LIB), B: arm(RPATH_X), X: arm(name=RPATH_X)}, []),
        ({A: arm(RPATH_X), X: arm(name=RPATH_X), "demo/c.py": "CDLL('libx.dylib')"}, WARNS),
        ({A: arm("@executable_path/lib/libx.dylib"), X: arm()}, FAILS),
        ({"demo/tool": arm("@executable_path/lib/libx.dylib", program=True), X: arm()}, []),
        ({A: arm(), "demo/plugin.dylib": arm(BREW_X)}, WARNS),
        ({A: arm(), "demo/ops.dylib": arm(BREW_X), "demo/c.py": "CDLL('ops.dylib')"}, FAILS),
        ({A: arm("/opt/homebrew/opt/libomp/lib/libomp.dylib")}, ["warn libraries libomp.dylib"]),
        ({A: arm("@rpath/libc++.1.dylib")}, ["warn libraries libc++.1.dylib"]),
        ({A: arm("@rpath/libc++.1.dylib", rpath=["/usr/lib"])}, []),
        ({A: arm(RPATH_X, rpath=LIB), X: macho("x86_64")}, [f"fail architecture {X}"]),
        ({A: arm(), X: macho("x86_64"), "demo/c.py": "CDLL(x)"}, [f"fail architecture {X}"]),
        ({A: arm(), X: macho("x86_64")}, [f"warn architecture {X}"]),
        ({A: arm(), "demo/x86_64/libx.dylib": macho("x86_64"), "demo/c.py": "CDLL(x)"}, []),
        ({A: arm(name="one").replace(b"one", b"two")}, [f"fail signature {A}"]),
    ],
)
def test_macos(native, files, findings):
    assert native(files, MAC) == findings


@pytest.mark.parametrize("position", [2**20 - 1, 2**20, 2**21 + 5])
def test_every_page_of_a_large_library_is_held_to_its_signature(native, position):
    content = bytearray(arm(padding=2**21 + 4000))
    assert native({A: bytes(content)}, MAC) == []
    content[position] = 1
    assert native({A: bytes(content)}, MAC) == [f"fail signature {A}"]


def test_each_slice_of_a_universal_wheel_is_loaded(native):
    files = {A: macho("x86_64", "arm64", needed=[RPATH_X], rpath=LIB), X: arm()}
    assert native(files, UNIVERSAL) == [f"fail architecture {X}"]
    assert native({A: macho("x86_64", "arm64", needed=[BREW_X])}, UNIVERSAL) == FAILS


TAKES_F = macho("x86_64", needed=[RPATH_X], rpath=LIB, from_last_library=["f"])
LOST_F, BOTH = universal(TAKES_F, arm(imports=["f"])), macho("x86_64", "arm64")
LOADS_X = {"demo/c.py": "CDLL('libx.dylib', RTLD_GLOBAL)"}


@pytest.mark.parametrize(
    ("files", "statuses"),
    [
        ({A: LOST_F, X: macho("x86_64")}, ["fail"]),
        ({A: LOST_F, X: BOTH}, ["fail"]),
        ({A: LOST_F, X: BOTH, **LOADS_X}, ["warn"]),
        ({A: LOST_F, X: macho("x86_64"), **LOADS_X}, ["fail"]),
        ({A: universal(TAKES_F, arm(RPATH_X, rpath=LIB, imports=["f"])), X: BOTH}, ["fail"]),
        ({A: universal(macho("x86_64", defines=["f"]), arm(imports=["f"]))}, ["fail"]),
        (
            {A: universal(macho("x86_64", defines=["f"]), arm(imports=["f"], flat_namespace=True))},
            [],
        ),
        ({A: universal(TAKES_F, arm(defines=["f"])), X: BOTH}, []),
        ({A: universal(macho("x86_64"), arm(imports=["PyList_New"]))}, []),
    ],
)
def test_a_slice_that_lost_a_library(native, files, statuses):
    found = [each for each in native(files, UNIVERSAL) if "slice-symbols" in each]
    assert found == [f"{status} slice-symbols {A}" for status in statuses]


def test_a_slice_that_the_tag_does_not_promise_may_lack_symbols(native):
    assert native({A: LOST_F, X: BOTH}, "cp311-cp311-macosx_11_0_x86_64") == []


V3, NEEDS_Y = elf(isa_level=3), elf(needed=["liby.so"], rpath="$ORIGIN")
TRIES_A = "try:\n from . import a\nexcept ImportError:\n pass\n"


@pytest.mark.parametrize(
    ("files", "code", "statuses"),
    [
        ({A: V3}, "", ["fail"]),
        ({A: elf(isa_level=2)}, "from . import a", ["warn"]),
        ({A: V3}, TRIES_A, ["warn"]),
        ({A: V3}, f"{TRIES_A}from .a import run", ["fail"]),
        ({A: V3, B: elf()}, "import_module(best_for_this_processor())", ["warn"]),
        ({A: V3, B: elf()}, "from . import a, b", ["fail"]),
        ({A: NEEDS_Y, "demo/liby.so": V3}, "", ["fail"]),
        ({"demo/liby.so": V3}, "CDLL(path)", ["fail"]),
        ({"demo/liby_avx2.so": V3, "demo/liby.so": elf()}, "CDLL(path)", ["warn"]),
        ({A: NEEDS_Y, "demo/liby.so": elf(), "demo/glibc-hwcaps/x86-64-v3/liby.so": V3}, "", []),
        ({"demo/glibc-hwcaps/x86-64-v2/liby.so": V3}, "", ["fail"]),
    ],
)
def test_a_mark_for_newer_processors(native, files, code, statuses):
    found = native(files | {"demo/__init__.py": code}, LINUX)
    assert [each.split()[:2] for each in found] == [[status, "isa-level"] for status in statuses]


@pytest.mark.parametrize(
    ("tag", "found", "missing"),
    [
        ("cp313-cp313", ["python313", "python3"], ["python313t", "python3t", "python312"]),
        ("cp313-cp313t", ["python313t", "python3t"], ["python313", "python3", "python314t"]),
        ("cp313-abi3", ["python3"], ["python3t"]),
        ("cp315-abi3", ["python3", "python3t"], []),
        ("cp315-abi3.abi3t", ["python3t"], ["python3"]),
        ("py3-none", ["python3", "python313", "python313t"], ["python27"]),
    ],
)
def test_the_dll_of_the_tagged_python(native, tag, found, missing):
    files = {PYD: pe(dll="kernel32.dll", needed=[f"{name}.dll" for name in found + missing])}
    assert native(files, f"{tag}-win_amd64") == sorted(f"fail libraries {n}.dll" for n in missing)


@pytest.mark.parametrize(
    ("more_code", "tag", "is_found"),
    [
        ("", WINDOWS, False),
        ("", "cp37-abi3-win_amd64", False),
        ("", "cp37-cp37m-win_amd64", True),
        ("os.add_dll_directory(libs)", WINDOWS, True),
        ("for each in dlls: ctypes.WinDLL(each)", WINDOWS, True),
        ("ctypes.WinDLL('kernel32')", WINDOWS, False),
    ],
)
def test_path_is_not_searched_for_an_extensions_dlls(native, more_code, tag, is_found):
    code = f"os.environ['PATH'] += libs\n{more_code}"
    files = {"demo/__init__.py": code, PYD: dll("x.dll"), "demo/bin/x.dll": dll()}
    assert native(files, tag) == ([] if is_found else ["fail libraries x.dll"])


ADDS_FOLDER = {"demo/__init__.py": "import os\nos.add_dll_directory(libs)"}


def patch(folder):
    return {"demo/__init__.py": f"def _delvewheel_patch(): os.add_dll_directory({folder!r})"}


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        (
            {PYD: dll("KERNEL32.dll", "VCRUNTIME140_1.dll", "api-ms-win-crt-l1.dll", "d3d11.dll")},
            [],
        ),
        ({PYD: dll("X.DLL"), "demo/x.dll": dll("y.dll"), "demo/Y.dll": dll()}, []),
        ({PYD: dll("x.dll"), "demo/b.pyd": dll("X.DLL")}, ["fail libraries x.dll"]),
        ({PYD: dll("x.dll"), "demo.libs/x.dll": dll()}, ["fail libraries x.dll"]),
        ({PYD: dll("x.dll"), "demo.libs/x.dll": dll(), **ADDS_FOLDER}, []),
        ({PYD: dll("x.dll"), "demo.libs/x.dll": dll(), **patch("demo.libs")}, []),
        (
            {PYD: dll("x.dll"), "demo.libs/x.dll": dll(), **patch("b.libs")},
            ["fail libraries x.dll"],
        ),
        ({PYD: dll("x.dll"), "demo/x.dll": dll("y.dll")}, ["fail libraries y.dll"]),
        ({PYD: dll("x.dll"), "demo/x.dll": pe("win32")}, ["fail architecture demo/x.dll"]),
        ({PYD: dll("libstdc++-6.dll")}, ["fail libraries libstdc++-6.dll"]),
        ({PYD: dll("libstdc++-6.dll"), "demo/libstdc++-6.dll": dll()}, []),
        ({PYD: dll("MSVCP140D.dll")}, ["fail libraries msvcp140d.dll"]),
        ({PYD: dll("ucrtbased.dll")}, ["fail libraries ucrtbased.dll"]),
        ({PYD: dll("MSVCP140.dll")}, ["warn libraries msvcp140.dll"]),
        ({PYD: dll("nvcuda.dll")}, ["warn libraries nvcuda.dll"]),
        ({PYD: dll("python311.dll")}, []),
        ({PYD: dll("python312.dll")}, ["fail libraries python312.dll"]),
        (
            {PYD: dll("MSVCP140.dll"), "demo/msvcp140.dll": dll()},
            ["warn shared-runtime msvcp140.dll"],
        ),
        ({PYD: dll("msvcp140-0a1b.dll"), "demo/msvcp140-0a1b.dll": dll()}, []),
    ],
)
def test_windows(native, files, findings):
    assert native(files, WINDOWS) == findings


@pytest.mark.parametrize(
    ("needed", "toolset", "status"),
    [(["msvcp140.dll"], 28, "fail"), (["msvcp140.dll"], 40, "warn"), ([], 28, "warn")],
)
def test_an_old_cpp_runtime_under_its_own_name(native, needed, toolset, status):
    files = {PYD: dll(*needed), "demo/msvcp140.dll": pe(toolset=(14, toolset))}
    assert native(files, WINDOWS) == [f"{status} shared-runtime msvcp140.dll"]


def test_a_requirement_does_not_excuse_a_compilers_runtime(native):
    found = native({PYD: dll("torch_cpu.dll", "libgomp-1.dll")}, WINDOWS, "torch")
    assert sorted(found) == ["fail libraries libgomp-1.dll", "warn libraries torch_cpu.dll"]


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("def pool():\n try:\n  from . import b\n except ImportError: pass", "warn"),
        ("try:\n from . import b\nexcept ImportError:\n raise SystemExit", "fail"),
        ("def pool():\n from . import b", "fail"),
        ("", "fail"),
    ],
)
def test_an_extension_is_optional_if_only_functions_try_it(native, code, status):
    files = {A: elf(), B: elf(needed=["libx.so"]), "demo/c.py": code}
    assert native(files, LINUX) == [f"{status} libraries libx.so"]


def test_a_command_finds_a_library_in_the_venvs_own_folders(native):
    files = {
        "demo-1.0.data/scripts/tool": arm(RPATH_X, rpath=["@loader_path/../lib"], program=True),
        "demo-1.0.data/data/lib/libx.dylib": arm(),
        A: arm(RPATH_X, rpath=["@loader_path/../../.."]),
    }
    assert [each for each in native(files, MAC) if "libraries" in each] == []


def test_musl_hands_a_runpath_down(native):
    files = {A: elf(needed=["libx.so"], runpath="$ORIGIN/lib"), "demo/lib/liby.so": elf()}
    files["demo/lib/libx.so"] = elf(needed=["liby.so"])
    assert native(files, MUSL) == []
    assert native(files, LINUX) == ["fail libraries liby.so"]


def test_page_size(native):
    tag = "cp311-cp311-manylinux_2_17_aarch64"
    large, small = elf(machine="aarch64"), elf(machine="aarch64", page=4096)
    assert native({A: large}, tag) == native({A: elf(page=4096)}, LINUX) == []
    assert native({A: small}, tag) == [f"fail page-size {A}"]
    assert native({A: large, "demo/libplugin.so": small}, tag) == [
        "warn page-size demo/libplugin.so"
    ]


def test_a_symbol_of_glibc_in_a_musl_wheel(native):
    assert native({A: elf(imports=["malloc", "__stack_chk_fail", "fopen64"])}, MUSL) == []
    assert native({A: elf(imports=["__memcpy_chk"])}, MUSL) == [f"fail musl {A}"]
    assert native({A: elf(imports=["__memcpy_chk"])}, LINUX) == []


@pytest.mark.parametrize(
    ("suffix", "tag", "is_found"),
    [
        (".cpython-311-darwin.so", LINUX, False),
        (".cpython-311-aarch64-linux-gnu.so", LINUX, False),
        (".cpython-311-x86_64-linux-musl.so", LINUX, False),
        (".cpython-311-x86_64-linux-gnu.so", MUSL, False),
        (".cpython-311-x86_64-linux-musl.so", MUSL, True),
        (".cpython-310-x86_64-linux-gnu.so", "cp310-cp310-musllinux_1_2_x86_64", True),
        (".cpython-311-x86_64-linux-gnu.so", MAC, False),
        (".cp311-win_amd64.pyd", "cp311-cp311-win_arm64", False),
        (".cp311-win_arm64.pyd", "cp311-cp311-win_arm64", True),
        (".pypy311-pp73-x86_64-linux-gnu.so", "pp311-pypy311_pp73-manylinux_2_17_x86_64", True),
    ],
)
def test_the_platform_in_a_suffix(native, suffix, tag, is_found):
    content = pe("arm64") if "-win" in tag else arm() if "macosx" in tag else elf()
    expected = [] if is_found else [f"fail extension-suffix demo/a{suffix}"]
    assert native({f"demo/a{suffix}": content}, tag) == expected


OLD_NUMPY = "numpy.core._multiarray_umath"


@pytest.mark.parametrize(
    ("strings", "requirements", "tag", "findings"),
    [
        (OLD_NUMPY, ["numpy>=1.20"], LINUX, ["fail dependency-abi numpy"]),
        (OLD_NUMPY, ["numpy; extra == 'fast'"], LINUX, ["warn dependency-abi numpy"]),
        (OLD_NUMPY, ["numpy", "numpy<2; python_version > '3.8'"], LINUX, []),
        (OLD_NUMPY, ["numpy"], "cp38-cp38-manylinux_2_17_x86_64", []),
        (f"{OLD_NUMPY}\0numpy._core._multiarray_umath", ["numpy"], LINUX, []),
    ],
)
def test_an_extension_for_numpy_1(native, strings, requirements, tag, findings):
    assert native({A: elf(exports=strings)}, tag, *requirements) == findings


def test_a_string_is_found_across_two_blocks(native):
    start = elf(exports=OLD_NUMPY).index(OLD_NUMPY.encode())
    extension = elf(exports=OLD_NUMPY, padding=2**20 - start - 5)
    assert native({A: extension}, LINUX, "numpy") == ["fail dependency-abi numpy"]


def test_the_shared_module_of_mypyc(native):
    files = {A: elf(exports="1f2e__mypyc")}
    assert native(files, LINUX) == ["fail runtime-module 1f2e__mypyc"]
    assert native(files | {"1f2e__mypyc.abi3.so": elf(exports="1f2e__mypyc")}, LINUX) == []


def test_a_symbol_that_is_older_than_its_place_in_the_stable_abi_warns(native):
    files = {A: elf(imports=["PyObject_GetBuffer"])}
    assert native(files, "cp39-abi3-manylinux_2_17_x86_64") == [f"warn abi3 {A}"]


@pytest.mark.parametrize(
    ("files", "tag", "missing"),
    [
        ({A: arm(RPATH_X, "/usr/lib/libz.1.dylib"), X: arm()}, MAC, {"libx.dylib"}),
        ({A: arm(RPATH_X, rpath=LIB), X: arm()}, MAC, set()),
        ({PYD: dll("x.dll"), "demo.libs/x.dll": dll(), **ADDS_FOLDER}, WINDOWS, set()),
        (
            {PYD: dll("d3d11.dll", "ssleay32.dll", "X.dll"), "demo/x.dll": dll()},
            WINDOWS,
            {"ssleay32.dll"},
        ),
    ],
)
def test_the_diagram_shows_the_same_libraries_as_missing(tmp_path, files, tag, missing):
    graph = library_graph(open_wheel(make_wheel(tmp_path, files, tag=tag)))
    assert {node.label for node in graph.nodes if node.look.meaning == "missing"} == missing


@pytest.mark.parametrize(
    ("files", "findings"),
    [
        ({"demo/__init__.py": "from .a import run", B: arm()}, ["fail imports demo.a"]),
        ({"demo/c.py": "from .a import run", B: arm()}, ["warn imports demo.a"]),
        ({"demo/c.py": "from .a import run"}, ["fail imports demo.a", "warn no-binary demo"]),
        ({"demo/__init__.py": "try: from . import a\nexcept: pass"}, ["warn no-binary demo"]),
        (
            {"demo/__init__.py": "from .a import run\nsys.modules", "demo/a.pyi": ""},
            ["fail no-binary demo"],
        ),
    ],
)
def test_one_platforms_wheel_that_lost_its_extension(native, files, findings):
    assert native(files, MAC) == findings


def test_a_file_that_is_there_and_cannot_serve_is_named(native, audit):
    files = {"demo/__init__.py": "from .a import run", "demo/a.dylib": arm()}
    assert native(files, MAC) == ["fail imports demo.a"]
    assert "demo/a.dylib, which has the wrong suffix" in audit.text
    assert native({A: arm(RPATH_X, rpath=LIB), X: "libx.1.dylib"}, MAC) == FAILS
    assert f"{X} is not a library" in audit.text
