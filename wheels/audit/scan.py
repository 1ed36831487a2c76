"""The one pass over an archive, which gathers all that the rules look at."""

import csv
import hashlib
import io
import re
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipInfo

from tftool import known_packages
from tftool.config import Config
from tftool.tasks import in_parallel, jobs_at_once
from tftool.wheels.archive.layout import Layout, read_layout
from tftool.wheels.archive.member import Member
from tftool.wheels.archive.modules import Module, module_at, parents
from tftool.wheels.archive.wheel import Wheel, installed_path
from tftool.wheels.audit.required_wheels import RequiredWheels
from tftool.wheels.audit.secrets import Secret, find_secret
from tftool.wheels.audit.upload import encrypted_with
from tftool.wheels.binaries import (
    UNREADABLE_BINARY,
    Binary,
    MalformedBinaryError,
    elf,
    read_binaries,
)
from tftool.wheels.binaries.model import Source
from tftool.wheels.binaries.signature import PageHashingSource
from tftool.wheels.source.imports import Import, read_imports
from tftool.wheels.source.roles import Roles, roles_of_unpacked
from tftool.wheels.source.text import MAX_SOURCE_SIZE, UNREADABLE, naming_file, read_source_file

STRONG_HASHES = hashlib.algorithms_guaranteed - {
    "md5",
    "sha1",
    "sha224",
    "sha3_224",
    "shake_128",
    "shake_256",
}

_LARGE = 1024**2
_CODE = (".py", ".pyc", ".so", ".pyd")
_DYNAMIC_PACKAGE = re.compile(r"__path__|sys\.modules|sys\.meta_path|declare_namespace")


@dataclass(frozen=True)
class Native:
    """A member that is a program or a library, with a `Binary` for each architecture in it."""

    member: str
    binaries: list[Binary]
    module: Module | None
    """The module, if Python can import the file as an extension."""

    @property
    def path(self) -> str:
        """Where it is installed, from site-packages if it goes there."""
        return installed_path(self.member) or self.member


