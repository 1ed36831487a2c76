"""What only the wheels can say about a release: a dynamic version, and its breaks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from packaging.version import Version

from tftool.config import Config
from tftool.errors import UsageError
from tftool.progress import Progress
from tftool.release_notes.build import NotesRequest
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.matching.breaks import unwaived
from tftool.release_notes.project import Project
from tftool.results import Artifact, Result, Status
from tftool.wheels.compare.change import Break
from tftool.wheels.compare.previous import fetch_previous
from tftool.wheels.compare.run import compare
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter
from tftool.wheels.projects.declared import PROJECT_FILES
from tftool.wheels.targets import Release, Target, obtain, parse_target


@dataclass(frozen=True, kw_only=True)
class ReleaseFacts:
    """What a release's wheels say that matters to its notes."""

    version: Version | None
    previous: Version | None = None
    breaks: dict[Result, Break] = field(default_factory=dict)
    artifacts: tuple[Artifact, ...] = ()
    problems: tuple[Result, ...] = ()
    """What kept the wheels from being built, opened or fully compared."""


@dataclass(frozen=True, kw_only=True)
class ReleaseReader:
    """Builds or fetches a release's wheels, if its notes need them."""

    project: Project
    config: Config
    previous: str | None
    python: str | None
    progress: Progress
    with_both: Callable[[Release, Release, Interpreter, RunContext], None] | None = None
    """Is called with the old and the new release, while their files exist."""

    def read(self, target: Target, *, needs_version: bool) -> ReleaseFacts:
        """Return the facts. Nothing is built if the project's settings say all that is asked."""
        declared = parse_version(self.project.version or "") if target.kind == "project" else None
        if not self.previous and (declared or not needs_version):
            return ReleaseFacts(version=declared)
        interpreter = find_interpreter(self.python)
        with open_context(self.config, self.progress, home=target.home) as context:
            new = obtain(target, [interpreter], context)
            facts = ReleaseFacts(
                version=max((wheel.version for wheel in new.wheels), default=declared),
                artifacts=tuple(new.artifacts),
                problems=tuple(new.errors),
            )
            if not self.previous:
                return facts
            old = fetch_previous(self.previous, new, interpreter, context).release
            comparison = compare(old, new, self.config, self.progress)
            if self.with_both:
                self.with_both(old, new, interpreter, context)
        return replace(
            facts,
            previous=old.wheels[0].version if old.wheels and new.wheels else None,
            breaks=comparison.breaks,
            artifacts=(*new.artifacts, *old.artifacts),
            problems=(*new.errors, *old.errors, *comparison.gaps),
        )

    def complete(self, request: NotesRequest, target: str, *, has_version: bool) -> NotesRequest:
        """Fill in the breaks that no waiver covers, and the version unless the user chose one."""
        folder = self.project.folder
        is_buildable = target != "." or any((folder / name).exists() for name in PROJECT_FILES)
        if not (is_buildable or self.previous or self.project.version):
            if request.unreleased_if_tagged:
                return request
            raise UsageError(
                "There is no project here to take the version from.", "Give --version."
            )
        parsed = parse_target(target) if is_buildable else Target("project", target)
        facts = self.read(parsed, needs_version=not has_version)
        for failure in (each for each in facts.problems if each.status is Status.FAIL):
            raise UsageError(f"{failure.subject}: {failure.message}", "`tftool build` shows more.")
        # A development version is a guess, so its notes stay unreleased.
        if not has_version and facts.version and not facts.version.is_devrelease:
            version = Version(facts.version.public)
            declared = self.project.version or ""
            spelling = declared if parse_version(declared) == version else ""
            request = replace(request, version=version, spelling=spelling)
        breaks = unwaived(facts.breaks, self.config)
        return replace(request, breaks=breaks, broken_since=facts.previous)
