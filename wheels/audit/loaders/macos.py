"""The search of dyld."""

import posixpath
import re
from collections.abc import Sequence

from tftool.wheels.audit.loaders.loader import PREFIX, Loader

IN_USR_LIB = re.compile(
    r"lib(System|c\+\+(abi)?|objc|z|bz2|iconv|charset|sqlite3|xml2|curl|edit|ncurses|expat|resolv"
    r"|swift\w+)(\.\w+)*\.dylib"
)
"""The libraries of macOS that builds tend to ask for without their folder."""

_SYSTEM_FOLDERS = ("/usr/lib/", "/System/")


class MacLoader(Loader):
    """Expands `@rpath`, `@loader_path` and `@executable_path`."""

    def places(self, name: str, chain: Sequence[str]) -> list[str]:
        if name.startswith(("/", "@loader_path/", "@executable_path/")):
            return [self._expanded(name, chain[-1], chain[0])]
        if not name.startswith("@rpath/"):
            return []  # dyld puts @rpath before a bare name only for dlopen
        return [
            f"{self._expanded(entry, path, chain[0])}/{name.removeprefix('@rpath/')}"
            for path in reversed(chain)
            for entry in self.binaries[path].rpath
        ]

    def system_has(self, name: str, places: Sequence[str]) -> bool:
        is_known = name.startswith("/") or IN_USR_LIB.fullmatch(posixpath.basename(name))
        return bool(is_known) and any(place.startswith(_SYSTEM_FOLDERS) for place in places)

    def _expanded(self, entry: str, path: str, root: str) -> str:
        start, slash, rest = entry.partition("/")
        if start == "@loader_path":
            return self.folder_of(path) + slash + rest
        if start == "@executable_path":
            is_in_python = self.binaries[root].is_library
            return (f"{PREFIX}/bin" if is_in_python else self.folder_of(root)) + slash + rest
        return entry
