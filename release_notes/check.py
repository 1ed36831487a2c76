"""The checks of a release's notes, and `tftool notes check` as a library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.version import Version

from tftool.checks import define
from tftool.config import Config
from tftool.errors import UsageError
from tftool.outcome import Outcome
from tftool.policy import ONLY_WARNS, WARN, deciding_row
from tftool.progress import Progress, silent
from tftool.release_notes.branch import check_branch
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.insert import place_of_first_release
from tftool.release_notes.markup.placeholders import find_placeholder
from tftool.release_notes.matching.breaks import (
    ANNOUNCED,
    BREAK,
    facts_of_version,
    is_final,
    mentions_for,
    require_history,
    sections_for,
    version_objection,
)
from tftool.release_notes.matching.mentions import Mentions
from tftool.release_notes.project import Project, load_project, open_changelog
from tftool.release_notes.release import ReleaseReader
from tftool.release_notes.sources.fragments import FRAGMENT, Fragments, read_fragments
from tftool.results import Report, Result
from tftool.system.paths import relative_path
from tftool.text import plural, shorten
from tftool.waivers import conclude
from tftool.wheels.compare.change import Break
from tftool.wheels.targets import Target

_UNDATED = 'the heading still says "unreleased"'
KEEPS_NO_NOTES = "the gate cannot read the changelog of a project without fragments or settings"
SECTION = define(
    "notes.section",
    """The changelog has a section for the version, and the section is not empty.

    Users read it to decide whether to upgrade. `2.0rc1` may use the section of `2.0`, and a
    development version needs none.

    Fix: Run `tftool notes build`, or write the section by hand.
    """,
    {_UNDATED: WARN, KEEPS_NO_NOTES: WARN},
)
_PLACEHOLDER = define(
    "notes.placeholder",
    """The version's section has no text left from a template.

    Such text shows that the notes were never finished. The check looks for `<INSERT …>`,
    `<WORDS IN CAPITALS>`, and an entry that says TODO or `[Short description]`.

    Fix: Fill it in, or delete it.
    """,
)
_CONFLICT = define(
    "notes.conflict",
    """The changelog has no merge conflict markers.

    Every branch adds its note at the same place, so such markers are easily committed.

    Fix: Keep the entries that belong there, and delete the markers.
    """,
)
_PENDING = define(
    "notes.pending",
    """No fragment is left over once the version has its section.

    A fragment that arrived after the notes were built would appear under the next release.

    Fix: Run `tftool notes build`.
    """,
    ONLY_WARNS,
)
_SETTINGS = define(
    "notes.settings",
    """tftool knows each of the project's towncrier settings, and finds its template.

    Otherwise the notes may differ from towncrier's.

    Fix: Correct the setting's name, or copy the template into the project.
    """,
    ONLY_WARNS,
)


def check(
    target: Target,
    config: Config,
    *,
    version: Version | None = None,
    previous: str | None = None,
    against: str | None = None,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Check that the notes are ready, and that they name every break since `previous`.

    With `against`, this is a branch under review, whose notes need not be compiled yet.
    """
    project = load_project(target.home, config.notes)
    changelog, fragments = open_changelog(project), read_fragments(project)
    branch = [check_branch(project, fragments, against)] if against else []
    reader = ReleaseReader(
        project=project, config=config, previous=previous, python=python, progress=progress
    )
    facts = reader.read(target, needs_version=not (version or against))
    version = None if against else version or facts.version

    outcome = Outcome((*branch, *facts.problems), artifacts=facts.artifacts)
    outcome += check_files(project, changelog, fragments, version)
    if facts.previous:
        mentions = mentions_for(project, changelog, facts.previous, version)
        require_history(mentions, facts.breaks, config)
        versions = facts.previous, version or facts.previous
        results = [
            _break(result, broken, mentions, versions, config, project)
            for result, broken in facts.breaks.items()
        ]
        outcome += Outcome(tuple(results), silent_checks=(BREAK.id,))
    return conclude(outcome, config)


