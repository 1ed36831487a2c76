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
    body, start = bytes(padding), 64 + 3 * 56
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
    header = b"\x7fELF\2\1\1" + struct.pack(
        "<9xHHI8xQ12xHHH6x", 3, ELF_MACHINES[machine], 1, 64, 64, 56, 3
    )
    table = b"".join(
        struct.pack("<IIQQ8xQQQ", k, f, o, o, size, size, page) for k, f, o, size in segments
    )
    return header + table + body + dynamic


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
    needed=(),
    rpath=(),
    name=None,
    program=False,
    padding=0,
):
    def thin(architecture):
        cpu = {"x86_64": 0x1000007, "arm64": 0x100000C}[architecture]
        symbols, strings = b"", bytes(1 + padding)
        for symbol in imports:
            symbols += struct.pack("<IB11x", len(strings), 1)
            strings += f"_{symbol}\0".encode()
        paths = [(0xC, each) for each in needed] + [(0x8000001C, each) for each in rpath]
        paths += [(0xD, name)] if name else []
        kind = 2 if program else 8
        header = struct.pack("<4sI4xIII8x", b"\xcf\xfa\xed\xfe", cpu, kind, 3 + len(paths), 48)
        version = struct.pack("<IIII8x", 0x32, 24, 1, minimum[0] << 16 | minimum[1] << 8)
        links = b"".join(struct.pack("<III12x104s", c, 128, 24, p.encode()) for c, p in paths)
        at = 96 + len(links)
        table = struct.pack("<6I", 2, 24, at, len(imports), at + len(symbols), len(strings))
        signed = struct.pack("<III4x", 0x1D, 16, at + len(symbols) + len(strings))
        content = header + version + links + table + signed + symbols + strings
        return content + signature_of(content)

    if len(architectures) == 1:
        return thin(architectures[0])
    index = b"".join(struct.pack(">8xI8x", 4096 * (n + 1)) for n in range(len(architectures)))
    parts = [struct.pack(">II", 0xCAFEBABE, len(architectures)) + index, *map(thin, architectures)]
    return b"".join(part.ljust(4096, b"\0") for part in parts)


def pe(machine="amd64", *, dll="python3.dll", symbol="PyList_New", needed=()):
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
    header += struct.pack("<H106xI8xI116x", 0x20B, 16, base)
    header += struct.pack("<12xIII16x", base, len(section), 512)
    return header.ljust(512, b"\0") + section
