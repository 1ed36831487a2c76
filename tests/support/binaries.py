"""The smallest binaries that have the headers which the audit reads. None holds any code."""

import hashlib
import struct

ELF_MACHINES = {"x86_64": 62, "aarch64": 183}


def elf(
    *,
    needed=(),
    versions=None,
    imports=(),
    soname=None,
    rpath=None,
    runpath=None,
    machine="x86_64",
    executable_stack=False,
    exports="",
    padding=0,
    page=65536,
    isa_level=1,
):
    strings = bytearray(b"\0" + exports.encode() + b"\0")

    def string(text):
        strings.extend(text.encode() + b"\0")
        return len(strings) - len(text.encode()) - 1

    versions = versions or {}
    entries = [(1, string(name)) for name in (*needed, *versions)]
    entries += [(tag, string(v)) for tag, v in [(14, soname), (15, rpath), (29, runpath)] if v]
    symbols = bytes(24) + b"".join(struct.pack("<IB19x", string(name), 0x10) for name in imports)
    needs = b""
    for library, names in versions.items():
        needs += struct.pack("<HHIII", 1, len(names), string(library), 16, 16 * (len(names) + 1))
        needs += b"".join(struct.pack("<8xII", string(name), 16) for name in names)
    body, start = bytes(padding), 64 + 4 * 56 + 32
    hashes = struct.pack("<II", 0, len(imports) + 1)
    for tag, content in [(4, hashes), (6, symbols), (0x6FFFFFFE, needs), (5, bytes(strings))]:
        entries += [(tag, start + len(body))] if content else []
        body += content
    entries += [(0x6FFFFFFF, len(versions)), (0, 0)]
    dynamic = b"".join(struct.pack("<QQ", *entry) for entry in entries)
    at = start + len(body)
    segments = [
        (1, 4, 0, at + len(dynamic)),
        (2, 4, at, len(dynamic)),
        (0x6474E551, 6 + executable_stack, 0, 0),
    ]
    note = struct.pack("<III4sIII4x", 4, 16, 5, b"GNU", 0xC0008002, 4, 1 << isa_level - 1)
    note = struct.pack("<IIQQ8xQQQ", 4, 4, start - 32, start - 32, 32, 32, 8) + note
    header = b"\x7fELF\2\1\1" + struct.pack(
        "<9xHHI8xQ12xHHH6x", 3, ELF_MACHINES[machine], 1, 64, 64, 56, 4
    )
    table = b"".join(
        struct.pack("<IIQQ8xQQQ", k, f, o, o, size, size, page) for k, f, o, size in segments
    )
    return header + table + note + body + dynamic


def signature_of(content):
    pages = [
        hashlib.sha256(content[at : at + 4096]).digest() for at in range(0, len(content), 4096)
    ]
    directory = struct.pack(">I12xI8xIIBBxB", 0xFADE0C02, 40, len(pages), len(content), 32, 2, 12)
    return struct.pack(">I4xIII", 0xFADE0CC0, 1, 0, 20) + directory + b"".join(pages)


def macho(
    *architectures,
    minimum=(11, 0),
    imports=(),
    from_last_library=(),
    defines=(),
    needed=(),
    rpath=(),
    name=None,
    program=False,
    sdk=15,
    flat_namespace=False,
    padding=0,
):
    def thin(architecture):
        cpu = {"x86_64": 0x1000007, "arm64": 0x100000C}[architecture]
        symbols, strings = b"", bytes(1 + padding)
        rows = [(each, 1, 0xFE) for each in imports] + [(each, 0x0F, 0) for each in defines]
        for symbol, kind, library in rows + [(each, 1, len(needed)) for each in from_last_library]:
            symbols += struct.pack("<IBxxB8x", len(strings), kind, library)
            strings += f"_{symbol}\0".encode()
        paths = [(0xC, each) for each in needed] + [(0x8000001C, each) for each in rpath]
        paths += [(0xD, name)] if name else []
        kind = 2 if program else 8
        header = struct.pack("<4sI4xIII", b"\xcf\xfa\xed\xfe", cpu, kind, 3 + len(paths), 48)
        header += struct.pack("<I4x", 0 if flat_namespace else 0x80)
        version = struct.pack("<5I4x", 0x32, 24, 1, minimum[0] << 16 | minimum[1] << 8, sdk << 16)
        links = b"".join(struct.pack("<III12x104s", c, 128, 24, p.encode()) for c, p in paths)
        at = 96 + len(links)
        table = struct.pack("<6I", 2, 24, at, len(symbols) // 16, at + len(symbols), len(strings))
        signed = struct.pack("<III4x", 0x1D, 16, at + len(symbols) + len(strings))
        content = header + version + links + table + signed + symbols + strings
        return content + signature_of(content)

    if len(architectures) == 1:
        return thin(architectures[0])
    return universal(*map(thin, architectures))


def universal(*slices):
    size = 4096 * (1 + max(map(len, slices)) // 4096)
    index = b"".join(struct.pack(">8xI8x", size * (n + 1)) for n in range(len(slices)))
    parts = [struct.pack(">II", 0xCAFEBABE, len(slices)) + index, *slices]
    return b"".join(part.ljust(size, b"\0") for part in parts)


def pe(machine="amd64", *, dll="python3.dll", symbol="PyList_New", needed=(), toolset=(14, 44)):
    base, dlls = 0x1000, [dll, *needed]
    names = base + 20 * (len(dlls) + 1)
    section = b"".join(
        struct.pack("<I8xII", names, names + 16 + 32 * n, names) for n in range(len(dlls))
    )
    section += struct.pack("<20xQ8x", names + 16 + 32 * len(dlls))
    section += b"".join(each.encode().ljust(32, b"\0") for each in dlls)
    section += b"\0\0" + symbol.encode() + b"\0"
    code = {"win32": 0x14C, "amd64": 0x8664, "arm64": 0xAA64}[machine]
    header = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", code, 1, 240, 0x2000)
    header += struct.pack("<HBB104xI8xI116x", 0x20B, *toolset, 16, base)
    header += struct.pack("<12xIII16x", base, len(section), 512)
    return header.ljust(512, b"\0") + section
