"""What the loaders of all systems share: following each binary's needs, breadth first."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Sequence

from tftool.wheels.archive.wheel import installed_path
from tftool.wheels.audit.hosts import Host
from tftool.wheels.audit.scan import Scan

PREFIX = "/<venv>"
SITE_PACKAGES = f"{PREFIX}/lib/python/site-packages"


class Loader(ABC):
    """Follows a system's search through the wheel, as it lies in a venv.

    A binary is known by its `Native.path`. A chain is the path of the binary that was loaded
    first, and then of each library that the one before needs.
    """

    def __init__(self, scan: Scan, host: Host) -> None:
        self.scan, self.host = scan, host
        natives = list(host.binaries(scan))
        self.binaries = {native.path: binary for native, binary in natives}
        self.essential = {
            native.path
            for native, binary in natives
            if (native.module or not binary.is_library) and not scan.is_left_out(native.member)
        }
        """Extension modules and programs, as opposed to plug-ins."""
        self.links: dict[str, set[str]] = {path: set() for path in self.binaries}
        """The binaries of the wheel that each one needs and finds."""
        self.roots: dict[str, set[str]] = defaultdict(set)
        """For each binary, those whose loading brings it in. One that nothing needs has itself."""
        self.from_system: dict[str, set[str]] = defaultdict(set)
        """Maps a library of the system to the binaries that need it."""
        self.unmet: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        """Maps a library that is not found, to each binary that needs it, to what loads that."""
        self.searched: dict[str, set[str]] = defaultdict(set)
        """The places at which each such library was looked for."""
        self._locations = {native.path: location_of(native.member) for native, _ in natives}
        self._at = {self.fold(location): path for path, location in self._locations.items()}
        self._load_all()

    @abstractmethod
    def places(self, name: str, chain: Sequence[str]) -> list[str]:
        """Return, in order, where the last binary of a chain looks for a library."""

    @abstractmethod
    def system_has(self, name: str, places: Sequence[str]) -> bool:
        """Return whether each machine of this kind supplies a library that the wheel does not."""

    def searches_widely(self, root: str) -> bool:
        """Return whether the wheel's code may add folders to the search for a binary's needs."""
        return False

    def fold(self, name: str) -> str:
        """Return the form in which the system compares names."""
        return name.lower()

    def loaded_name(self, path: str) -> str:
        """Return the name that finds a library without a search, once it is loaded."""
        return self.fold(self.binaries[path].soname or "")

    def file_name(self, name: str) -> str:
        """Return the name of a library's file, in the form in which names are compared."""
        return self.fold(posixpath.basename(name))

    def folder_of(self, path: str) -> str:
        """Return the folder in which a binary is installed."""
        return posixpath.dirname(self._locations[path])

    def is_needed(self, roots: set[str]) -> bool:
        """Return whether any of these binaries is one without which the wheel does not work."""
        return not self.essential or not self.essential.isdisjoint(roots)

    def is_in_use(self, roots: set[str]) -> bool:
        """Return whether any of these binaries is needed, or is named in the Python code."""
        return self.is_needed(roots) or any(self.scan.code_names(stem_of(root)) for root in roots)

    def _load_all(self) -> None:
        wanted = {self.file_name(name) for each in self.binaries.values() for name in each.needed}
        for path in self.binaries:
            if path in self.essential or self.file_name(path) not in wanted:
                self._load(path)
        reached = {
            self.loaded_name(path): path for path in sorted(set().union(*self.links.values()))
        }
        for path in self.binaries:
            if path not in self.roots:
                self._load(path)
        # Another module may have loaded a library already, from wherever it lies.
        for name in list(self.unmet):
            if found := reached.get(self.fold(name)):
                for user in self.unmet.pop(name):
                    self.links[user].add(found)

    def _load(self, root: str) -> None:
        loaded, seen = {self.loaded_name(root): root}, {root}
        pending: deque[tuple[str, ...]] = deque([(root,)])
        while pending:
            chain = pending.popleft()
            path = chain[-1]
            self.roots[path].add(root)
            for name in self.binaries[path].needed:
                if found := loaded.get(self.fold(name)) or self._search(name, chain):
                    loaded[self.fold(name)] = loaded[self.loaded_name(found)] = found
                    self.links[path].add(found)
                    if found not in seen:
                        seen.add(found)
                        pending.append((*chain, found))

    def _search(self, name: str, chain: Sequence[str]) -> str | None:
        """Return the path of a library in the wheel, or record where else it has to come from."""
        places = list(map(_normalised, self.places(name, chain)))
        if found := next(filter(None, (self._at.get(self.fold(each)) for each in places)), None):
            return found
        if self.system_has(name, places):
            self.from_system[name].add(chain[-1])
        else:
            self.unmet[name][chain[-1]].add(chain[0])
            self.searched[name].update(places)
        return None


def stem_of(path: str) -> str:
    """Return a library's file name without its suffix and version."""
    return posixpath.basename(path).partition(".")[0]


def is_command(path: str) -> bool:
    """Return whether a binary is installed among the venv's commands."""
    return ".data/scripts/" in path


def location_of(member: str) -> str:
    """Return where in the venv a member of a wheel is installed."""
    if match := re.fullmatch(r"[^/]+\.data/(?:data|(scripts))/(.*)", member):
        return _normalised(f"{PREFIX}/bin/{match[2]}" if match[1] else f"{PREFIX}/{match[2]}")
    return _normalised(f"{SITE_PACKAGES}/{installed_path(member) or member}")


def _normalised(place: str) -> str:
    return re.sub(r"/python3\.\d+t?(?=/site-packages/)", "/python", posixpath.normpath(place))
