"""The projects that one run of the gate judges: a target, several, or a workspace's members."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from tftool.config import (
    Config,
    NotesConfig,
    TestsConfig,
    inheriting,
    is_configured,
    written_settings,
)
from tftool.errors import UsageError
from tftool.smoke.built_in import built_in_names
from tftool.wheels.archive.folder import distributions_in
from tftool.wheels.projects.workspace import workspace_at
from tftool.wheels.targets import Target


@dataclass(frozen=True)
class GateMember:
    """One target, and the settings for it."""

    target: Target
    config: Config
    has_own_settings: bool = False
    """Whether it has waivers of its own, besides those of the whole run."""

    @property
    def gets_the_whole_job(self) -> bool:
        """Whether it is tested, and compared with its last release, without being asked."""
        return self.target.kind == "project" and not self.config.quick

    @property
    def runs_tests(self) -> bool:
        enabled = self.config.tests.enabled
        return self.gets_the_whole_job if enabled is None else enabled

    @property
    def replays(self) -> bool:
        enabled = self.config.replay.enabled
        return not self.config.quick if enabled is None else enabled


@dataclass(frozen=True)
class ProjectSet:
    """The members that get one verdict."""

    members: Sequence[GateMember]
    home: Path
    """The folder of the settings, the baseline and the changelog that they share."""
    config: Config

    @property
    def root(self) -> GateMember | None:
        """The folder that holds the members, if it is none itself and may have tests for them."""
        is_member = self.has_member_at(self.home)
        may_have_tests = not is_member and (self.config.tests.paths or workspace_at(self.home))
        return (
            GateMember(Target("project", str(self.home)), self.config) if may_have_tests else None
        )

    def has_member_at(self, folder: Path) -> bool:
        """Return whether a folder is the home of one of the members."""
        return any(each.target.home.resolve() == folder.resolve() for each in self.members)


def single_project(target: Target, config: Config) -> ProjectSet:
    """Return the set that has just one target."""
    return ProjectSet([GateMember(target, config)], target.home, config)


def find_projects(targets: Sequence[Target], configure: Callable[[Path], Config]) -> ProjectSet:
    """Find what the targets on a command line stand for. `configure` reads a folder's settings."""
    targets = _as_their_folder(list(dict.fromkeys(targets)))
    home = targets[0].home if len(targets) == 1 else Path()
    config = configure(home)
    found = [each for target in targets for each in _in_workspace(target, config)]
    if found == targets and len(targets) == 1:
        return single_project(targets[0], config)

    def member(target: Target) -> GateMember:
        if target.home.resolve() == home.resolve():
            return GateMember(target, config)
        shared = _for_every_member(config)
        if not is_configured(target.home):
            return GateMember(target, shared)
        # The root's waivers are applied to the whole run.
        shared, (_, written) = structs.replace(shared, waive=()), written_settings(target.home)
        own = inheriting(configure(target.home), shared, written)
        return GateMember(target, own, has_own_settings=True)

    return ProjectSet([member(each) for each in dict.fromkeys(found)], home, config)


def as_one_target(projects: ProjectSet) -> ProjectSet:
    """Return the one target whose work shards can divide. In a workspace that is the root."""
    at_home = [each for each in projects.members if each.target.home == projects.home]
    if len(at_home) != 1:
        raise UsageError(
            "Shards and the matrix need one target.",
            "Build the members into one folder, as `uv build --all-packages` does, and give that.",
        )
    return single_project(at_home[0].target, projects.config)


def _as_their_folder(targets: list[Target]) -> list[Target]:
    """Take `dist/*` for `dist/`, since those files are one release."""
    files, folder = {each.path for each in targets}, targets[0].path.parent
    are_files = len(targets) > 1 and all(each.kind in ("wheel", "sdist") for each in targets)
    is_all = are_files and files == set(distributions_in(folder))
    return [Target("wheels", str(folder))] if is_all else targets


def _in_workspace(target: Target, config: Config) -> list[Target]:
    """A build command of the project's own is taken to build all that is released."""
    may_be_root = target.kind == "project" and not config.build.command
    workspace = workspace_at(target.path) if may_be_root else None
    folders = workspace.packages.values() if workspace else ()
    return [target if f == target.path else Target("project", str(f)) for f in folders] or [target]


def _for_every_member(config: Config) -> Config:
    """Return the shared settings, without those that name the root's own files or modules."""
    smoke, tests = config.smoke, config.tests
    return structs.replace(
        config,
        smoke=structs.replace(
            smoke,
            suites=tuple(each for each in smoke.suites if each in built_in_names()),
            preload=None,
        ),
        tests=TestsConfig(
            enabled=tests.enabled, required=tests.required, budget=tests.budget, select=tests.select
        ),
        diff=structs.replace(config.diff, public=()),
        notes=NotesConfig(git=config.notes.git, tag_prefix=config.notes.tag_prefix),
        diagram=(),
    )
