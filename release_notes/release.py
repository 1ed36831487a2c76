"""What only the wheels can say about a release: a dynamic version, and its breaks."""

from dataclasses import dataclass, field, replace

from packaging.version import Version

from tftool.config import Config
from tftool.errors import UsageError
from tftool.progress import Progress
from tftool.release_notes.build import NotesRequest
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.project import Project
from tftool.results import Artifact, Result, Status
from tftool.waivers import waive
from tftool.wheels.compare.change import Change, Side
from tftool.wheels.compare.previous import fetch_previous
from tftool.wheels.compare.run import compare
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.stock import open_stock
from tftool.wheels.targets import PROJECT_FILES, Target, parse_target

_NOT_ABOUT_NOTES = ("build.extension", "diff.import", "diff.size")


@dataclass
class ReadRelease:
    version: Version | None
    previous: Version | None = None
    breaks: list[Change] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    """Whatever else failed or warned in building, opening and comparing them."""


def read_release(
    target: Target,
    previous: str | None,
    project: Project,
    config: Config,
    needs_version: bool,
    python: str | None,
    progress: Progress,
) -> ReadRelease:
    """Nothing is built if the project's settings say all that is asked."""
    declared = parse_version(project.version or "") if target.kind == "project" else None
    if not previous and (declared or not needs_version):
        return ReadRelease(declared)
    interpreter = find_interpreter(python)
    with open_stock(config, progress, for_install=False) as stock:
        new = stock.add(target, interpreter)
        old = fetch_previous(previous, new, stock, interpreter) if previous else Side([])
        changes = compare(old, Side(new, target.kind == "wheels"), config.diff, progress)
    unnoted = (change.result for change in changes if not change.note)
    others = [each for each in (*stock.results, *unnoted) if each.id not in _NOT_ABOUT_NOTES]
    return ReadRelease(
        max((wheel.version for wheel in new), default=declared),
        old.wheels[0].version if old.wheels and new else None,
        [change for change in changes if change.note and change.result.status is Status.FAIL],
        stock.artifacts,
        [
            each
            for each in others
            if each.status is Status.FAIL
            or (each.id == "diff.unread" and each.status is Status.WARN)
        ],
    )


def complete_request(
    request: NotesRequest,
    target: str,
    previous: str | None,
    project: Project,
    config: Config,
    has_version: bool,
    python: str | None,
    progress: Progress,
) -> NotesRequest:
    """Fill in the target's version, unless one was chosen, and the breaks that no waiver covers."""
    is_buildable = target != "." or any((project.folder / name).exists() for name in PROJECT_FILES)
    if not (is_buildable or previous or project.version):
        if request.may_wait:
            return request
        raise UsageError("There is no project here to take the version from.", "Give --version.")
    parsed = parse_target(target) if is_buildable else Target("project", target)
    release = read_release(parsed, previous, project, config, not has_version, python, progress)
    if failed := [each for each in release.results if each.status is Status.FAIL]:
        raise UsageError(f"{failed[0].subject}: {failed[0].message}", "`tftool build` shows more.")
    # A development version is a guess, so its notes stay unreleased.
    version = release.version if release.version and not release.version.is_devrelease else None
    breaks = [
        change
        for change in release.breaks
        if not any(
            waive(result, config.waive).waiver
            for result in (change.result, replace(change.result, id="notes.break"))
        )
    ]
    chosen = request.version if has_version else version and Version(version.public)
    return replace(request, version=chosen, breaks=breaks, broken_since=release.previous)
