"""Find the notes of a project that has one file for each release."""

import datetime
import glob
import re
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.towncrier_settings import fill_in

_VERSION_SLOT = "\x01"
_DATE_SLOT = "\x02"


@dataclass(frozen=True)
class ReleaseFiles:
    """Names the files by towncrier's `filename`, such as `{version}-notes.rst`."""

    folder: Path
    pattern: str
    name: str

    def existing(self) -> dict[Path, Version | None]:
        """Return each file with the version in its name, the newest first."""
        slotted = Path(self._name(_VERSION_SLOT, _DATE_SLOT)).as_posix()
        wildcard = glob.escape(slotted).replace(_VERSION_SLOT, "*").replace(_DATE_SLOT, "*")
        exact = re.escape(slotted).replace(_DATE_SLOT, r"\d{4}-\d\d-\d\d")
        exact = exact.replace(_VERSION_SLOT, r"(v?\d[\w.!+-]*)")

        found = {}
        for name in sorted(glob.glob(wildcard, root_dir=self.folder), reverse=True):
            if match := re.fullmatch(exact, Path(name).as_posix()):
                found[self.folder / name] = parse_version(match[1]) if match.groups() else None
        return dict(sorted(found.items(), key=lambda item: item[1] or Version("0"), reverse=True))

    def file_for(self, version: str, date: datetime.date) -> Path:
        """Return the release's file: the one that exists, or else a new one."""
        for path, other in self.existing().items():
            if other and other == parse_version(version):
                return path
        return self.folder / self._name(version, str(date))

    def _name(self, version: str, date: str) -> str:
        return fill_in("filename", self.pattern, name=self.name, version=version, project_date=date)
