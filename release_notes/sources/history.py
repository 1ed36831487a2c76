"""Ask git for the release tags, and for the commits since the last release and their authors."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from tftool.errors import MachineError, UsageError
from tftool.git import Git
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.project import Project
from tftool.wheels.projects.workspace import workspace_around

UNSHALLOW_HINT = "Run `git fetch --unshallow --tags`, or set `fetch-depth: 0` in actions/checkout."

_TAG = re.compile(r"(?:(?P<prefix>.+?)[-/@_])??v?(?P<version>\d+(?:\.\d+)+\S*|(?<=v)\d+)")
_GENERIC_TAG_PREFIXES = ("", "release", "releases", "rel", "version")
_REVERTED_HASH = re.compile(
    r"^(?:This reverts commit|Reverts|Refs:) ([0-9a-f]{7,64})\b", re.MULTILINE
)
_REVERT_SUBJECT = re.compile(r'(?:Revert|revert:) "(.*)"|revert: (.*)')
_FRAGMENT_NAME = re.compile(r"(?!readme|_*template)[^.]+\.\w", re.IGNORECASE)
_CO_AUTHOR = re.compile(r"\n(?i:co-authored-by):[ \t]*([^<>\n]+<[^<>\n]*>)")
_BOT = re.compile(
    r"\[bot\]|(^|[ _.-])(ro)?bot($|[ _@+-])|^(dependabot|renovate|github[- ]actions?"
    r"|pre-commit-ci|copilot)\b"
    r"|[<.+-](no-?reply|gardener|actions?)@",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Commit:
    """Holds what the notes need from one commit."""

    hash: str
    parents: list[str]
    author: str
    """The name and the address, as `Name <address>`."""
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


@dataclass(frozen=True)
class Repository:
    """Reads the git history of a project.

    Several methods take `released`: revisions that are left out, together with their ancestors.
    """

    git: Git
    project: Project

    @property
    def is_shallow(self) -> bool:
        return self.git.maybe("rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, ref: str) -> str:
        """Return the hash of the commit that a tag, a branch or another ref points to."""
        commit = self.git.maybe("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if commit:
            return commit
        if self.is_shallow:
            raise MachineError(f"git knows no {ref!r} in this shallow clone.", UNSHALLOW_HINT)
        raise UsageError(f"git knows no {ref!r}.", "Give a tag, a branch or a commit.")

    def release_tags(self) -> dict[Version, str]:
        """Return the release tags that HEAD descends from, by their version."""
        tags = self.git.ask(
            "for-each-ref", "--merged=HEAD", "--format=%(refname:strip=2)", "refs/tags"
        ).split()
        versions = versions_in_tags(tags, self.project.name, self.project.config.tag_prefix)
        return {version: tag for tag, version in versions.items()}

    def commit_that_added(self, text: str, file: Path) -> str:
        """Return the hash of the first commit that put the text in the file, or "" if none did.

        Where a shallow clone is cut off, a commit seems to add every file, so it proves nothing.
        """
        found = self.git.maybe("log", "--format=%H", f"-S{text}", "--", str(file.resolve())).split()
        if not found or any(commit in found for commit in self._cut_off_commits(released=())):
            return ""
        return found[-1]

    def lacks_history(self, released: Sequence[str]) -> bool:
        """Tell whether this is a shallow clone that lacks commits which may be unreleased."""
        return bool(self._cut_off_commits(released))

    def commits(self, released: Sequence[str]) -> list[Commit]:
        """Return the project's commits that are not released yet, the newest first."""
        placeholders = ("%H", "%P", "%aN <%aE>", "%B")
        layout = "--format=" + "%x00".join(placeholders)
        # With --parents, the parents skip the commits that touch none of the paths.
        fields = list(self._log(released, layout, "--parents", paths=self._project_paths()))
        commits = []
        for start in range(0, len(fields), len(placeholders)):
            hash, parents, author, message = fields[start : start + len(placeholders)]
            commits.append(Commit(hash, parents.split(), author, message))
        return commits

    def files(
        self, released: Sequence[str], *options: str, paths: Sequence[str] = ()
    ) -> dict[str, list[str]]:
        """Return the files of each unreleased commit by its hash, from the repository's top."""
        # git prints a record for each commit, marked with \x01, and then one for each file.
        layout = ("--name-only", "--root", "--format=%x01%H")
        files: dict[str, list[str]] = defaultdict(list)
        commit = ""
        for record in self._log(released, *options, *layout, paths=paths):
            if record.startswith("\x01"):
                commit = record.removeprefix("\x01")
            else:
                files[commit].append(record.removeprefix("\n"))
        return files

    def _cut_off_commits(self, released: Sequence[str]) -> list[str]:
        """Return the unreleased commits whose parents were not fetched."""
        if not self.is_shallow:
            return []
        # `git log` hides the parents that are missing, but the commit itself still names them.
        first_commits = list(self._log(released, "--max-parents=0", "--format=%H", paths=()))
        return [
            commit
            for commit in first_commits
            if self.git.ask("cat-file", "commit", commit).split("\n")[1].startswith("parent ")
        ]

    def _project_paths(self) -> Sequence[str]:
        """Return the paths that a commit must touch to count. With no paths, all commits count."""
        if configured := self.project.config.paths:
            for path in configured:
                if not self.git.maybe("log", "-1", "--format=%H", "--", path):
                    raise UsageError(f"No commit has touched {self.project.folder / path}.")
            return configured

        # A project in a subfolder, with tags named after it, is part of a monorepo.
        name = self.project.name
        is_in_subfolder = bool(self.git.maybe("rev-parse", "--show-prefix"))
        if name and is_in_subfolder and self.git.maybe("tag", "--list", f"{name}[-/@_]*"):
            return ["."]
        return []

    def _log(self, released: Sequence[str], *options: str, paths: Sequence[str]) -> Iterator[str]:
        revisions = "".join(["HEAD\n", *(f"^{each}\n" for each in released)])
        fixed = ("-z", "--stdin", "--encoding=UTF-8", "--no-follow", "--no-color")
        return self.git.records("log", *fixed, *options, "--", *paths, input=revisions)


