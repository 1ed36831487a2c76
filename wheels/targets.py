"""The front door of this package: from a TARGET on the command line to the files of a release."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement

from tftool.errors import MachineError, UsageError
from tftool.outcome import Outcome
from tftool.results import Artifact, CheckFailedError, Result
from tftool.wheels.acquire.build import Built, build
from tftool.wheels.acquire.download import download, download_sdist
from tftool.wheels.archive.folder import SDIST_SUFFIXES, distributions_in, is_wheel_name
from tftool.wheels.archive.wheel import (
    Wheel,
    describe_file,
    open_wheel,
    project_name,
    release_of,
    sha256_of,
)
from tftool.wheels.envs.checks import COMPATIBLE
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.projects.declared import PROJECT_FILES, is_built_from, is_checkout_of
from tftool.wheels.projects.workspace import checkout_of
from tftool.wheels.store.snapshots import snapshot

_FOLDER_NAMES = ("artifacts", "build", "dist", "out", "output", "src", "wheelhouse", "wheels")
_KINDS = "Give a wheel, an sdist, a folder of wheels, a project folder or a requirement."


@dataclass(frozen=True)
class Target:
    """What the user gave as TARGET, and which kind of thing it is."""

    kind: Literal["wheel", "sdist", "wheels", "project", "requirement"]
    text: str

    @property
    def path(self) -> Path:
        return Path(self.text)

    @property
    def home(self) -> Path:
        """The folder whose configuration and tests apply."""
        return self.path if self.kind == "project" else Path()

    @property
    def extras(self) -> tuple[str, ...]:
        """The extras that a requirement asks for, as in `keras[torch]`."""
        return tuple(sorted(Requirement(self.text).extras)) if self.kind == "requirement" else ()

    @property
    def is_on_index(self) -> bool:
        """Whether this is a requirement that names a release, and not a file's URL."""
        return self.kind == "requirement" and not Requirement(self.text).url

    @property
    def sibling_folders(self) -> tuple[str, ...]:
        """Where to find wheels that are released together, and so may require each other."""
        return (self.text,) if self.kind == "wheels" else ()

    def source_of(self, wheel: Wheel) -> Path | None:
        """Return the project folder that a wheel was built from, if that is at hand.

        For wheel files, this is the current folder if it states the same name and no other version.
        """
        if self.kind == "project":
            return self.path
        is_local = self.kind in ("wheel", "wheels")
        return self.home if is_local and is_checkout_of(wheel, self.home) else None

    def is_own_source(self, source: Path, context: RunContext) -> bool:
        """Return whether this target's project folder or sdist is the user's own."""
        if context.is_foreign or self.kind == "requirement":
            return False
        return source.is_dir() or is_built_from(project_name(source), self.home)

    def owns(self, wheel: Wheel) -> bool:
        """Return whether the tests, notes and diagrams in `home` are meant for this wheel."""
        return self.kind == "project" or is_built_from(wheel.name, self.home)


def parse_target(text: str) -> Target:
    """Decide which kind of target a command-line argument is, or raise `UsageError`."""
    path = Path(text)
    if text and os.path.isdir(text):
        if any((path / name).exists() for name in PROJECT_FILES):
            return Target("project", text)
        if any(map(is_wheel_name, path.iterdir())):
            return Target("wheels", text)
        if (path / "tftool.toml").exists():
            return Target("project", text)
        if not any(path.iterdir()) or any(path.glob("*.tar.gz")):
            return Target("wheels", text)  # a build that left no wheel is a failure, not a typo
        raise UsageError(f"{text} has no wheels, pyproject.toml or setup.py.", _KINDS)
    if os.path.exists(text):
        if not os.path.isfile(text) or not os.access(text, os.R_OK):
            raise UsageError(f"{text} is not a readable file.")
        if text.lower().endswith(".whl"):
            return Target("wheel", text)
        if text.lower().endswith(SDIST_SUFFIXES):
            return Target("sdist", text)
        raise UsageError(f"{text} is neither a wheel nor an sdist.", _KINDS)
    if text.lower() in _FOLDER_NAMES:
        # Otherwise a forgotten build would download and run a stranger's package.
        raise UsageError(f"There is no folder {text}.", f"For the package, write '{text}>=0'.")
    if "://" not in text and (
        os.path.dirname(text) or text.lower().endswith((".whl", *SDIST_SUFFIXES))
    ):
        raise UsageError(f"{text} does not exist.")
    if re.fullmatch(r"v?\d+(\.\d+)+", text):
        hint = f"Name the project too, as in 'NAME=={text.removeprefix('v')}'."
        raise UsageError(f"{text} is only a version.", hint)
    try:
        url = Requirement(text).url
    except InvalidRequirement as error:
        raise UsageError(f"{text!r} is neither a path nor a requirement.", _KINDS) from error
    if url and not url.partition("#")[0].endswith((".whl", *SDIST_SUFFIXES)):
        raise UsageError(f"{url} is not the URL of a wheel or an sdist.", _KINDS)
    return Target("requirement", text)


