"""Whether the Linux loader will find each library that the binaries need."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from tftool.results import Status
from tftool.text import some
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.policy import Policy, known_policies, policy_for
from tftool.wheels.audit.rule import Finding, fail_if, rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.binaries import Binary
from tftool.wheels.modules import DRIVER_LIBRARY, is_auxiliary_path


class _Loader:
    """Follows ld.so's search through the wheel, as installed in site-packages."""

    def __init__(self, binaries: dict[str, Binary]) -> None:
        self.binaries = binaries
        self.reached: set[str] = set()
        """The paths that some other binary finds."""
        self.unmet: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """For each library that is not found: who needs it, and the roots that lead there."""
        self.searched: dict[str, set[str]] = defaultdict(set)
        """The folders in which it was looked for."""

    def load(self, root: str) -> None:
        loaded = {self.binaries[root].soname}
        pending: deque[tuple[str, list[str]]] = deque([(root, [])])
        while pending:
            path, inherited = pending.popleft()
            binary = self.binaries[path]
            # RPATH is handed down to what a library loads; RUNPATH replaces it and is not.
            rpath = inherited if binary.runpath else _folders(binary.rpath, path) + inherited
            folders = _folders(binary.runpath, path) if binary.runpath else rpath
            for name in binary.needed:
                if name in loaded:
                    continue
                direct = _folders([name], path)
                places = direct or [posixpath.normpath(f"{folder}/{name}") for folder in folders]
                if found := next((place for place in places if place in self.binaries), None):
                    loaded.add(name)
                    self.reached.add(found)
                    pending.append((found, rpath))
                else:
                    self.unmet[name][path].add(root)
                    self.searched[name].update(folders)


def _folders(entries: Sequence[str], path: str) -> list[str]:
    """Only entries relative to the binary mean anything on a user's machine."""
    origin = posixpath.dirname(path) or "."
    relative = (re.fullmatch(r"\$(?:ORIGIN|\{ORIGIN\})(/.*)?", entry) for entry in entries)
    return [posixpath.normpath(origin + (match[1] or "")) for match in relative if match]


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
        natives = {native.path: (native, binary) for native, binary in host.binaries(scan)}
        known = known_policies("manylinux", host.architecture)
        if host.format != "ELF" or not natives or not known:
            continue
        loader = _Loader({path: binary for path, (_, binary) in natives.items()})
        essential = {
            path
            for path, (native, binary) in natives.items()
            if (native.module or not binary.is_library) and not is_auxiliary_path(path)
        }
        wanted = {name for binary in loader.binaries.values() for name in binary.needed}
        for path in natives:
            if path in essential or posixpath.basename(path) not in wanted:
                loader.load(path)
        policy = policy_for(host.platform)
        for name in sorted(loader.unmet):
            if not (policy or known[-1]).allows(name) and name not in ("libc.so.6", "libc.so"):
                finding = _judge(name, loader, essential or set(natives), policy, scan)
                findings.update({name: finding} if finding else {})
    yield from findings.values()


def _judge(
    name: str, loader: _Loader, essential: set[str], policy: Policy | None, scan: Scan
) -> Finding | None:
    users = loader.unmet[name]
    needed_by = f"{some(sorted(users), 2)} {'needs' if len(users) == 1 else 'need'} {name}"
    is_essential = any(roots & essential for roots in users.values())
    stem = name.partition(".so")[0]
    copies = [path for path in loader.binaries if posixpath.basename(path) == name]
    copies += [path for path, binary in loader.binaries.items() if binary.soname == name]
    if copies:
        # The loader accepts a library that is already loaded, if it has the name as its SONAME.
        has_soname = [path for path in copies if loader.binaries[path].soname == name]
        if loader.reached.intersection(has_soname):
            return None
        may_be_preloaded = bool(has_soname) and (
            not essential.isdisjoint(has_soname) or scan.code_mentions(stem)
        )
        message = f"{needed_by}, which is at {copies[0]}, where the loader does not look."
        return Finding(name, message, fail_if(is_essential and not may_be_preloaded))
    message = f"{needed_by}, which is neither bundled nor promised by the platform tag."
    if _may_come_from_elsewhere(name, loader, scan):
        return Finding(name, f"{message} A dependency or a driver must supply it.", Status.WARN)
    return Finding(
        name, message, fail_if(bool(policy) and is_essential and not scan.code_mentions(name))
    )


def _may_come_from_elsewhere(name: str, loader: _Loader, scan: Scan) -> bool:
    if DRIVER_LIBRARY.match(name):
        return True
    words = {
        word.removeprefix("py").removeprefix("lib")
        for requirement in scan.wheel.requirements
        for word in re.split(r"[-_.]", requirement.name.lower())
    } - {"python", "thon"}
    # libc10 comes with libtorch: one library that is named after a dependency vouches for the rest.
    companions = {n for user in loader.unmet[name] for n in loader.binaries[user].needed}
    stems = [n.lower().removeprefix("lib") for n in companions if n in loader.unmet]
    if any(stem.startswith(word) for stem in stems for word in words if len(word) > 2):
        return True
    own = {path.partition("/")[0] for path in scan.wheel.installed_paths}
    tops = {folder.partition("/")[0] for folder in loader.searched[name]} - own - {".", ".."}
    return any(top.lower().removeprefix("py") in words or top.lower() in words for top in tops)
