"""Work out which part of the version must go up."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from packaging.version import Version

from tftool.release_notes.model import Kind
from tftool.versions import VersionPolicy


@dataclass(frozen=True)
class Bump:
    """Describes the smallest step from the previous version that some changes call for."""

    part: Literal["major", "minor", "patch"]
    previous: Version | None
    is_calendar: bool = False
    """Whether versions go by the date, so that all that counts is whether a patch will do."""

    @property
    def version(self) -> Version | None:
        """Return the version that the step leads to, or None if there is no previous version."""
        if not self.previous:
            return None
        if self.previous.is_prerelease:
            return Version(self.previous.base_version)
        major, minor, patch = self.previous.major, self.previous.minor, self.previous.micro
        if self.part == "major":
            return Version(f"{major + 1}.0.0")
        if self.part == "minor":
            return Version(f"{major}.{minor + 1}.0")
        return Version(f"{major}.{minor}.{patch + 1}")

    def __str__(self) -> str:
        if self.is_calendar:
            verb = "may go in" if self.part == "patch" else "call for more than"
            return f"The changes {verb} a patch release."
        example = f": {self.previous} to {self.version}" if self.previous else ""
        return f"The changes call for a {self.part} release{example}."

    def advice(self, version: Version | None) -> str:
        """Return a sentence that names the step, and says so if the chosen version takes it."""
        if version and self.previous and not self.is_calendar and self.is_met_by(version):
            return f"The changes call for at least a {self.part} release, so {version} fits."
        return str(self)

    def is_met_by(self, version: Version) -> bool:
        """Tell whether the version is at least as large a step as this one."""
        return not self.version or Version(version.base_version) >= self.version


def bump_for(
    kinds: Iterable[Kind | None], previous: Version | None, policy: VersionPolicy | None = None
) -> Bump:
    """Return the step that changes of these kinds call for. Before 1.0, a break is a minor step."""
    found = set(kinds)
    breaks = found & {Kind.BREAKING, Kind.REMOVAL}
    if policy == "calver":
        return Bump("minor" if breaks else "patch", previous, is_calendar=True)
    if breaks:
        is_before_1_0 = previous is not None and previous.major == 0
        return Bump("minor" if is_before_1_0 else "major", previous)
    if found & {Kind.FEATURE, Kind.DEPRECATION}:
        return Bump("minor", previous)
    return Bump("patch", previous)
