"""The stage `notes`, and finding the notes that may excuse a break."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from tftool.config import NotesConfig
from tftool.errors import UsageError
from tftool.gate.stages.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.progress import step
from tftool.release_notes.changelog.document import Changelog, ReleaseSection, syntax_of
from tftool.release_notes.changelog.excerpt import Query, excerpt
from tftool.release_notes.changelog.several_projects import sections_about, without_entries_of
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.check import KEEPS_NO_NOTES, SECTION, check_files
from tftool.release_notes.matching.breaks import (
    is_final,
    mentions_for,
    mentions_in,
    mentions_since,
    sections_for,
)
from tftool.release_notes.matching.mentions import Mentions
from tftool.release_notes.matching.sdist_notes import shipped_notes
from tftool.release_notes.project import Project, load_project, open_changelog
from tftool.release_notes.sources.fragments import read_fragments
from tftool.results import Attachment
from tftool.smoke.testing.tree import SourceTree
from tftool.text import printable
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.workspace import workspace_around


def check_notes(inputs: StageInputs) -> Outcome:
    """Check the fragments, and this version's section of the changelog."""
    with step(inputs.context.progress, "Check the notes"):
        if reason := inputs.why_files_do_not_apply:
            return skipped_stage("notes", reason)
        own = _project(inputs)
        project = (_shared_project(inputs, own) if inputs.context.siblings else None) or own
        fragments, version = read_fragments(project), _version(inputs, own)
        keeps_notes = bool(
            project.config != NotesConfig() or project.towncrier or fragments.entries
        )
        try:
            changelog = open_changelog(project)
        except UsageError as error:  # which must not stop the other stages
            name, facts = project.file.name, {KEEPS_NO_NOTES: not keeps_notes}
            return Outcome((SECTION.found(name, str(error), facts, hint=error.hint),))
        if not (keeps_notes or changelog.releases or fragments.problems):
            shared = _shared_project(inputs, own) if project is own else None
            if shared and shared.file.exists():
                reason = f"It shares {shared.file}, which is checked with the whole workspace."
                return skipped_stage("notes", reason)
            reason = "The project has no changelog with releases in it."
            return skipped_stage("notes", reason, no_gap=True)
        sections = sections_for(changelog, version) if version else []
        if inputs.own_wheel and _is_shared(project, inputs):
            sections = _sections_about(inputs.own_wheel, changelog, inputs, since=None)
        checked = check_files(project, changelog, fragments, version, sections)
        return checked + _attach(changelog, sections)


def _is_shared(project: Project, inputs: StageInputs) -> bool:
    return (
        bool(inputs.context.siblings) and project.folder.resolve() == inputs.projects.home.resolve()
    )


def _shared_project(inputs: StageInputs, own: Project) -> Project | None:
    """Return the project whose changelog serves a member of a workspace that keeps no notes."""
    if own.file.exists() or own.config.file or own.towncrier:
        return None
    if inputs.context.siblings:
        return load_project(inputs.projects.home, inputs.projects.config.notes)
    workspace = workspace_around(own.folder)
    return load_project(workspace.root, NotesConfig()) if workspace else None


def _other_members(wheel: Wheel, own: Project, inputs: StageInputs) -> set[str]:
    workspace = workspace_around(own.folder)
    siblings = {each.name for each in inputs.context.siblings}
    return siblings.union(workspace.members if workspace else ()) - {wheel.name}


def _sections_about(
    wheel: Wheel, changelog: Changelog, inputs: StageInputs, *, since: Version | None
) -> list[ReleaseSection]:
    versions = [each.version for each in inputs.context.siblings]
    return sections_about(
        wheel.name, changelog, since=since, version=wheel.version, released_with=versions
    )


def _project(inputs: StageInputs) -> Project:
    return load_project(inputs.release.target.home, inputs.config.notes)


def _version(inputs: StageInputs, project: Project) -> Version | None:
    wheel = inputs.own_wheel
    return wheel.version if wheel else parse_version(project.version or "")


def notes_since(
    previous: Version, wheel: Wheel, inputs: StageInputs, *, source: Callable[[], SourceTree | None]
) -> Mentions:
    """Return the notes on a wheel's changes: the checkout's, or else the release's own."""
    if not inputs.why_files_do_not_apply:
        own, changelog = _project(inputs), Changelog("", "md")
        project = _shared_project(inputs, own) or own
        with suppress(UsageError):  # the notes stage reports a changelog that cannot be read
            changelog = open_changelog(project)
        if is_final(wheel.version) and (project is not own or _is_shared(own, inputs)):
            sections = _sections_about(wheel, changelog, inputs, since=previous)
            others = _other_members(wheel, own, inputs)
            own_parts = [without_entries_of(others, each) for each in sections]
            mentions = mentions_in(own_parts, changelog.syntax)
        else:
            mentions = mentions_for(project, changelog, previous, wheel.version)
        if mentions or mentions.lacks_history or changelog.releases:
            return mentions
    tree = source()
    if tree and (found := shipped_notes(tree.root, tree.files, previous, wheel.version)):
        return found
    # Some projects put their changelog into the description.
    text = wheel.metadata.get("description", "")
    described = Changelog(text, syntax_of(Path("description"), text))
    return mentions_since(described, previous, wheel.version, pending=None)


def _attach(changelog: Changelog, sections: list[ReleaseSection]) -> Outcome:
    """Return the version's section, for the HTML report."""
    if not sections:
        return Outcome()
    text = printable(excerpt(changelog, sections, Query(), with_titles=False))
    return Outcome(attachments=(Attachment("notes", printable(sections[0].title.text), text),))
