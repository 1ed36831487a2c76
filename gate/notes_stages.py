"""The two stages that read the changelog: `diff`, in which it excuses breaks, and `notes`."""

from contextlib import suppress
from dataclasses import replace

from packaging.version import Version

from tftool.checks import fail_if
from tftool.config import NotesConfig
from tftool.errors import UsageError
from tftool.gate.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.progress import step
from tftool.release_notes.breaks import BREAK, mentions_for, require_history, sections_for
from tftool.release_notes.build import open_changelog
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.excerpt import Query, excerpt
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.check import SECTION, check_files
from tftool.release_notes.mentions import Mentions
from tftool.release_notes.project import Project, load_project
from tftool.release_notes.sources.fragments import read_fragments
from tftool.results import Attachment, Result, Status
from tftool.text import printable, shorten
from tftool.wheels.compare.change import Break
from tftool.wheels.compare.run import compare


def compare_with_previous(inputs: StageInputs) -> Outcome:
    """Compare the release with the previous one. A break that the notes name passes."""
    if not (previous := inputs.previous()):
        return skipped_stage("diff", "No previous release was given.")
    old = previous.release
    errors = [replace(e, message=f"In the previous release: {e.message}") for e in old.errors]
    problems = Outcome((*errors, *previous.warnings))
    if not old.wheels:
        return (
            problems if problems.results else skipped_stage("diff", "There is no earlier release.")
        )

    comparison = compare(old, inputs.release, inputs.config, inputs.context.progress)
    mentions = _mentions(inputs, old.wheels[0].version) if comparison.breaks else Mentions([])
    require_history(mentions, comparison.breaks, inputs.config)
    results = [
        _judge_break(result, comparison.breaks[result], mentions)
        if result in comparison.breaks
        else result
        for result in comparison.results
    ]
    return problems + Outcome(tuple(results), silent_checks=(*comparison.checks, BREAK.id))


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


def _mentions(inputs: StageInputs, previous: Version) -> Mentions:
    if inputs.why_files_do_not_apply:
        return Mentions([])
    project, changelog = _project(inputs), Changelog("", "md")
    with suppress(UsageError):  # the notes stage reports a changelog that cannot be read
        changelog = open_changelog(project)
    return mentions_for(project, changelog, previous, _version(inputs, project))


def _judge_break(result: Result, broken: Break, mentions: Mentions) -> Result:
    if entry := mentions.entry_for(broken):
        message = f"The notes name it. {result.message}"
        return replace(result, status=Status.PASS, message=message, hint="", detail=shorten(entry))
    return replace(result, other_id=BREAK.id)


def _attach(changelog: Changelog, version: Version | None) -> Outcome:
    """Return the version's section, for the HTML report."""
    if not (version and (sections := sections_for(changelog, version))):
        return Outcome()
    text = printable(excerpt(changelog, sections, Query(), with_titles=False))
    return Outcome(attachments=(Attachment("notes", printable(sections[0].title.text), text),))
