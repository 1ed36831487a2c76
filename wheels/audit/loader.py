"""Which libraries the Linux loader would find in a wheel, and which it would not."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Sequence

from tftool.wheels.audit.hosts import Host
from tftool.wheels.audit.scan import Scan


class Loader:
    """Follows ld.so's search through the wheel, as installed in site-packages."""

    def __init__(self, scan: Scan, host: Host) -> None:
        natives = list(host.binaries(scan))
        self.binaries = {native.path: binary for native, binary in natives}
        self.essential = {
            native.path
            for native, binary in natives
            if (native.module or not binary.is_library) and not scan.is_left_out(native.member)
        }
        """Extension modules and programs, as opposed to plug-ins."""
        self.reached: set[str] = set()
        """The paths that some other binary finds."""
        self.unmet: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """Maps a library that is not found, to each binary that needs it, to what loads that."""
        self.searched: dict[str, set[str]] = defaultdict(set)
        """The folders in which each such library was looked for."""
        wanted = {name for binary in self.binaries.values() for name in binary.needed}
        for path in self.binaries:
            if path in self.essential or posixpath.basename(path) not in wanted:
                self._load(path)
        # A library that is already loaded is found by its SONAME, wherever it lies.
        for path in self.reached:
            self.unmet.pop(self.binaries[path].soname or "", None)

    def _load(self, root: str) -> None:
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
    """Resolve search paths that start with $ORIGIN. Others mean nothing on a user's machine."""
    origin = posixpath.dirname(path) or "."
    relative = (re.fullmatch(r"\$(?:ORIGIN|\{ORIGIN\})(/.*)?", entry) for entry in entries)
    return [posixpath.normpath(origin + (match[1] or "")) for match in relative if match]
