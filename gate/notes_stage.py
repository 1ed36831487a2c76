"""The stage `notes`, and finding the notes that may excuse a break."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from tftool.checks import fail_if
from tftool.config import NotesConfig
from tftool.errors import UsageError
from tftool.gate.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.progress import step
from tftool.release_notes.breaks import (
    mentions_for,
    mentions_since,
    sections_for,
)
from tftool.release_notes.build import open_changelog
from tftool.release_notes.changelog.document import Changelog, syntax_of
from tftool.release_notes.changelog.excerpt import Query, excerpt
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.check import SECTION, check_files
from tftool.release_notes.mentions import Mentions
from tftool.release_notes.project import Project, load_project
from tftool.release_notes.shipped import shipped_notes
from tftool.release_notes.sources.fragments import read_fragments
from tftool.results import Attachment
from tftool.smoke.testing.tree import SourceTree
from tftool.text import printable
from tftool.wheels.archive.wheel import Wheel


def check_notes(inputs: StageInputs) -> Outcome:
    """Check the fragments, and this version's section of the changelog."""
    with step(inputs.context.progress, "Check the notes"):
        if reason := inputs.why_files_do_not_apply:
            return skipped_stage("notes", reason)
        project = _project(inputs)
        fragments, version = read_fragments(project), _version(inputs, project)
        keeps_notes = bool(
            inputs.config.notes != NotesConfig() or project.towncrier or fragments.entries
        )
        try:
            changelog = open_changelog(project)
        except UsageError as error:  # which must not stop the other stages
            name, status = project.file.name, fail_if(keeps_notes)
            return Outcome((SECTION.result(status, name, str(error), hint=error.hint),))
        if not (keeps_notes or changelog.releases or fragments.problems):
            return skipped_stage("notes", "The project has no changelog with releases in it.")
        return check_files(project, changelog, fragments, version) + _attach(changelog, version)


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
        project, changelog = _project(inputs), Changelog("", "md")
        with suppress(UsageError):  # the notes stage reports a changelog that cannot be read
            changelog = open_changelog(project)
        mentions = mentions_for(project, changelog, previous, wheel.version)
        if mentions or mentions.lacks_history or changelog.releases:
            return mentions
    if (tree := source()) and (
        found := shipped_notes(tree.root, tree.files, previous, wheel.version)
    ):
        return found
    # Some projects put their changelog into the description.
    text = wheel.metadata.get("description", "")
    described = Changelog(text, syntax_of(Path("description"), text))
    return mentions_since(described, previous, wheel.version, pending=None)


def _attach(changelog: Changelog, version: Version | None) -> Outcome:
    """Return the version's section, for the HTML report."""
    if not (version and (sections := sections_for(changelog, version))):
        return Outcome()
    text = printable(excerpt(changelog, sections, Query(), with_titles=False))
    return Outcome(attachments=(Attachment("notes", printable(sections[0].title.text), text),))
