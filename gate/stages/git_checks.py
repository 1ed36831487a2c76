"""Mistakes of the release process that git can see: the tag, and what is not committed."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from tftool.checks import define
from tftool.gate.stages.inputs import StageInputs
from tftool.git import Git
from tftool.policy import ONLY_WARNS, WARN
from tftool.results import Result
from tftool.text import plural, some
from tftool.wheels.archive.sdist import UnreadableSdistError, open_sdist
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.targets import Release

_UNCOMMITTED = "the working tree has changes that are not committed"
_TAGGED_ELSEWHERE = "the gate runs with `-o`, and the version's tag is on another commit"
_TAG = define(
    "audit.tag",
    """If the commit has a release tag, the tag names the wheel's version.

    A tag `v1.2` on code that builds 1.1 means that the version was not raised, or that the wrong
    commit was tagged.

    A commit without a release tag is skipped. In a workspace, a tag that fits one member is not
    held against the others.

    Fix: Set the version to the tag's, or move the tag.
    """,
    {_UNCOMMITTED: WARN, _TAGGED_ELSEWHERE: WARN},
)
_CLEAN = define(
    "audit.clean-tree",
    """No tracked file has changes that are not committed.

    Nobody can build such a release again from the repository.

    Fix: Commit the changes or undo them, and build again.
    """,
    ONLY_WARNS,
)
_UNTRACKED = define(
    "audit.untracked",
    """The release holds no file that git neither tracks nor ignores.

    Such a file is either a stray one or was never committed. Files that git ignores are taken to be
    generated.

    Fix: Commit the file or delete it. If the build generates it, add it to .gitignore.
    """,
    ONLY_WARNS,
)
_GIT = define(
    "audit.git",
    """git can read the checkout that the release was built from.

    git refuses a repository that another user owns, as in many CI containers. If the gate builds
    or tests that user's project, it reads the repository all the same, with git 2.38 or newer.
    Otherwise `audit.tag`, `audit.clean-tree` and `audit.untracked` cannot run. If git is not
    installed, this check is skipped.

    Fix: If you trust the checkout, run `git config --global --add safe.directory FOLDER`.
    """,
    ONLY_WARNS,
)


def check_checkout(inputs: StageInputs) -> list[Result]:
    """Compare a release with the git checkout that it was built from, if that is at hand."""
    release = inputs.release
    runs_its_code = release.target.kind == "project" or "smoke" in inputs.stages
    for wheel in release.wheels:
        if not (folder := release.target.source_of(wheel)):
            continue
        git = Git(folder, trusts_owner=runs_its_code)
        if tracked := _paths(git, "ls-files", "--with-tree=HEAD"):
            changed = _paths(git, "diff", "--name-only", "--relative", "HEAD")
            return [
                _check_tag(git, wheel, inputs, is_clean=not changed),
                _check_clean(wheel, changed),
                *_check_untracked(git, release, wheel, tracked),
            ]
        if obstacle := git.obstacle():
            return [_report_unread(wheel, obstacle)]
    return []


def _report_unread(wheel: Wheel, obstacle: str) -> Result:
    message = "The tag, uncommitted changes and untracked files were not checked."
    if not shutil.which("git"):
        return _GIT.skipped(wheel.name, f"{message} {obstacle}")
    folder = re.search(r"safe\.directory (.+)", obstacle)
    hint = _GIT.fix.replace("FOLDER", folder[1]) if folder else "See what git says, and correct it."
    return _GIT.found(
        wheel.name, f"{message} {obstacle.splitlines()[0]}", hint=hint, detail=obstacle
    )


def _paths(git: Git, command: str, *arguments: str) -> list[str]:
    return list(filter(None, git.maybe(command, "-z", *arguments).split("\0")))


def _check_tag(git: Git, wheel: Wheel, inputs: StageInputs, *, is_clean: bool) -> Result:
    from tftool.release_notes.sources.history import versions_in_tags

    prefix, version = inputs.config.notes.tag_prefix, Version(wheel.version.public)
    tags = versions_in_tags(git.maybe("tag").split(), wheel.name, prefix)
    at_head = set(git.maybe("tag", "--points-at=HEAD").split())
    here = {tag: named for tag, named in tags.items() if tag in at_head}
    if version in here.values():
        return _TAG.passed(wheel.name, f"The commit is tagged as {version}.")
    if any(Version(each.version.public) in here.values() for each in inputs.context.siblings):
        return _TAG.skipped(wheel.name, "The commit's tag is that of another member.", no_gap=True)
    if here:
        message = (
            f"The commit is tagged {some(sorted(here))}, and the wheel's version is {version}."
        )
        return _TAG.found(wheel.name, message, {_UNCOMMITTED: not is_clean})
    elsewhere = [tag for tag, named in tags.items() if named == version]
    if elsewhere and inputs.delivers:
        message = f"The tag {elsewhere[0]} is on another commit than this one."
        hint = "Check out that tag, or raise the version."
        return _TAG.found(wheel.name, message, {_TAGGED_ELSEWHERE: True}, hint=hint)
    return _TAG.skipped(wheel.name, "The commit has no release tag.", no_gap=True)


def _check_clean(wheel: Wheel, changed: list[str]) -> Result:
    if not changed:
        return _CLEAN.passed(wheel.name)
    message = f"Changes to {plural(len(changed), 'file')} are not committed: {some(changed)}."
    return _CLEAN.found(wheel.name, message, detail="\n".join(changed[:40]))


def _check_untracked(
    git: Git, release: Release, wheel: Wheel, tracked: list[str]
) -> Iterator[Result]:
    in_sdists: set[str] = set()
    for sdist in release.sdists:
        with suppress(UnreadableSdistError):  # the sdist's own rule reports that
            in_sdists.update(open_sdist(sdist).files)
    # A backend may put a folder such as `src/` before the path in the wheel. A copy in `build/`
    # is no stray file if a tracked one has the same path.
    in_wheel = wheel.installed_paths.keys() - {end for path in tracked for end in _endings(path)}
    shipped = [
        path
        for path in _paths(git, "ls-files", "--others", "--exclude-standard")
        if not _is_build_output(path) and (path in in_sdists or in_wheel & set(_endings(path)))
    ]
    for path in shipped:
        yield _UNTRACKED.found(path, "It was shipped, and git does not track it.")
    if not shipped:
        yield _UNTRACKED.passed(wheel.name)


def _endings(path: str) -> list[str]:
    """Return `a/b/c`, `b/c` and `c` for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _is_build_output(path: str) -> bool:
    first, *_ = folders = Path(path).parts
    return first == "build" or any(part.endswith((".egg-info", ".dist-info")) for part in folders)
