"""The platform tag against the binaries."""

import re
from collections.abc import Iterator

from tftool.checks import Finding
from tftool.policy import LEFT_OUT, WARN
from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.audit.hosts import Host, hosts
from tftool.wheels.audit.loaders import loader_for
from tftool.wheels.audit.policy import known_policies, policy_for
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan

_ANCIENT = "it needs at most macOS 10.13, which current Pythons need anyway"
_MINOR = "it needs a later minor version of the tagged macOS, from 11 on"

_OLDEST_SUPPORTED_MACOS = (10, 13)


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
    findings = {}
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
                findings[native.member] = Finding(native.member, message, facts=facts)
    yield from findings.values()


@rule("audit.executable-stack", {LEFT_OUT: WARN})
def executable_stack(scan: Scan) -> Iterator[Finding]:
    """No shared library asks for an executable stack.

    glibc 2.41 and later, and SELinux, refuse to load one. An assembly file without a
    `.note.GNU-stack` section is enough to cause it.

    Fix: Link with `-Wl,-z,noexecstack`, or run `patchelf --clear-execstack` on the library.
    """
    libraries = {
        native.member
        for host in hosts(scan)
        for native, each in host.binaries(scan)
        if each.is_library and each.executable_stack
    }
    for name in sorted(libraries):
        message = "It asks for an executable stack, so glibc 2.41 and later will not load it."
        yield Finding(name, message, facts={LEFT_OUT: scan.is_left_out(name)})
