"""Whether a branch under review adds a release note."""

from pathlib import Path

from tftool.checks import define
from tftool.errors import MachineError, UsageError
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.project import Project, open_file
from tftool.release_notes.sources.fragments import Fragments
from tftool.release_notes.sources.history import (
    UNSHALLOW_HINT,
    missing_history_error,
    open_repository,
)
from tftool.release_notes.sources.messages import declares_note, entries_in
from tftool.results import Result
from tftool.system.paths import relative_path

_BRANCH = define(
    "notes.branch",
    """With `--against REF`, the branch adds a fragment, a changelog entry or a commit note.

    A note is easiest to write while the change is under review. A branch that changes nothing is
    skipped.

    Fix: Run `tftool notes add`, or put `RELNOTES=n/a` in a commit message if users will not notice.
    """,
)


def check_branch(project: Project, fragments: Fragments, against: str) -> Result:
    """Look for a note among the changes since HEAD left the branch `against`."""
    repository = open_repository(project)
    if not repository:
        raise UsageError("--against needs the project's git history.")
    git, tip = repository.git, repository.resolve(against)
    if not (base := git.maybe("merge-base", tip, "HEAD")):
        message = f"HEAD and {against} have no commit in common here."
        if repository.is_shallow:
            raise MachineError(message, UNSHALLOW_HINT)
        raise UsageError(message)

    # A fragment that was added or changed, whether or not it is committed yet.
    options = ("-z", "--name-only", "--find-renames=100%", "--diff-filter=AM", "--relative")
    touched = git.ask("diff", *options, base).split("\0")
    touched += git.ask("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    enough = [each for each in fragments.entries if project.types[each.type].is_enough_for_branch]
    notes = {path for entry in enough for path in entry.fragments}
    found = [path for path in touched if Path(project.folder, path) in notes]

    # A new entry in the changelog itself.
    name, now = relative_path(project.file, project.folder), open_file(project.file)
    before = Changelog(git.maybe("show", f"{base}:./{name}"), now.syntax)
    if now.entry_count > before.entry_count:
        found.append(name)

    may_ask_commits = project.config.git is not False
    if not found and may_ask_commits and repository.lacks_history([tip]):
        raise missing_history_error()

    # A commit message that makes a note, or says that none is needed.
    for commit in repository.commits([tip]) if may_ask_commits else ():
        makes_note = bool(entries_in(commit.hash, commit.message, commit.is_merge))
        needs_none = not makes_note and declares_note(commit.message)
        if needs_none or (makes_note and project.reads_commits):
            found.append(f"commit {commit.hash[:7]}")
    if found:
        return _BRANCH.passed(against, f"The branch's note is in {found[0]}.")
    if not git.ask("diff", "--name-only", "--relative", base, "--", *project.config.paths):
        return _BRANCH.skipped(against, "The branch changes nothing.")
    return _BRANCH.found(against, "The branch adds no release note.")
