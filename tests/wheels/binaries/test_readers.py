"""The readers against pyelftools, macholib and pefile, on binaries from a real linker."""

import random
import struct
from contextlib import suppress

import pefile
import pytest
from elftools.elf.elffile import ELFFile
from macholib import mach_o
from macholib.MachO import MachO

from support.zig import compile_library
from tftool.wheels.binaries import MalformedBinaryError, elf, read_binaries
from tftool.wheels.binaries.instructions import has_avx512

pytestmark = pytest.mark.slow

FUNCTIONS = [f"function_{n}" for n in range(40)]
BASE = "".join(f"int {name}(void) {{ return 1; }}\n" for name in FUNCTIONS)
USER = """int function_0(void), PyList_New(void), maybe(void) __attribute__((weak));
int PyInit_a(void) { return function_0() + PyList_New() + maybe(); }"""


class Bytes:
    def __init__(self, data):
        self.data, self.size = bytes(data), len(data)

    def read(self, offset, size):
        return self.data[offset : offset + size]


def read(data):
    return read_binaries(bytes(data[:4]), Bytes(data), symbols=True)


def survives_damage(data):
    chance = random.Random(1)
    for _ in range(150):
        damaged = bytearray(data)
        for _ in range(4):
            damaged[chance.randrange(4, min(len(data), 1500))] = chance.choice([0, 1, 128, 255])
        with suppress(MalformedBinaryError):
            read(damaged)
    return True


@pytest.mark.parametrize(
    ("target", "architecture", "hash_style", "page"),
    [
        ("x86_64-linux-gnu", "x86_64", "gnu", 4096),
        ("x86-linux-gnu", "i686", "sysv", 4096),
        ("arm-linux-musleabihf", "armv7l", "gnu", 16384),
        ("aarch64-linux-musl", "aarch64", "sysv", 65536),
        ("powerpc64le-linux-gnu", "ppc64le", "gnu", 65536),
        ("powerpc64-linux-gnu", "ppc64", "sysv", 65536),
        ("s390x-linux-gnu", "s390x", "gnu", 4096),
    ],
)
def test_elf(tmp_path, target, architecture, hash_style, page):
    (tmp_path / "versions").write_text("BASE_1.2 { global: *; };")
    flags = [f"-Wl,--hash-style={hash_style}", f"-Wl,-z,max-page-size={page}"]
    versioned = ["-Wl,-soname,libbase.so.1", f"-Wl,--version-script={tmp_path / 'versions'}"]
    base = compile_library(tmp_path / "libbase.so", BASE, target, *flags, *versioned)
    flags += ["-Wl,-rpath,$ORIGIN/lib", "-Wl,-soname,a.so"]
    user = compile_library(tmp_path / "a.so", USER, target, base, *flags)

    [binary] = read(user.read_bytes())
    with user.open("rb") as file:
        peer = ELFFile(file)
        tags = list(peer.get_section_by_name(".dynamic").iter_tags())
        assert list(binary.needed) == [t.needed for t in tags if t["d_tag"] == "DT_NEEDED"]
        assert [binary.soname] == [t.soname for t in tags if t["d_tag"] == "DT_SONAME"]
        assert [":".join(binary.runpath)] == [t.runpath for t in tags if t["d_tag"] == "DT_RUNPATH"]
        assert binary.imports == {
            symbol.name
            for symbol in peer.get_section_by_name(".dynsym").iter_symbols()
            if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL"
        }
        assert binary.versions == {
            library.name: [each.name for each in versions]
            for library, versions in peer.get_section_by_name(".gnu.version_r").iter_versions()
        }
        segments = list(peer.iter_segments("PT_LOAD"))
        assert binary.largest_page == min(each["p_align"] for each in segments) == page
        code = [(s["p_offset"], s["p_filesz"]) for s in segments if s["p_flags"] & 1]
        assert [(r.start, len(r)) for r in elf.code_ranges(Bytes(user.read_bytes()))] == code
    assert (binary.architecture, binary.is_library) == (architecture, True)
    assert binary.imports >= {"function_0", "PyList_New"}
    assert not binary.executable_stack

    library = Bytes(base.read_bytes())
    assert elf.defined_symbols(library, [*FUNCTIONS, "function_", "other"]) == set(FUNCTIONS)
    assert elf.defined_symbols(Bytes(user.read_bytes()), ["PyInit_a", "function_0"]) == {"PyInit_a"}
    assert set() < elf.some_exported_functions(library) <= set(FUNCTIONS)
    assert survives_damage(user.read_bytes())


def compile_for_macos(folder, target):
    name = ["-Wl,-install_name,@rpath/libbase.dylib"]
    base = compile_library(folder / "libbase.dylib", BASE, target, *name)
    flags = ["-Wl,-rpath,@loader_path/lib", "-Wl,-install_name,/build/a.dylib"]
    flags += ["-Wl,-undefined,dynamic_lookup"]
    source = USER.replace("weak", "weak_import").replace("+ maybe()", "")
    return compile_library(folder / "a.dylib", source, target, base, *flags)