@dataclass(frozen=True)
class History:
    """Holds the unreleased commits. Their files are slow to get, so they are read on demand."""

    repository: Repository
    released: Sequence[str]
    all_commits: list[Commit]
    """These come newest first, and include the reverts and what they undo."""

    @cached_property
    def commits(self) -> list[Commit]:
        """Return the commits that still have an effect, the oldest first."""
        return _without_reverted(self.repository, self.all_commits)[::-1]

    @cached_property
    def files(self) -> dict[str, list[str]]:
        """Return each commit's files. Those in the project's folder count from that folder."""
        prefix = self.repository.git.maybe("rev-parse", "--show-prefix")
        files = self.repository.files(self.released, "--no-renames")
        for paths in files.values():
            paths[:] = [path.removeprefix(prefix) for path in paths]
        return files

    @cached_property
    def fragments_added(self) -> dict[str, list[Path]]:
        """Return the fragments that a commit added, for each commit that added any."""
        root = Path(self.repository.git.maybe("rev-parse", "--show-toplevel"))
        folders = [each.resolve() for each in self.repository.project.fragment_folders.values()]
        paths = [str(folder) for folder in folders if folder.is_relative_to(root)]
        options = ("--diff-filter=A", "--find-renames")
        added = self.repository.files(self.released, *options, paths=paths) if paths else {}
        return {
            commit: fragments
            for commit, files in added.items()
            if (fragments := [root / f for f in files if _FRAGMENT_NAME.match(Path(f).name)])
        }

    def merged_by(self, merges: Container[str]) -> dict[str, str]:
        """Return, for each commit, the innermost of these merges that brought it in, or ""."""
        waiting = {commit.hash: commit for commit in self.all_commits}
        found = {}
        # Follow each branch to its end first. What is left came in with a merge, the oldest first.
        branches = [(commit.hash, "") for commit in self.all_commits[:1]]
        while branches:
            tip, merge = branches.pop()
            while commit := waiting.pop(tip, None):
                found[tip] = merge
                branches += [(each, tip if tip in merges else merge) for each in commit.parents[1:]]
                tip = commit.parents[0] if commit.parents else ""
        return found


def versions_in_tags(tags: list[str], project_name: str, prefix: str | None) -> dict[str, Version]:
    """Return the project's release tags among `tags`, each with the version that it names."""
    if prefix is None:
        texts = _guess_tag_versions(tags, project_name)
    else:
        texts = {tag: tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)}
    return {tag: version for tag, text in texts.items() if (version := parse_version(text))}


def missing_history_error() -> MachineError:
    """Return the error for a shallow clone whose missing commits could change the result."""
    return MachineError(
        "This is a shallow clone, and it lacks commits that may have notes.",
        f"{UNSHALLOW_HINT} For fragments alone, pass --no-git to `notes build`, or set "
        "`git = false` under [tool.tftool.notes].",
    )


