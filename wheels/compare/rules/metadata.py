"""Changes in what a wheel declares: scripts, plug-ins, extras, dependencies and Pythons."""

import re
from collections.abc import Iterator
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.wheels.archive.entry_points import SCRIPT_GROUPS
from tftool.wheels.archive.extras import extras_in_marker, is_for_developers
from tftool.wheels.archive.tags import python_version
from tftool.wheels.archive.wheel import PYTHONS, Wheel
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.change import Break, BreakKind, Change, harmless
from tftool.wheels.compare.rule import WheelPair, rule


@rule("diff.script")
def script(pair: WheelPair) -> Iterator[Change]:
    """Every command of the previous release is still installed.

    Users call commands from their own scripts and CI jobs. `python -m package` counts as one.

    Fix: Restore it, or tell users in the release notes.
    """
    old, new = _scripts(pair.old_api.sources), _scripts(pair.new_api.sources)
    return _compare(old, new, "script", BreakKind.SCRIPT_REMOVED)


@rule("diff.entry-point")
def entry_point(pair: WheelPair) -> Iterator[Change]:
    """Every plug-in entry point of the previous release is still declared.

    A program such as pytest finds its plug-ins by their entry points. If an entry point is gone,
    the program no longer loads that plug-in, and shows no error.

    Fix: Restore it, or tell users in the release notes.
    """
    old, new = _plugins(pair.old), _plugins(pair.new)
    return _compare(old, new, "entry point", BreakKind.ENTRY_POINT_REMOVED)


@rule("diff.extra")
def extra(pair: WheelPair) -> Iterator[Change]:
    """Every extra of the previous release is still provided.

    Installers only warn of an extra that does not exist, so its users silently lose its packages.
    The gate only warns of an extra for developers, and of one whose packages are installed anyway.

    Fix: Restore it, or tell users in the release notes.
    """
    old, new = set(pair.old.extras), set(pair.new.extras)
    for change in _compare(old, new, "extra", BreakKind.EXTRA_REMOVED):
        why = _why_nobody_misses(change.subject, pair)
        yield replace(
            change, as_break=change.as_break and replace(change.as_break, why_harmless=why)
        )


def _why_nobody_misses(extra: str, pair: WheelPair) -> str:
    if is_for_developers(extra):
        return "It was for the project's developers, and users never had it."
    had = [
        each
        for each in pair.old.requirements
        if any(canonicalize_name(name) == extra for name in extras_in_marker(each))
    ]
    kept = [each for each in pair.new.requirements if not each.marker]
    return "Its users lose no package." if _packages(had) <= _packages(kept) else ""


def _packages(requirements: list[Requirement]) -> set[tuple[str, ...]]:
    return {(canonicalize_name(each.name), *sorted(each.extras)) for each in requirements}


@rule("diff.dependency")
def dependency(pair: WheelPair) -> Iterator[Change]:
    """The report lists the requirements that were added, removed or changed.

    A new requirement or a tighter bound may clash with what users have. This check never fails.

    Fix: If a change is not meant, correct the project's dependencies.
    """
    was, now = _constraints(pair.old), _constraints(pair.new)
    for name in sorted(was.keys() | now.keys()):
        before, after = (" or ".join(sorted(each.get(name, ()))) for each in (was, now))
        if not after:
            yield harmless(name, f"No longer required (was {before}).")
        elif not before:
            yield harmless(name, f"Newly required: {after}.")
        elif before != after:
            yield harmless(name, f"From {before} to {after}.")


@rule("diff.python")
def python(pair: WheelPair) -> Iterator[Change]:
    """`Requires-Python` still admits every Python that it did.

    Users of a dropped Python get no more updates, and should hear of that. A bound that is stated
    for the first time passes, since it mostly says what was true already.

    Fix: Tell users in the release notes.
    """
    old, new = pair.old, pair.new
    before, after = (wheel.metadata.get("requires_python", "any") for wheel in (old, new))
    # A wheel for one CPython says nothing of its siblings, so only the tag's major version counts.
    majors = {python_version(tag)[:1] for tag in old.tags}
    dropped = [
        each
        for each in old.admitted_pythons
        if each not in new.admitted_pythons and (int(each[0]),) in majors
    ]
    if dropped and "requires_python" in old.metadata:
        span = _span(dropped)
        as_break = Break(
            kind=BreakKind.PYTHON_DROPPED,
            note=f"Dropped Python {span}.",
            names=(*dropped, *new.admitted_pythons[:1]),
            why_harmless="Installers give users of a dropped Python the previous release.",
        )
        message = f"From {before} to {after}, which drops Python {span}."
        yield Change("Requires-Python", message, as_break=as_break)
    elif before != after:
        yield harmless("Requires-Python", f"From {before} to {after}.")


def _span(versions: list[str]) -> str:
    first, last = versions[0], versions[-1]
    if last == PYTHONS[-1] and first.startswith("3"):
        return f"{first} and later"
    return first if first == last else f"{first} to {last}"


def _scripts(sources: Sources) -> set[str]:
    wheel = sources.wheel
    files = (re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", m.filename) for m in wheel.members)
    declared = {entry.name for entry in wheel.entry_points if entry.group in SCRIPT_GROUPS}
    mains = (name.removesuffix(".__main__") for name in wheel.modules if name.endswith(".__main__"))
    runnable = {f"python -m {n}" for n in mains if "." not in n and sources.roles.is_api(n)}
    return declared | runnable | {match[1] for match in files if match}


def _plugins(wheel: Wheel) -> set[str]:
    return {entry.label for entry in wheel.entry_points if entry.group not in SCRIPT_GROUPS}


def _compare(old: set[str], new: set[str], noun: str, kind: BreakKind) -> Iterator[Change]:
    for label in sorted(old - new):
        note, name = f"Removed the `{label}` {noun}.", label.rpartition(":")[2]
        as_break = Break(kind=kind, note=note, names=(name,))
        yield Change(label, f"The {noun} was removed.", as_break=as_break)
    for label in sorted(new - old):
        yield harmless(label, f"A new {noun}.")


def _constraints(wheel: Wheel) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for each in wheel.requirements:
        extras = f"[{','.join(sorted(each.extras))}] " if each.extras else ""
        marker = f" if {each.marker}" if each.marker else ""
        text = f"{extras}{each.url or str(each.specifier) or 'any version'}{marker}"
        found.setdefault(canonicalize_name(each.name), set()).add(text)
    return found
