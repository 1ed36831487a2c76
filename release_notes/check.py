"""`tftool notes check` as a library."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from tftool.config import Config
from tftool.errors import UsageError
from tftool.progress import Progress, silent
from tftool.release_notes.breaks import mentions_since, sections_for
from tftool.release_notes.build import open_changelog
from tftool.release_notes.changelog.document import LINK_DEFINITION, Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.gather import gather
from tftool.release_notes.markup import without_comments
from tftool.release_notes.placeholders import find_placeholder
from tftool.release_notes.project import Project, load_project
from tftool.release_notes.release import read_release
from tftool.release_notes.sources.fragments import Fragments, read_fragments
from tftool.release_notes.sources.history import FETCH_ALL, open_repository
from tftool.release_notes.sources.messages import declares_note, entries_in
from tftool.results import Report, Result, Status
from tftool.text import plural, shorten
from tftool.waivers import conclude, waive
from tftool.wheels.compare.change import Change
from tftool.wheels.targets import Target

CHECKS = ("notes.section", "notes.placeholder", "notes.fragment")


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
    """With `against` this is a branch under review, whose notes need not be compiled yet."""
    project = load_project(target.home, config.notes)
    changelog, fragments = open_changelog(project), read_fragments(project)
    results = [_branch(project, fragments, against)] if against else []
    needs_version = not (version or against)
    release = read_release(target, previous, project, config, needs_version, python, progress)
    version = version or release.version
    is_final = not against and bool(version and not version.is_devrelease)
    results += [
        *release.results,
        *check_files(project, changelog, fragments, version if is_final else None),
    ]
    if release.previous:
        pending = None if is_final else gather(project, changelog, None).entries
        mentions = mentions_since(
            changelog, release.previous, version if is_final else None, pending
        )
        for change in release.breaks:
            results.append(_break(change, mentions.cover(change), project, config))
    ran = [*CHECKS, *(["notes.break"] if release.previous else [])]
    return conclude(release.artifacts, results, config, ran=ran)


def check_files(
    project: Project, changelog: Changelog, fragments: Fragments, version: Version | None
) -> list[Result]:
    """Without a version, nothing is being released yet."""
    name = os.path.relpath(project.file, project.folder)
    results = [
        Result("notes.settings", "towncrier", Status.WARN, text) for text in project.warnings
    ]
    results += fragments.problems
    if not version:
        return [*results, Result("notes.section", name, Status.SKIP, "This is not a release yet.")]
    sections = sections_for(changelog, version)
    results += [_section(project, name, sections, version), *_placeholders(name, sections)]
    if fragments.entries and sections:
        message = f"{plural(len(fragments.entries), 'fragment')} did not make it into the notes."
        results.append(
            Result("notes.pending", name, Status.WARN, message, "Run `tftool notes build`.")
        )
    return results


def _section(
    project: Project, name: str, sections: Sequence[ReleaseSection], version: Version
) -> Result:
    hint = f"Run `tftool notes build --version {version}`, or write it by hand."
    if not sections:
        problem = (
            f"It has no section for {version}."
            if project.file.exists()
            else "There is no changelog."
        )
        return Result("notes.section", name, Status.FAIL, problem, hint)
    if not any(_says_something(node, each) for each in sections for node in each.node.walk()):
        return Result(
            "notes.section", name, Status.FAIL, f"The section for {version} is empty.", hint
        )
    if sections[0].title.is_unreleased and not version.is_prerelease:
        message = f"The heading still says {sections[0].title.text!r}."
        return Result("notes.section", name, Status.WARN, message, "Give it the date.")
    return Result("notes.section", name, Status.PASS, sections[0].title.text)


def _says_something(node: OutlineNode, release: ReleaseSection) -> bool:
    is_frame = node.type == "heading" or node.text == release.title.byline
    has_words = re.search(r"\w", without_comments(node.text))
    return bool(has_words) and not is_frame and not LINK_DEFINITION.match(node.text)


def _placeholders(name: str, sections: Sequence[ReleaseSection]) -> Iterator[Result]:
    seen = set()
    for node in (node for each in sections for node in (each.node, *each.node.walk())):
        is_code = node.text.startswith(("```", "~~~"))
        if not is_code and (found := find_placeholder(node.text)) and found not in seen:
            seen.add(found)
            message = f"It is left from a template, in line {node.start + 1} of {name}."
            yield Result(
                "notes.placeholder",
                shorten(found, 80),
                Status.FAIL,
                message,
                "Fill it in, or delete it.",
            )


def _break(change: Change, entry: str, project: Project, config: Config) -> Result:
    """A waiver may name either check: `notes.break`, or the one of `diff`."""
    found = change.result
    if entry:
        return replace(
            found,
            id="notes.break",
            status=Status.PASS,
            message="The notes name it.",
            hint="",
            detail=shorten(entry),
        )
    return replace(
        waive(found, config.waive),
        id="notes.break",
        message=f"The notes do not name this break. {found.message}",
        hint=(
            f"Say in {project.file.name} what became of it, with its name in backticks. "
            "`tftool notes build --previous` drafts the entry."
        ),
    )


def _branch(project: Project, fragments: Fragments, against: str) -> Result:
    repository = open_repository(project)
    if not repository:
        raise UsageError("--against needs the project's git history.")
    git, tip = repository.git, repository.resolve(against)
    if not (base := git.maybe("merge-base", tip, "HEAD")):
        raise UsageError(f"HEAD and {against} have no commit in common here.", FETCH_ALL)
    is_changed = git.ask("diff", "--name-only", "--relative", base, "--", *project.config.paths)
    options = ("-z", "--name-only", "--find-renames=100%", "--diff-filter=AM", "--relative")
    grown = git.ask("diff", *options, base).split("\0")
    grown += git.ask("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    notes = {path for entry in fragments.entries for path in entry.fragments}
    found = [path for path in grown if Path(project.folder, path) in notes]
    name, now = os.path.relpath(project.file, project.folder), open_changelog(project)
    before = Changelog(git.maybe("show", f"{base}:./{name}"), now.syntax)
    found += [name] * (now.entry_count > before.entry_count)
    found += [
        f"commit {each.hash[:7]}"
        for each in (repository.commits([tip]) if project.config.git else ())
        if declares_note(each.message) or entries_in(each.hash, each.message, each.is_merge)
    ]
    if found:
        return Result("notes.branch", against, Status.PASS, f"The branch's note is in {found[0]}.")
    if not is_changed:
        return Result("notes.branch", against, Status.SKIP, "The branch changes nothing.")
    hint = (
        "Run `tftool notes add`, or put `RELNOTES=n/a` in a commit message if users will not "
        "notice."
    )
    return Result("notes.branch", against, Status.FAIL, "The branch adds no release note.", hint)
