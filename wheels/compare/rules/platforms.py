"""Machines that had a wheel and have none now."""

from collections import defaultdict
from collections.abc import Iterator

from packaging.tags import Tag

from tftool.policy import WARN
from tftool.text import some
from tftool.wheels.archive.tags import (
    Platform,
    is_free_threaded,
    is_stable_abi,
    parse_platform,
    platforms_of,
    python_version,
)
from tftool.wheels.compare.change import Break, BreakKind, Change, harmless
from tftool.wheels.compare.rule import ReleasePair, release_rule

_SINGLE = "a platform or a Python is lost between single wheels, whose siblings are unknown"

_WORDS_IN_NOTES = {
    "manylinux": ("manylinux", "glibc"),
    "musllinux": ("musllinux", "musl", "Alpine"),
    "macosx": ("macOS",),
    "win": ("Windows", "win32"),
}


@release_rule("diff.platform", {_SINGLE: WARN})
def platform(pair: ReleasePair) -> Iterator[Change]:
    """Every machine that had a wheel still has one.

    Without a wheel, users get the previous release, or a build from source. That happens if a tag
    needs a newer glibc or macOS, or if a platform or a Python has no wheel any more.

    Fix: Build that wheel again, or tell users in the release notes.
    """
    was, now = ({tag for wheel in wheels for tag in wheel.tags} for wheels in (pair.old, pair.new))
    # A Python that is no longer admitted is left to diff.python.
    admitted = {"3", *(python for wheel in pair.new for python in wheel.admitted_pythons)}
    lost: dict[Platform, list[Tag]] = defaultdict(list)
    for tag in sorted(was, key=str):
        is_still_wanted = _python(tag) in admitted or is_stable_abi(tag)
        if is_still_wanted and not any(_covers(new, tag) for new in now):
            lost[parse_platform(tag.platform)].append(tag)
    for tags in lost.values():
        yield from _loss(tags, now, admitted, are_whole=pair.are_whole)
    for name in sorted({tag.platform for tag in now} - {tag.platform for tag in was}):
        yield harmless(name, "A new platform tag.")


def _python(tag: Tag) -> str:
    return ".".join(map(str, python_version(tag)))


def _label(tag: Tag) -> str:
    return f"{tag.interpreter}t" if is_free_threaded(tag) else tag.interpreter


def _covers(new: Tag, old: Tag) -> bool:
    """Return whether a wheel with the new tag installs wherever one with the old tag did."""
    if not parse_platform(new.platform).covers(parse_platform(old.platform)):
        return False
    if (new.interpreter, new.abi) == (old.interpreter, old.abi) or new.abi == "none":
        return True
    is_same_build = old.interpreter.startswith("cp") and is_free_threaded(old) == is_free_threaded(
        new
    )
    return is_stable_abi(new) and is_same_build and python_version(new) <= python_version(old)


def _loss(
    tags: list[Tag], now: set[Tag], admitted: set[str], *, are_whole: bool
) -> Iterator[Change]:
    """Report the lost tags of one platform."""
    subject, offered = tags[-1].platform, platforms_of(now)
    lost = parse_platform(subject)
    if any(each.covers(lost) for each in offered):  # so only some Pythons lost their wheel
        pythons = sorted({_label(tag) for tag in tags if _python(tag) in admitted})
        if not pythons:
            return
        names = sorted(set(map(_python, tags)))
        message = f"There is no wheel for {some(pythons)} any more."
        is_certain = are_whole
    else:
        names = [subject, *_WORDS_IN_NOTES.get(lost.system, ()), lost.machine or "compiled"]
        current = some(sorted({tag.platform for tag in now}))
        message = f"No wheel installs there any more. The tags are now {current}."
        needs_newer = any((p.system, p.machine) == (lost.system, lost.machine) for p in offered)
        is_certain = are_whole or needs_newer
    if is_certain:
        note = f"`{subject}`: {message}"
        as_break = Break(kind=BreakKind.PLATFORM_DROPPED, note=note, names=tuple(names))
        yield Change(subject, message, as_break=as_break)
    elif not any(each.needs_repair for each in offered):
        hint = "To decide it, compare the folders that hold all the wheels of each release."
        yield Change(subject, message, facts={_SINGLE: True}, hint=hint)
