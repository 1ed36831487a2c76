"""The files that the indexes offer for a project, and uv's rules for choosing one."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import Tag
from packaging.utils import BuildTag, parse_wheel_filename
from packaging.version import Version
from unearth import Link, TargetPython
from unearth.evaluator import Evaluator, is_equality_specifier

from tftool.wheels.envs.index.settings import unreachable
from tftool.wheels.envs.interpreters import Interpreter

# It warns of a malformed `Requires-Python` in any old release, which no user can act on.
warnings.filterwarnings("ignore", category=FutureWarning, module="unearth")


@dataclass(frozen=True)
class IndexFile:
    """A wheel or an sdist that an index or a find-links location offers."""

    link: Link
    version: str
    """It is empty for a file that a requirement names by its URL."""

    @property
    def name(self) -> str:
        return self.link.filename

    @property
    def sha256(self) -> str:
        """The hash that the index gives for it. It is empty if the index gives none."""
        return next(iter((self.link.hash_option or {}).get("sha256", [])), "").lower()

    @property
    def local_path(self) -> Path | None:
        return self.link.file_path if self.link.is_file else None


@dataclass(frozen=True)
class ProjectListing:
    """What the indexes have of one project."""

    linked: list[IndexFile]
    """The files in find-links locations. uv adds them to those of each index."""
    by_index: list[list[IndexFile]]
    unread: list[str]
    """Why some locations were not read: the run is offline, or an index answered 403."""

    @property
    def groups(self) -> list[list[IndexFile]]:
        """The files of each index that knows the project, after those of find-links."""
        return [[*self.linked, *files] for files in self.by_index or [[]]]

    def raise_if_unread(self) -> None:
        """Raise `MachineError` if an index that was not read may have what was looked for."""
        if self.unread:
            raise unreachable(self.unread[0])


def choose(
    listing: ProjectListing,
    requirement: Requirement,
    interpreter: Interpreter,
    strategy: str | None,
) -> IndexFile | None:
    """Return the listed file that uv would install, or None if nothing fits."""
    groups = fitting_files(listing, requirement, interpreter)
    # This keeps a pre-release only if it is asked for or there is nothing else.
    versions = set(requirement.specifier.filter(f.version for files in groups for f in files))
    ranks = {tag: -position for position, tag in enumerate(interpreter.tags)}
    chosen = [
        max(fitting, key=lambda file: _preference(file, ranks))
        for files in groups
        if (fitting := [file for file in files if file.version in versions])
    ]
    if not chosen:
        return None
    if strategy == "unsafe-best-match":
        return max(chosen, key=lambda file: Version(file.version))
    return chosen[0]


def fitting_files(
    listing: ProjectListing, requirement: Requirement, interpreter: Interpreter
) -> list[list[IndexFile]]:
    """Return each index's files for a Python. A yanked one counts only for an exact pin."""
    evaluator = Evaluator(
        requirement.name,
        target_python=_TargetPython(interpreter),
        allow_yanked=is_equality_specifier(requirement.specifier),
    )
    return [[f for f in files if evaluator.evaluate_link(f.link)] for files in listing.groups]


def _preference(file: IndexFile, ranks: dict[Tag, int]) -> tuple[bool, Version, float, BuildTag]:
    """Return a key by which the best file is the greatest. Any wheel beats its release's sdist."""
    rank = float("-inf")
    build: BuildTag = ()
    if file.link.is_wheel:
        _, _, build, tags = parse_wheel_filename(file.name)
        rank = max(ranks[tag] for tag in tags if tag in ranks)
    return not file.link.is_yanked, Version(file.version), rank, build


class _TargetPython(TargetPython):
    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(py_ver=interpreter.version)
        self._tags = interpreter.tags

    def supported_tags(self) -> list[Tag]:
        return self._tags
