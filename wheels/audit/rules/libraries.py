"""Whether the Linux loader will find each library that the binaries need."""

import posixpath
import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.checks import Finding, fail_if
from tftool.results import Status
from tftool.text import some
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.loader import Loader
from tftool.wheels.audit.policy import Policy, known_policies, policy_for
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan


@rule("audit.libraries")
def libraries(scan: Scan) -> Iterator[Finding]:
    """On Linux, each library that a binary needs is bundled and reachable, or allowed by the tag.

    Anything else loads on the build machine and nowhere else. It only warns where the library may
    come from a dependency or a driver, where the wheel's Python code names it, or where nothing but
    an optional plug-in needs it.

    Fix: Run `auditwheel repair`, or give the binary an RPATH relative to $ORIGIN.
    """
    findings = {}
    for host in hosts(scan):
        known = known_policies("manylinux", host.architecture)
        if host.format != "ELF" or not known:
            continue
        loader, policy = Loader(scan, host), policy_for(host.platform)
        for name in sorted(loader.unmet):
            # The wrong C library is the tag's fault.
            if not (policy or known[-1]).allows(name) and name not in ("libc.so.6", "libc.so"):
                findings[name] = _judge(name, loader, policy, scan)
    yield from findings.values()


def _judge(name: str, loader: Loader, policy: Policy | None, scan: Scan) -> Finding:
    essential = loader.essential or set(loader.binaries)
    users = loader.unmet[name]
    needed_by = f"{some(sorted(users), 2)} {'needs' if len(users) == 1 else 'need'} {name}"
    is_essential = any(roots & essential for roots in users.values())
    stem = name.partition(".so")[0]
    copies = [path for path in loader.binaries if posixpath.basename(path) == name]
    copies += [path for path, binary in loader.binaries.items() if binary.soname == name]
    if copies:
        has_soname = [path for path in copies if loader.binaries[path].soname == name]
        may_be_preloaded = bool(has_soname) and (
            not essential.isdisjoint(has_soname) or scan.code_names(stem)
        )
        message = f"{needed_by}, which is at {copies[0]}, where the loader does not look."
        return Finding(name, message, fail_if(is_essential and not may_be_preloaded))
    message = f"{needed_by}, which is neither bundled nor promised by the platform tag."
    if _may_come_from_elsewhere(name, loader, scan):
        return Finding(name, f"{message} A dependency or a driver must supply it.", Status.WARN)
    return Finding(
        name, message, fail_if(bool(policy) and is_essential and not scan.code_names(name))
    )


def _may_come_from_elsewhere(name: str, loader: Loader, scan: Scan) -> bool:
    """Return whether a driver, or one of the wheel's dependencies, may supply a library."""
    supplied = tuple(
        prefix
        for requirement in scan.wheel.requirements
        for prefix in known_packages.SUPPLIED_LIBRARIES.get(canonicalize_name(requirement.name), ())
    )
    if name.startswith(known_packages.DRIVER_LIBRARIES + supplied):
        return True
    words = {
        word.removeprefix("py").removeprefix("lib")
        for requirement in scan.wheel.requirements
        for word in re.split(r"[-_.]", requirement.name.lower())
    } - {"python", "thon"}
    # If the binary needs a library that is named after a dependency, that may bring this one too.
    companions = {n for user in loader.unmet[name] for n in loader.binaries[user].needed}
    stems = [n.lower().removeprefix("lib") for n in companions if n in loader.unmet]
    if any(stem.startswith(word) for stem in stems for word in words if len(word) > 2):
        return True
    own = {path.partition("/")[0] for path in scan.wheel.installed_paths}
    tops = {folder.partition("/")[0] for folder in loader.searched[name]} - own - {".", ".."}
    return any(top.lower().removeprefix("py") in words or top.lower() in words for top in tops)
