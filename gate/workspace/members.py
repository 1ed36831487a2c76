"""The projects that one run of the gate judges: a target, several, or a workspace's members."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from tftool.config import Config, NotesConfig, TestsConfig, is_configured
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


@dataclass(frozen=True)
class ProjectSet:
    """The members that get one verdict."""

    members: Sequence[GateMember]
    home: Path
    """The folder of the settings, the baseline and the changelog that they share."""
    config: Config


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
        if is_configured(target.home):
            return GateMember(target, configure(target.home), has_own_settings=True)
        return GateMember(target, _for_every_member(config))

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
        tests=TestsConfig(enabled=tests.enabled, budget=tests.budget, select=tests.select),
        diff=structs.replace(config.diff, public=()),
        notes=NotesConfig(git=config.notes.git, tag_prefix=config.notes.tag_prefix),
        diagram=(),
    )
