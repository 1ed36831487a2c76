"""The search of ld.so."""

import re
from collections.abc import Sequence
from functools import cached_property

from tftool.wheels.audit.loaders.loader import Loader
from tftool.wheels.audit.manylinux import LinuxPolicy, known_policies, policy_for

_FROM_ORIGIN = re.compile(r"\$(?:ORIGIN|\{ORIGIN\})(/.*)?")


class LinuxLoader(Loader):
    """Searches RPATH and RUNPATH. The system has what the tag's policy promises."""

    def places(self, name: str, chain: Sequence[str]) -> list[str]:
        if direct := self._from_origin([name], chain[-1]):
            return direct
        return [f"{folder}/{name}" for folder in self._folders(chain)]

    def system_has(self, name: str, places: Sequence[str]) -> bool:
        # The wrong C library is the tag's fault, and is reported as that.
        return name in ("libc.so.6", "libc.so") or not self._policy or self._policy.allows(name)

    def fold(self, name: str) -> str:
        return name

    @cached_property
    def _policy(self) -> LinuxPolicy | None:
        newest = known_policies("manylinux", self.host.architecture)[-1:]
        return policy_for(self.host.platform) or next(iter(newest), None)

    def _folders(self, chain: Sequence[str]) -> list[str]:
        # RPATH is handed down to what a library loads. RUNPATH replaces it, and only musl hands
        # that down too.
        is_musl = self.host.platform.startswith("musllinux")
        if (runpath := self.binaries[chain[-1]].runpath) and not is_musl:
            return self._from_origin(runpath, chain[-1])
        folders = []
        for path in reversed(chain):
            binary = self.binaries[path]
            if is_musl or not binary.runpath:
                folders += self._from_origin(binary.runpath or binary.rpath, path)
        return folders

    def _from_origin(self, entries: Sequence[str], path: str) -> list[str]:
        """Resolve the entries that start with $ORIGIN. Others mean nothing on a user's machine."""
        matches = filter(None, map(_FROM_ORIGIN.fullmatch, entries))
        return [self.folder_of(path) + (match[1] or "") for match in matches]
