"""The platform tag against the binaries."""

import posixpath
import re
from collections.abc import Iterator

from tftool.checks import Finding
from tftool.policy import LEFT_OUT, WARN, Facts
from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.audit.hosts import Host, hosts, loadable
from tftool.wheels.audit.loaders import loader_for
from tftool.wheels.audit.loaders.loader import is_command
from tftool.wheels.audit.manylinux import known_policies, policy_for
from tftool.wheels.audit.refusal import gravest_of_each
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Native, Scan

_LAUNCHER = "it is a Windows launcher, in a wheel for another system"
_UNUSED = "it is no extension or command, and nothing is seen to link to it or load it"
_ANCIENT = "it needs at most macOS 10.13, which current Pythons need anyway"
_MINOR = "it needs a later minor version of the tagged macOS, from 11 on"

_PROCESSOR = re.compile(
    r"(?i)(?<![a-z])(x86[-_]64|x86|x64|amd64|intel|i[36]86|ia32|arm(64|v\d+l?|hf)?|aarch64"
    r"|ppc64(le)?|s390x|riscv64|(win|linux|lib|bin)?(32|64)(bit)?)(?![a-z\d])"
)
_LOADS_LIBRARIES = re.compile(rb"DLL\(|[Ll]oad_?(op_)?[Ll]ibrary|dlopen\(")
_OLDEST_SUPPORTED_MACOS = (10, 13)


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


@rule("audit.binary", {LEFT_OUT: WARN})
def binary(scan: Scan) -> Iterator[Finding]:
    """Binaries are whole, and a file that is named like an extension module is one.

    The loader refuses a truncated library, or the text pointer that Git LFS leaves in its place.

    Fix: Check the steps that copy, strip or patch the file.
    """
    for name, problem in sorted(scan.malformed.items()):
        message = f"It cannot be loaded: {problem}."
        yield Finding(name, message, facts={LEFT_OUT: scan.is_left_out(name)})
    read = {native.member for native in scan.natives} | scan.malformed.keys()
    for path, info in scan.wheel.installed_paths.items() if hosts(scan) else ():
        is_unread = path.endswith((".so", ".pyd")) and info.filename not in read
        module = module_at(path) if is_unread and info.filename in scan.digests else None
        if module and module.suffix != ".so" and not scan.is_left_out(path):
            yield Finding(info.filename, "It is named like an extension, but is not a library.")


@rule("audit.linux-tag", {LEFT_OUT: WARN})
def linux_tag(scan: Scan) -> Iterator[Finding]:
    """The binaries need no newer glibc or libstdc++ than the manylinux or musllinux tag promises.

    On an older system the wheel installs and fails to load. The policies are auditwheel's. The
    message names the oldest tag that the wheel fits, which is plain `linux` if it needs a library
    that no policy allows.

    Fix: Build in the manylinux image of that tag, or use the tag that the message names.
    """
    bundled = {native.member.rpartition("/")[2] for native in scan.natives}
    claims = [(policy, host) for host in hosts(scan) if (policy := policy_for(host.platform))]
    oldest = {
        (policy.family, policy.architecture): (policy, host)
        for policy, host in sorted(claims, key=lambda claim: claim[0].version, reverse=True)
    }
    for policy, host in oldest.values():
        binaries = list(host.binaries(scan))
        loader = loader_for(scan, host)
        outside = [*loader.unmet, *loader.from_system]
        best = next(
            (
                candidate.tag
                for candidate in known_policies(policy.family, policy.architecture)
                if all(map(candidate.allows, outside))
                and not any(any(candidate.violations(b, bundled)) for _, b in binaries)
            ),
            f"linux_{policy.architecture}",
        )
        findings = [
            _too_new(native.member, needs, host, best, scan)
            for native, each in binaries
            if (needs := set(policy.violations(each, bundled)))
        ]
        yield from findings
        if binaries and not findings:
            yield Finding(scan.wheel.name, f"The wheel fits {best}.", Status.PASS)


def _too_new(member: str, needs: set[str], host: Host, best: str, scan: Scan) -> Finding:
    newest_first = sorted(needs, key=lambda n: ([-int(d) for d in re.findall(r"\d{1,9}", n)], n))
    message = (
        f"It needs {some(newest_first, 4)}, which {host.platform} lacks. The wheel fits {best}."
    )
    return Finding(member, message, facts={LEFT_OUT: scan.is_left_out(member)})


@rule("audit.macos-version", {_ANCIENT: WARN, _MINOR: WARN})
def macos_version(scan: Scan) -> Iterator[Finding]:
    """The binaries run on the macOS version that the tag names.

    A library built for a newer system, as Homebrew's are, may use symbols that an older one lacks.

    Fix: Set MACOSX_DEPLOYMENT_TARGET for the extension and all that it bundles, or raise the tag.
    """
    findings = []
    for host in hosts(scan):
        if host.format != "Mach-O":
            continue
        # No Arm Mac is older than 11, and from 11 on a tag cannot name a minor version.
        oldest = max(
            parse_platform(host.platform).version,
            (11, 0) if host.architecture == "arm64" else (0, 0),
        )
        for native, each in host.binaries(scan):
            if each.minimum_os and each.minimum_os > oldest:
                needs = "{}.{}".format(*each.minimum_os)
                message = (
                    f"It needs macOS {needs} on {each.architecture}; the tag is {host.platform}."
                )
                is_minor = each.minimum_os[0] == oldest[0] > 10
                facts = {_ANCIENT: each.minimum_os <= _OLDEST_SUPPORTED_MACOS, _MINOR: is_minor}
                findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, macos_version.check)


@rule("audit.executable-stack", {LEFT_OUT: WARN})
def executable_stack(scan: Scan) -> Iterator[Finding]:
    """No shared library asks for an executable stack.

    glibc 2.41 and later, and SELinux, refuse to load one. An assembly file without a
    `.note.GNU-stack` section is enough to cause it.

    Fix: Link with `-Wl,-z,noexecstack`, or run `patchelf --clear-execstack` on the library.
    """
    libraries = {n.member for n, b in loadable(scan) if b.is_library and b.executable_stack}
    for name in sorted(libraries):
        message = "It asks for an executable stack, so glibc 2.41 and later will not load it."
        yield Finding(name, message, facts={LEFT_OUT: scan.is_left_out(name)})