def macho_facts(path):
    for header in MachO(str(path), allow_unknown_load_commands=True).headers:
        paths, version = {mach_o.LC_LOAD_DYLIB: [], mach_o.LC_RPATH: [], mach_o.LC_ID_DYLIB: []}, 0
        for load, command, data in header.commands:
            if load.cmd in paths:
                paths[load.cmd].append(data.rstrip(b"\0").decode())
            elif load.cmd == mach_o.LC_BUILD_VERSION:
                version = command.minos
            elif load.cmd == mach_o.LC_VERSION_MIN_MACOSX:
                version = command.version
        processor = mach_o.CPU_TYPE_NAMES[header.header.cputype].lower()
        yield processor, *paths.values(), (version >> 16, version >> 8 & 255)


def test_mach_o(tmp_path):
    # Up to 10.13, the linker writes the older of the two commands for the version.
    intel = compile_for_macos(tmp_path / "intel", "x86_64-macos.10.12").read_bytes()
    arm = compile_for_macos(tmp_path / "arm", "aarch64-macos.12.3").read_bytes()
    for magic, entry in [(0xCAFEBABE, ">IIIII"), (0xCAFEBABF, ">IIQQI4x")]:
        index = struct.pack(entry, 0x1000007, 3, 2**14, len(intel), 14)
        index += struct.pack(entry, 0x100000C, 0, 2**17, len(arm), 14)
        universal = (struct.pack(">II", magic, 2) + index).ljust(2**14, b"\0") + intel
        universal = universal.ljust(2**17, b"\0") + arm
        (tmp_path / "universal").write_bytes(universal)
        found = read(universal)
        assert [
            (b.architecture, list(b.needed), list(b.rpath), [b.soname], b.minimum_os) for b in found
        ] == list(macho_facts(tmp_path / "universal"))
        assert [b.minimum_os for b in found] == [(10, 12), (12, 3)]
        # `function_0` is bound to the bundled library.
        assert [b.imports & {"PyList_New", "function_0"} for b in found] == [{"PyList_New"}] * 2
        assert [b.signature_fault for b in found] == ["", ""]
    assert struct.pack("<II", mach_o.LC_VERSION_MIN_MACOSX, 16) in intel

    [edited] = read(arm.replace(b"/build/a.dylib", b"/other/a.dylib"))
    assert edited.signature_fault == "it was changed after its code signature was made"
    [cut] = read(arm[: arm.index(b"\xfa\xde\x0c\xc0")])
    assert cut.signature_fault == "its code signature is damaged"
    [unsigned] = read(arm.replace(struct.pack("<II", 0x1D, 16), struct.pack("<II", 0x26, 16)))
    assert unsigned.signature_fault == "it has no code signature"
    assert survives_damage(arm)


@pytest.mark.parametrize(
    ("processor", "architecture"), [("x86", "win32"), ("x86_64", "amd64"), ("aarch64", "arm64")]
)
def test_pe(tmp_path, processor, architecture):
    target = f"{processor}-windows-gnu"
    start = "int __stdcall _DllMainCRTStartup(void *a, int b, void *c) { return 1; }\n"
    start += start.replace("_DllMain", "DllMain")
    for name, function in [("python3", "PyList_New"), ("Helper", "help")]:
        source = f"{start}__declspec(dllexport) int {function}(void) {{ return 1; }}"
        flag = f"-Wl,--out-implib,{tmp_path / name}.lib"
        compile_library(tmp_path / f"{name}.dll", source, target, flag)
    source = "int PyList_New(void), help(void);\n"
    source += "__declspec(dllexport) int PyInit_a(void) { return PyList_New() + help(); }"
    libraries = [tmp_path / "python3.lib", tmp_path / "Helper.lib"]
    data = compile_library(tmp_path / "a.dll", start + source, target, *libraries).read_bytes()

    [binary], peer = read(data), pefile.PE(data=data)
    imports = {each.dll.decode(): each.imports for each in peer.DIRECTORY_ENTRY_IMPORT}
    assert list(binary.needed) == list(imports)
    assert set(binary.needed) == {"python3.dll", "Helper.dll"}
    assert binary.imports == {each.name.decode() for each in imports["python3.dll"]}
    assert (binary.architecture, binary.is_library) == (architecture, peer.is_dll())
    assert survives_damage(data)


@pytest.mark.parametrize(("cpu", "expected"), [("skylake_avx512", True), ("haswell", False)])
def test_avx512_is_told_from_older_vector_code(tmp_path, cpu, expected):
    source = "".join(
        f"void fill_{kind}({kind} *a, {kind} b, int n) {{ while (n--) a[n] += b; }}\n"
        for kind in ("char", "short", "int", "long")
    )
    flags = ["-O3", f"-mcpu={cpu}"]
    library = compile_library(tmp_path / "a.so", source, "x86_64-linux-gnu", *flags)
    assert has_avx512(Bytes(library.read_bytes())) is expected
