"""Which part of the version some changes call for, by Semantic Versioning."""

from collections.abc import Iterable
from dataclasses import dataclass

from packaging.version import Version

from tftool.release_notes.model import Kind

_PARTS = ("major", "minor", "patch")


@dataclass(frozen=True)
class Bump:
    part: str
    previous: Version | None

    @property
    def version(self) -> Version | None:
        if not self.previous:
            return None
        if self.previous.is_prerelease:
            return Version(self.previous.base_version)
        numbers, index = [*self.previous.release, 0, 0][:3], _PARTS.index(self.part)
        return Version(".".join(map(str, [*numbers[:index], numbers[index] + 1, 0, 0][:3])))

    def __str__(self) -> str:
        example = f": {self.previous} to {self.version}" if self.previous else ""
        return f"The changes call for a {self.part} release{example}."

    def advice(self, version: Version | None) -> str:
        """For notes that were written for that version."""
        if version and self.previous and self.is_met_by(version):
            return f"The changes call for a {self.part} release or more, which {version} is."
        return str(self)

    def is_met_by(self, version: Version) -> bool:
        return not self.version or Version(version.base_version) >= self.version


def bump_for(kinds: Iterable[Kind | None], previous: Version | None) -> Bump:
    found = set(kinds)
    if found & {Kind.BREAKING, Kind.REMOVAL}:
        return Bump("minor" if previous and previous.major == 0 else "major", previous)
    return Bump("minor" if found & {Kind.FEATURE, Kind.DEPRECATION} else "patch", previous)
