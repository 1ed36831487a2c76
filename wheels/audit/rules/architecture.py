"""Whether the binaries are for the tagged system and processor."""

import posixpath
import re
from collections.abc import Iterator

from tftool.checks import Finding
from tftool.policy import WARN, Facts
from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.audit.hosts import Host, hosts
from tftool.wheels.audit.loaders.loader import is_command
from tftool.wheels.audit.refusal import gravest_of_each
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Native, Scan

_LAUNCHER = "it is a Windows launcher, in a wheel for another system"
_UNUSED = "it is no extension or command, and nothing is seen to link to it or load it"

_PROCESSOR = re.compile(
    r"(?i)(?<![a-z])(x86[-_]64|x86|x64|amd64|intel|i[36]86|ia32|arm(64|v\d+l?|hf)?|aarch64"
    r"|ppc64(le)?|s390x|riscv64|(win|linux|lib|bin)?(32|64)(bit)?)(?![a-z\d])"
)
_LOADS_LIBRARIES = re.compile(rb"DLL\(|[Ll]oad_?(op_)?[Ll]ibrary|dlopen\(")


@rule("audit.architecture", {_LAUNCHER: WARN, _UNUSED: WARN})
def architecture(scan: Scan) -> Iterator[Finding]:
    """The binaries are for the system and the processor that the tag names.

    A cross build that used the host's compiler, or a `universal2` wheel with one slice, installs
    and then cannot load. That holds for each extension and command, and for each library that a
    binary links to or that the Python code may load, as with `ctypes`.

    Any other binary is not reported if its path names a processor, or if the right build lies in
    the wheel too. Other systems' binaries pass as long as the tagged system has its own.

    Fix: Build for the tagged platform, or correct the tag.
    """
    natives = [native for native in scan.natives if not scan.is_left_out(native.member)]
    findings = []
    for host in hosts(scan):
        for native, facts in _misfits(natives, host, scan):
            built = " and ".join(f"{b.format} {b.architecture}" for b in native.binaries)
            message = f"It is {built}, but {host.platform} needs {host.format} {host.architecture}."
            if len(parse_platform(host.platform).processors) > 1:
                message = (
                    f"It is {built}, and lacks the {host.architecture} slice of {host.platform}."
                )
            findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, architecture.check)


def _misfits(natives: list[Native], host: Host, scan: Scan) -> Iterator[tuple[Native, Facts]]:
    fitting = {native.member: native for native in natives if any(map(host.runs, native.binaries))}
    modules = {native.module.name for native in fitting.values() if native.module}
    files = set(map(_file_name, fitting))
    linked = {_file_name(name) for _, binary in host.binaries(scan) for name in binary.needed}
    for native in natives:
        file, [first, *_] = _file_name(native.member), native.binaries
        if native.member in fitting or _runs_emulated(native, host):
            continue
        if native.module:
            if native.module.name not in modules:
                yield native, {}
        elif not fitting or file in linked - files:
            yield native, {_LAUNCHER: host.format != "PE" and file.endswith(".exe")}
        elif (
            first.format == host.format and file not in files and not _PROCESSOR.search(native.path)
        ):
            may_be_loaded = first.is_library and scan.code_has(_LOADS_LIBRARIES)
            yield native, {_UNUSED: not (is_command(native.member) or may_be_loaded)}


def _file_name(path: str) -> str:
    return posixpath.basename(path).lower()


def _runs_emulated(native: Native, host: Host) -> bool:
    """64-bit Windows runs 32-bit programs, though it cannot load their libraries."""
    [first, *_] = native.binaries
    return host.format == "PE" and first.architecture == "win32" and not first.is_library