@dataclass
class Release:
    """The wheels and the sdist that a target gives. `obtain` makes one."""

    target: Target
    wheels: list[Wheel] = field(default_factory=list)
    sdists: list[Path] = field(default_factory=list)
    """A sound release has one at most, but a folder may hold leftovers."""
    artifacts: list[Artifact] = field(default_factory=list)
    """The name and hash of each file, even of one that could not be opened."""
    build_results: list[Result] = field(default_factory=list)
    errors: list[Result] = field(default_factory=list)
    """The failures that kept a wheel from being built, downloaded or opened."""
    sdist_obstacle: str = ""
    """Why the index's sdist could not be fetched, if it could not."""
    local_builds: set[Path] = field(default_factory=set)
    """The wheels that the standard build made just now."""
    _obtained_for: dict[Path, list[Wheel]] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether these are all the wheels of the release, as in a folder."""
        return self.target.kind == "wheels"

    @property
    def files(self) -> list[Path]:
        """The sdists and the wheels."""
        return [*self.sdists, *(wheel.path for wheel in self.wheels)]

    @property
    def published_files(self) -> list[Path]:
        """The files that came from the index, and so will not be uploaded."""
        return self.files if self.target.kind == "requirement" else []

    @property
    def checkout(self) -> Path | None:
        """The folder that the files were built from, if it is at hand."""
        if self.target.kind == "project":
            return self.target.path
        return None if self.published_files else checkout_of(self.wheels, self.target.home)

    @property
    def outcome(self) -> Outcome:
        """What getting the files found."""
        return Outcome(results=(*self.build_results, *self.errors), artifacts=tuple(self.artifacts))

    def sha256_of(self, path: Path) -> str:
        """Return the hash that one of the release's files had when it was added."""
        return next(each.sha256 for each in self.artifacts if each.file == path.name)

    def sdist_of(self, wheel: Wheel) -> Path | None:
        """Return the sdist that has the wheel's name and version, if the release has one."""
        return next((p for p in self.sdists if release_of(p) == release_of(wheel.path)), None)

    def wheels_for(self, interpreter: Interpreter) -> list[Wheel]:
        """Return the wheels to test on a Python. A download for another Python is not one."""
        wheels = self._obtained_for.get(interpreter.path, self.wheels)
        return list(filter(interpreter.fits, wheels))


def obtain(
    target: Target,
    interpreters: Sequence[Interpreter],
    context: RunContext,
    *,
    for_install: bool = False,
    with_sdist: bool = False,
) -> Release:
    """Find, download or build a target's wheels, so that each Python has one if it can.

    With `for_install`, the wheels are copies in the cache, which cannot change during the run.
    With `with_sdist`, a release from the index gets its sdist too.
    """
    release = Release(target)
    for position, interpreter in enumerate(interpreters):
        if position > 0 and not _needs_its_own(release, interpreter, context):
            continue
        release._obtained_for[interpreter.path] = []
        try:
            built, sdists = _files_of(target, interpreter, context)
        except CheckFailedError as failure:
            release.errors.append(replace(failure.result, python=interpreter.label))
            continue
        release.build_results += built.results
        paths = [_add(release, path, context, as_copy=for_install) for path in built.wheels]
        release._obtained_for[interpreter.path] = [w for w in release.wheels if w.path in paths]
        if built.is_local_build:
            release.local_builds.update(paths)
        # If a project is built for several Pythons, the first build's sdist is the release's.
        if not release.sdists:
            release.sdists += [_add(release, p, context, as_copy=for_install) for p in sdists]
    if with_sdist and target.is_on_index and release.wheels and not release.sdists:
        _add_published_sdist(release, context, as_copy=for_install)
    return release


def _add_published_sdist(release: Release, context: RunContext, *, as_copy: bool) -> None:
    wheel = release.wheels[0]
    try:
        if sdist := download_sdist(wheel.name, wheel.version, context):
            release.sdists.append(_add(release, sdist, context, as_copy=as_copy))
    except MachineError as error:  # some mirrors serve only wheels, and those can still be tested
        release.sdist_obstacle = str(error)


def _needs_its_own(release: Release, interpreter: Interpreter, context: RunContext) -> bool:
    """Each Python gets its own download. It gets its own build only if no wheel fits it yet."""
    kind = release.target.kind
    can_rebuild = kind == "sdist" or (kind == "project" and not context.config.build.command)
    return kind == "requirement" or (can_rebuild and not release.wheels_for(interpreter))


def _files_of(
    target: Target, interpreter: Interpreter, context: RunContext
) -> tuple[Built, list[Path]]:
    """Return the target's wheels, and its sdists."""
    path = target.path
    if target.kind == "wheels":
        files = distributions_in(path)
        if wheels := tuple(filter(is_wheel_name, files)):
            return Built(wheels), [file for file in files if file not in wheels]
        hint = "Build the wheels first, or name an sdist itself."
        raise COMPATIBLE.error(path.name, f"{path} holds no wheel.", hint=hint)
    if target.kind == "requirement":
        path = download(Requirement(target.text), interpreter, context)
    if target.kind != "project" and is_wheel_name(path):
        return Built((path,)), []
    built = build(path, interpreter, context, is_own=target.is_own_source(path, context))
    sdist = built.sdist if target.kind == "project" else path
    return built, [sdist] if sdist else []


def _add(release: Release, path: Path, context: RunContext, *, as_copy: bool) -> Path:
    """Add a file to the release, and open it if it is a wheel. Return the path in use."""
    if as_copy:
        path, artifact = snapshot(path, context.cache)
    else:
        artifact = describe_file(path, sha256_of(path))
    if artifact not in release.artifacts:
        release.artifacts.append(artifact)
        try:
            if is_wheel_name(path):
                release.wheels.append(open_wheel(path))
        except CheckFailedError as failure:
            release.errors.append(replace(failure.result, artifact=path.name))
    return path
