"""Cancel a commit and its revert against each other."""

import re
from collections import defaultdict

from tftool.release_notes.sources.history import Commit, Repository

_REVERTED_HASH = re.compile(
    r"^(?:This reverts commit|Reverts|Refs:) ([0-9a-f]{7,64})\b", re.MULTILINE
)
_REVERT_SUBJECT = re.compile(r'(?:Revert|revert:) "(.*)"|revert: (.*)')


def without_reverted(repository: Repository, commits: list[Commit]) -> list[Commit]:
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
            older = [other for other in same_subject if other > position]
            if older:
                undone.append(commits[older[0]])

        for target in undone:
            cancelled.update([commit.hash, target.hash])
            if target.is_merge:
                cancelled.update(repository.commits_merged_by(target))
    return [commit for commit in commits if commit.hash not in cancelled]


def _may_be_revert(commit: Commit) -> bool:
    """Tell whether the message speaks of a revert. A `Refs:` line alone does not make one."""
    return commit.subject.lower().startswith("revert") or "everts " in commit.message