@dataclass
class Scan:
    """A wheel, and what one pass over its members found. Every audit rule is given one."""

    wheel: Wheel
    config: Config
    folder: Path
    """Holds a copy of each Python source, under a number."""
    is_local_build: bool = False
    """tftool built it for this machine, so it is not yet the file that would be uploaded."""
    is_published: bool = False
    checkout: Path | None = None
    """The project's folder, if it is at hand."""
    required_wheels: RequiredWheels = field(default_factory=RequiredWheels)
    """What the wheel's requirements hold."""
    digests: dict[str, str] = field(default_factory=dict)
    """The hash of each member, written as in RECORD."""
    damage: dict[str, str] = field(default_factory=dict)
    """What is wrong with each member that cannot be unpacked."""
    malformed: dict[str, str] = field(default_factory=dict)
    """What is wrong with each binary that cannot be read."""
    natives: list[Native] = field(default_factory=list)
    shebangs: dict[str, str] = field(default_factory=dict)
    """The first line of each script that has one."""
    sources: dict[str, Path] = field(default_factory=dict)
    """The copy of each Python file, by its installed path."""
    ends: dict[int, int] = field(default_factory=dict)
    """Where each member's data ends, by the offset of its header."""
    secrets: list[Secret] = field(default_factory=list)
    encrypted: dict[str, str] = field(default_factory=dict)
    """The tool that made each member that is encrypted code."""
    marks: dict[str, set[bytes]] = field(default_factory=dict)
    """For each extension module, which of the known packages' strings it holds."""
    _searches: dict[re.Pattern[bytes], bool] = field(default_factory=dict)
    _dynamic: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def record(self) -> list[list[str]] | None:
        """The rows of RECORD, or None if it is missing or unreadable."""
        content = self.wheel.read_info("RECORD")
        with suppress(UnicodeDecodeError, csv.Error):
            if content is not None:
                return list(filter(None, csv.reader(io.StringIO(content.decode(), newline=""))))
        return None

    @cached_property
    def layout(self) -> Layout:
        return read_layout(self.wheel.path, self.wheel.members)

    @cached_property
    def roles(self) -> Roles:
        return roles_of_unpacked(self.wheel, self.config.modules, self.source)

    @cached_property
    def extension_names(self) -> dict[str, str]:
        """The name of each extension module, by its installed path."""
        return {native.path: native.module.name for native in self.natives if native.module}

    def source(self, path: str) -> str:
        """Return the text of the Python file that is installed at `path`."""
        return read_source_file(self.sources[path]) if path in self.sources else UNREADABLE

    def imports_of(self, name: str) -> list[Import]:
        """Return the imports in a module. One that is not in the wheel has none."""
        module = self.wheel.modules.get(name)
        return read_imports(self.source(module.path), module) if module else []

    def is_left_out(self, member: str) -> bool:
        """Return whether a file belongs to the tests, the examples or the like."""
        return self.roles.of_file(installed_path(member) or member).is_left_out

    def code_names(self, file: str) -> bool:
        """Return whether a string in the Python code names this file, as for `ctypes.CDLL`."""
        return self.code_has(naming_file(file))

    def code_has(self, pattern: re.Pattern[bytes]) -> bool:
        """Return whether any of the Python files matches a pattern."""
        if pattern not in self._searches:
            texts = map(Path.read_bytes, self.sources.values())
            self._searches[pattern] = any(map(pattern.search, texts))
        return self._searches[pattern]

    def not_defined(self, symbols: Iterable[str]) -> set[str]:
        """Return those of the symbols that no ELF library in the wheel defines."""
        lacking = set(symbols)
        for native in self.natives:
            if lacking and native.binaries[0].format == "ELF":
                with suppress(*UNREADABLE_BINARY), self.wheel.open(native.member) as member:
                    lacking -= elf.defined_symbols(member, lacking)
        return lacking

    def lacks_own_module(self, name: str) -> bool:
        """Return whether the module belongs in a package of the wheel, and is not there."""
        return any(each in self.wheel.modules for each in parents(name)) and self.lacks_module(name)

    def lacks_module(self, name: str) -> bool:
        """Return whether the wheel neither holds a module nor could make it when imported."""
        owners = (parent for parent in parents(name) if parent in self.wheel.modules)
        return name not in self._importable and not any(map(self._makes_submodules, owners))

    @cached_property
    def _importable(self) -> set[str]:
        """The dotted names of all that might be imported, which includes every folder."""
        stems = {
            re.sub(r"\.[^/]*$", "", path)
            for path in self.wheel.installed_paths
            if path.endswith(_CODE)
        }
        folders = {path.rpartition("/")[0] for path in self.wheel.installed_paths}
        names = {path.replace("/", ".") for path in stems | folders}
        return names | {
            parent for folder in folders for parent in parents(folder.replace("/", "."))
        }

    def _makes_submodules(self, name: str) -> bool:
        if name not in self._dynamic:
            source = self.source(self.wheel.modules[name].path)
            self._dynamic[name] = source == UNREADABLE or bool(_DYNAMIC_PACKAGE.search(source))
        return self._dynamic[name]


def scan_wheel(wheel: Wheel, config: Config, folder: Path, **known: Any) -> Scan:
    """Read every member of a wheel once. `known` sets the fields that the pass cannot fill."""
    scan = Scan(wheel, config, folder, **known)
    algorithms = {row[0]: row[1].partition("=")[0] for row in scan.record or () if len(row) > 1}
    with wheel.path.open("rb") as archive:

        def scan_batch(batch: list[ZipInfo]) -> None:
            for info in batch:
                try:
                    _scan_member(scan, archive.fileno(), info, algorithms.get(info.filename, ""))
                except BadZipFile as error:
                    scan.damage[info.filename] = str(error)

        in_parallel(scan_batch, _batches(wheel), min(jobs_at_once(), 8))
    scan.secrets.sort(key=lambda secret: secret.path)
    scan.natives.sort(key=lambda native: native.member)
    return scan


