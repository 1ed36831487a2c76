"""The commits since the last release."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name
from packaging.version import Version

from tftool.errors import MachineError, UsageError
from tftool.git import Git
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.project import Project

FETCH_ALL = "Run `git fetch --unshallow --tags`, or set `fetch-depth: 0` in actions/checkout."

_TAG = re.compile(r"(?:(.+?)[-/@_])??v?(\d+(?:\.\d+)+\S*|(?<=v)\d+)")
_REVERTS = re.compile(r"^(?:This reverts commit|Reverts|Refs:) ([0-9a-f]{7,64})\b", re.MULTILINE)
_REVERT_SUBJECT = re.compile(r'(?:Revert|revert:) "(.*)"|revert: (.*)')


class Commit(NamedTuple):
    hash: str
    parents: str
    author: str
    email: str
    message: str

    @property
    def is_merge(self) -> bool:
        return " " in self.parents


@dataclass(frozen=True)
class Repository:
    git: Git
    project: Project

    def resolve(self, ref: str) -> str:
        commit = self.git.maybe("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if not commit:
            hint = FETCH_ALL if self.is_shallow else "Give a tag, a branch or a commit."
            raise UsageError(
                f"git knows no {ref!r}{' in this shallow clone' * self.is_shallow}.", hint
            )
        return commit

    @property
    def is_shallow(self) -> bool:
        return self.git.maybe("rev-parse", "--is-shallow-repository") == "true"

    @property
    def paths(self) -> Sequence[str]:
        """A project in a subfolder, with tags named after it, is one of a monorepo's."""
        for path in self.project.config.paths:
            if not self.git.maybe("log", "-1", "--format=%H", "--", path):
                raise UsageError(f"No commit has touched {self.project.folder / path}.")
        name = self.project.name
        is_one_of_many = (
            name
            and self.git.maybe("rev-parse", "--show-prefix")
            and self.git.maybe("tag", "--list", f"{name}[-/@_]*")
        )
        return self.project.config.paths or (["."] if is_one_of_many else [])

    def release_tags(self) -> dict[Version, str]:
        """Those that HEAD descends from. In a monorepo, those named after the project."""
        tags = self.git.ask(
            "for-each-ref", "--merged=HEAD", "--format=%(refname:strip=2)", "refs/tags"
        ).split()
        if (prefix := self.project.config.tag_prefix) is not None:
            found = {tag: tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)}
        else:
            matches = [(canonicalize_name(m[1] or ""), m) for m in map(_TAG.fullmatch, tags) if m]
            own = [
                m for name, m in matches if name and name == canonicalize_name(self.project.name)
            ]
            plain = [
                m for name, m in matches if name in ("", "release", "releases", "rel", "version")
            ]
            found = {match.string: match[2] for match in own or plain}
        return {version: tag for tag, text in found.items() if (version := parse_version(text))}

    def commit_that_added(self, text: str, file: Path) -> str:
        found = self.git.maybe("log", "--format=%H", f"-S{text}", "--", str(file.resolve())).split()
        return found[-1] if found else ""

    def commits(self, released: Sequence[str]) -> Iterator[Commit]:
        """The newest first, without those of `released`."""
        if self.is_shallow and any(self._log(released, "--max-parents=0", "--format=%H", paths=())):
            raise MachineError(
                "This is a shallow clone, and its history ends before the last release.",
                f"{FETCH_ALL} For fragments alone, pass --no-git.",
            )
        layout = "--format=%H%x00%P%x00%aN%x00%aE%x00%B"
        fields = self._log(released, layout, paths=self.paths)
        return map(Commit._make, zip(*[fields] * len(Commit._fields), strict=True))

    def fragments_added(self, released: Sequence[str]) -> dict[str, list[str]]:
        """The names of the files that each commit added to the folders of fragments."""
        folders = [str(folder.resolve()) for folder in self.project.fragment_folders.values()]
        options = ("--diff-filter=A", "--find-renames", "--name-only", "--format=%x01%H")
        inside = [each for each in folders if Path(each).is_relative_to(self.root)]
        added: dict[str, list[str]] = {}
        for record in self._log(released, *options, paths=inside) if inside else ():
            if record.startswith("\x01"):
                paths = added[record[1:]] = []
            else:
                paths.append(record.removeprefix("\n"))
        return added

    @property
    def root(self) -> Path:
        return Path(self.git.maybe("rev-parse", "--show-toplevel"))

    def _log(self, released: Sequence[str], *options: str, paths: Sequence[str]) -> Iterator[str]:
        revisions = "".join(["HEAD\n", *(f"^{each}\n" for each in released)])
        fixed = ("-z", "--stdin", "--encoding=UTF-8", "--no-follow", "--no-color")
        return self.git.records("log", *fixed, *options, "--", *paths, input=revisions)

    def reverted(self, commits: list[Commit]) -> set[str]:
        """Reverts and what they undo. Reverting a revert brings the first commit back."""
        reverts = [
            (n, each)
            for n, each in enumerate(commits)
            if each.message[:6].lower() == "revert" or "everts " in each.message
        ]
        by_prefix = {each.hash[:7]: each for each in commits} if reverts else {}
        by_subject: dict[str, list[int]] = {}
        for number, each in enumerate(commits if reverts else ()):
            by_subject.setdefault(each.message.partition("\n")[0], []).append(number)
        cancelled: set[str] = set()
        for number, revert in reverts:
            named = _REVERTS.findall(revert.message)
            targets = [
                by_prefix[h[:7]]
                for h in named
                if h[:7] in by_prefix and by_prefix[h[:7]].hash.startswith(h)
            ]
            # After a squash or a rebase, only the subject still says what was reverted.
            if not targets and (subject := _REVERT_SUBJECT.match(revert.message)):
                alike = by_subject.get(subject[1] or subject[2], ())
                targets = [commits[n] for n in alike if n > number][:1]
            if targets and revert.hash not in cancelled:
                cancelled.update([revert.hash, *(target.hash for target in targets)])
                for merge in (target.hash for target in targets if target.is_merge):
                    cancelled.update(self.git.ask("rev-list", f"{merge}^1..{merge}").split())
        return cancelled


def open_repository(project: Project) -> Repository | None:
    """None for a folder that git does not track, such as an unpacked sdist."""
    git = Git(project.folder)
    if git.maybe("ls-tree", "--name-only", "HEAD") or git.maybe(
        "rev-parse", "--show-prefix", "HEAD"
    ).startswith("\n"):
        return Repository(git, project)
    if (project.folder / ".git").exists():
        if not shutil.which("git"):
            raise MachineError("git is not installed.", "Install it, or pass --no-git.")
        git.ask("rev-parse", "--git-dir")  # says why, as when another user owns the repository
    return None