def check_files(
    project: Project,
    changelog: Changelog,
    fragments: Fragments,
    version: Version | None,
    sections: Sequence[ReleaseSection] | None = None,
) -> Outcome:
    """Check the fragments and, if a version is being released, its section of the changelog.

    In a changelog that several projects share, `sections` are those about this one.
    """
    name = relative_path(project.file, project.folder)
    results = [_SETTINGS.found("towncrier", text) for text in project.warnings]
    results += fragments.problems
    if changelog.conflict:
        results.append(_CONFLICT.found(name, changelog.conflict))
    if not (version and is_final(version)):
        results.append(SECTION.skipped(name, "This is not a release yet.", no_gap=True))
        return Outcome(tuple(results), silent_checks=(FRAGMENT.id, _CONFLICT.id))
    sections = sections_for(changelog, version) if sections is None else sections
    results += [_section(project, changelog, sections, version), *_placeholders(name, sections)]
    if fragments.entries and sections:
        message = f"{plural(len(fragments.entries), 'fragment')} did not make it into the notes."
        results.append(_PENDING.found(name, message))
    return Outcome(tuple(results), silent_checks=(FRAGMENT.id, _CONFLICT.id, _PLACEHOLDER.id))


def _section(
    project: Project, changelog: Changelog, sections: Sequence[ReleaseSection], version: Version
) -> Result:
    name = relative_path(project.file, project.folder)
    hint = f"Run `tftool notes build --version {version}`, or write it by hand."
    if not project.file.exists():
        return SECTION.found(name, "There is no changelog.", hint=hint)
    if not sections:
        message = f"It has no section for {version}."
        if changelog.unclosed_block:
            return SECTION.found(name, f"{message} {changelog.unclosed_block}", hint="Close it.")
        try:
            if not changelog.releases:
                place_of_first_release(changelog, project.start_marker)
        except UsageError as error:
            return SECTION.found(name, str(error), hint=error.hint)
        return SECTION.found(name, message, hint=hint)
    if not any(each.entries for each in sections):
        return SECTION.found(name, f"The section for {version} is empty.", hint=hint)
    title = sections[0].title
    if title.is_unreleased and not version.is_prerelease:
        message = f"The heading still says {title.text!r}."
        return SECTION.found(name, message, {_UNDATED: True}, hint="Give it the date.")
    return SECTION.passed(name, title.text)


def _placeholders(name: str, sections: Sequence[ReleaseSection]) -> Iterator[Result]:
    seen = set()
    for node in (node for each in sections for node in (each.node, *each.node.walk())):
        is_code = node.text.startswith(("```", "~~~"))
        if not is_code and (found := find_placeholder(node.text)) and found not in seen:
            seen.add(found)
            message = f"It is left from a template, in line {node.start + 1} of {name}."
            yield _PLACEHOLDER.found(shorten(found, 80), message)


def _break(
    found: Result,
    broken: Break,
    mentions: Mentions,
    versions: tuple[Version, Version],
    config: Config,
    project: Project,
) -> Result:
    """Turn a failure of the comparison into the verdict on its release note."""
    entry, policy = mentions.announcement_of(broken), config.version_policy
    facts = {ANNOUNCED: entry, **facts_of_version(*versions, policy, is_announced=bool(entry))}
    row = deciding_row(BREAK.policy, facts)
    entry = shorten(entry)
    if row == ANNOUNCED:
        result = BREAK.passed(found.subject, "The notes name it.", detail=entry)
        return replace(result, artifact=found.artifact, excused_by=entry)
    reason, hint = version_objection(row, policy) or (
        mentions.only_drafted(broken) or "The notes do not announce this break.",
        BREAK.fix.replace("the changelog", project.file.name),
    )
    return BREAK.found(
        found.subject,
        f"{reason} {found.message}",
        facts,
        hint=hint,
        detail=entry or found.detail,
        file=found.file,
        line=found.line,
        artifact=found.artifact,
        other_id=found.id,
    )