def _batches(wheel: Wheel) -> Iterator[list[ZipInfo]]:
    """Divide the members among threads. Small ones hold the GIL, so they share one thread."""
    readable = [m for m in wheel.members if m.compress_type in (ZIP_STORED, ZIP_DEFLATED)]
    large = sorted((m for m in readable if m.file_size > _LARGE), key=lambda m: -m.file_size)
    yield large[:1]
    yield [member for member in readable if member.file_size <= _LARGE]
    yield from ([member] for member in large[1:])


def _scan_member(scan: Scan, archive: int, info: ZipInfo, algorithm: str) -> None:
    name = info.filename
    if not 0 <= info.header_offset <= info.header_offset + info.compress_size < 2**62:
        raise BadZipFile("it lies outside the archive")
    member = Member(archive, info)
    scan.ends[info.header_offset] = member.end
    digest = hashlib.new(algorithm if algorithm in STRONG_HASHES else "sha256")
    is_source = name.endswith(".py") and info.file_size <= MAX_SOURCE_SIZE
    path = installed_path(name) if is_source else None
    hashed = PageHashingSource(member)
    with ExitStack() as stack:
        consumers: list[Callable[[bytes], object]] = [digest.update, hashed.feed]
        if path:
            copy = scan.folder / f"{info.header_offset}.py"
            consumers.append(stack.enter_context(copy.open("wb")).write)
        if name.endswith((".so", ".pyd")) and module_at(installed_path(name) or ""):
            search = _StringSearch(known_packages.EXTENSION_MARKS)
            scan.marks[name] = search.found
            consumers.append(search.feed)
        blocks = _feeding(consumers, member.blocks())
        if secret := find_secret(name, blocks):
            scan.secrets.append(secret)
        for _ in blocks:  # the search may have stopped early
            pass
    scan.digests[name] = f"{digest.name}={urlsafe_b64encode(digest.digest()).decode().rstrip('=')}"
    if tool := encrypted_with(name, info.file_size, partial(member.read, 0)):
        scan.encrypted[name] = tool
    if path:
        scan.sources[path] = copy
    elif ".data/scripts/" in name and member.read(0, 2) == b"#!":
        scan.shebangs[name] = member.read(0, 512).partition(b"\n")[0].decode(errors="replace")
    else:
        _scan_native(scan, name, hashed)


def _feeding(
    consumers: list[Callable[[bytes], object]], blocks: Iterator[bytes]
) -> Iterator[bytes]:
    for block in blocks:
        for consume in consumers:
            consume(block)
        yield block


class _StringSearch:
    """Looks for some strings in data that comes in blocks."""

    def __init__(self, strings: Collection[bytes]) -> None:
        self.found: set[bytes] = set()
        self._strings = strings
        self._overlap, self._tail = max(map(len, strings)), b""

    def feed(self, block: bytes) -> None:
        seam = self._tail + block[: self._overlap]
        self.found.update(each for each in self._strings if each in block or each in seam)
        self._tail = block[-self._overlap :]


def _scan_native(scan: Scan, name: str, member: Source) -> None:
    try:
        binaries = read_binaries(member.read(0, 4), member, symbols=True)
    except MalformedBinaryError as error:
        scan.malformed[name] = str(error)
        return
    if binaries:
        scan.natives.append(Native(name, binaries, _extension_module(name, member)))


def _extension_module(name: str, member: Source) -> Module | None:
    module = module_at(installed_path(name) or "")
    if not module or not (symbols := module.entry_symbols):
        return module
    overlap = max(map(len, symbols))
    windows = (member.read(at, _LARGE + overlap) for at in range(0, member.size, _LARGE))
    return module if any(symbol in window for window in windows for symbol in symbols) else None