def _guess_tag_versions(tags: list[str], project_name: str) -> dict[str, str]:
    """Return the version in each release tag, by tag.

    If any tag is named after the project, as in a monorepo, only such tags count.
    """
    named_after_project = {}
    generic = {}
    for tag in tags:
        if match := _TAG.fullmatch(tag):
            prefix = canonicalize_name(match["prefix"] or "")
            if prefix and prefix == canonicalize_name(project_name):
                named_after_project[tag] = match["version"]
            elif prefix in _GENERIC_TAG_PREFIXES:
                generic[tag] = match["version"]
    return named_after_project or generic


def open_repository(project: Project) -> Repository | None:
    """Return the project's repository, or None if git does not track it, as in an sdist."""
    git = Git(project.folder)
    if git.maybe("ls-tree", "--name-only", "HEAD"):
        return Repository(git, project)

    # The commits may have no files. At the top of a repository, the prefix is an empty line.
    if git.maybe("rev-parse", "--show-prefix", "HEAD").startswith("\n"):
        return Repository(git, project)

    is_a_checkout = (project.folder / ".git").exists() or workspace_around(project.folder)
    if is_a_checkout and (obstacle := git.obstacle()):
        raise MachineError(obstacle, "Correct that, or pass --no-git.")
    return None


def _without_reverted(repository: Repository, commits: list[Commit]) -> list[Commit]:
    """Return the commits, which come newest first, without the reverts and what they undo.

    Reverting a revert brings the first commit back. A revert of a commit outside the list stays.
    """
    by_short_hash = {commit.hash[:7]: commit for commit in commits}
    positions_by_subject: dict[str, list[int]] = defaultdict(list)
    for position, commit in enumerate(commits):
        positions_by_subject[commit.subject].append(position)

    cancelled: set[str] = set()
    for position, commit in enumerate(commits):
        if commit.hash in cancelled or not _may_be_revert(commit):
            continue

        undone = []
        for named_hash in _REVERTED_HASH.findall(commit.message):
            candidate = by_short_hash.get(named_hash[:7])
            if candidate and candidate.hash.startswith(named_hash):
                undone.append(candidate)

        # After a squash or a rebase, only the subject still says what was reverted.
        if not undone and (match := _REVERT_SUBJECT.match(commit.message)):
            same_subject = positions_by_subject[match[1] or match[2]]
            undone = [commits[other] for other in same_subject if other > position][:1]

        for target in undone:
            cancelled.update([commit.hash, target.hash])
            if target.is_merge:
                brought_in = repository.git.ask("rev-list", f"{target.hash}^1..{target.hash}")
                cancelled.update(brought_in.split())
    return [commit for commit in commits if commit.hash not in cancelled]


def _may_be_revert(commit: Commit) -> bool:
    """Tell whether the message speaks of a revert. A `Refs:` line alone does not make one."""
    return commit.subject.lower().startswith("revert") or "everts " in commit.message


def contributors(repository: Repository, commits: Sequence[Commit]) -> list[str]:
    """Return the names of the authors and co-authors, each once and in alphabetical order.

    Names are those that `.mailmap` gives. Bots and the authors of merge commits are left out.
    """
    commits = [commit for commit in commits if not commit.is_merge]
    authors = [commit.author for commit in commits]
    people = dict.fromkeys(authors + _co_authors(repository, commits))

    # Two people are the same if they share a name or an address.
    seen: set[str] = set()
    names = []
    for person in people:
        name, _, email = person.removesuffix(">").rpartition(" <")
        identities = {name.casefold(), email.casefold()} - {""}
        is_new = name and seen.isdisjoint(identities)
        if is_new and not is_bot(person, repository.project.config.bots):
            names.append("".join(filter(str.isprintable, name)))
        seen |= identities
    return sorted(names, key=str.casefold)


@cache
def is_bot(person: str, globs: tuple[str, ...]) -> bool:
    """Tell whether `Name <address>` looks like a bot's, or either part matches one of the globs."""
    parts = person.casefold().removesuffix(">").rsplit(" <", 1)
    is_listed = any(fnmatch(part, glob.casefold()) for part in parts if part for glob in globs)
    return is_listed or bool(_BOT.search(person))


def _co_authors(repository: Repository, commits: Sequence[Commit]) -> list[str]:
    """Return the co-authors as `Name <address>`. git does not apply `.mailmap` to them itself."""
    messages = "\n".join(commit.message for commit in commits)
    people = dict.fromkeys(_CO_AUTHOR.findall(messages))
    if not people:
        return []
    mapped = repository.git.ask("check-mailmap", "--stdin", input="\n".join(people) + "\n")
    return mapped.splitlines()
