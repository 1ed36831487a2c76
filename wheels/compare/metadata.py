"""Changes in what a wheel declares: scripts, plugins, extras, dependencies and Pythons."""

import re
from collections.abc import Iterator
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from tftool.wheels.archive.entry_points import SCRIPT_GROUPS
from tftool.wheels.archive.modules import is_public
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import RESTORE, Change, broken, harmless

_PYTHONS = ["2.7", *(f"3.{minor}" for minor in range(40))]


def compare_metadata(old: Wheel, new: Wheel) -> Iterator[Change]:
    yield from _compare("diff.script", "script", _scripts(old), _scripts(new))
    yield from _compare("diff.entry-point", "entry point", _plugins(old), _plugins(new))
    yield from _compare("diff.extra", "extra", set(old.extras), set(new.extras))
    yield from _dependencies(old, new)
    yield from _requires_python(old, new)


def _scripts(wheel: Wheel) -> set[str]:
    files = (re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", m.filename) for m in wheel.members)
    declared = {entry.name for entry in wheel.entry_points if entry.group in SCRIPT_GROUPS}
    mains = (name.removesuffix(".__main__") for name in wheel.modules if name.endswith(".__main__"))
    modules = {f"python -m {name}" for name in mains if "." not in name and is_public(name)}
    return declared | modules | {match[1] for match in files if match}


def _plugins(wheel: Wheel) -> set[str]:
    return {entry.label for entry in wheel.entry_points if entry.group not in SCRIPT_GROUPS}


def _compare(id: str, noun: str, old: set[str], new: set[str]) -> Iterator[Change]:
    for label in sorted(old - new):
        note, name = f"Removed the `{label}` {noun}.", label.rpartition(":")[2]
        yield broken(id, label, f"The {noun} was removed.", RESTORE, note, name)
    for label in sorted(new - old):
        yield harmless(id, label, f"A new {noun}.")


def _dependencies(old: Wheel, new: Wheel) -> Iterator[Change]:
    was, now = _constraints(old), _constraints(new)
    for name in sorted(was.keys() | now.keys()):
        before, after = (" or ".join(sorted(each.get(name, ()))) for each in (was, now))
        if not after:
            yield harmless("diff.dependency", name, f"No longer required (was {before}).")
        elif not before:
            yield harmless("diff.dependency", name, f"Newly required: {after}.")
        elif before != after:
            yield harmless("diff.dependency", name, f"From {before} to {after}.")


def _constraints(wheel: Wheel) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for each in wheel.requirements:
        extras = f"[{','.join(sorted(each.extras))}] " if each.extras else ""
        marker = f" if {each.marker}" if each.marker else ""
        text = f"{extras}{each.url or str(each.specifier) or 'any version'}{marker}"
        found.setdefault(canonicalize_name(each.name), set()).add(text)
    return found


def admitted_pythons(wheel: Wheel) -> list[str]:
    """By Requires-Python alone."""
    with suppress(InvalidSpecifier):
        required = SpecifierSet(wheel.metadata.get("requires_python", ""))
        return [each for each in _PYTHONS if any(required.filter([each, f"{each}.99"]))]
    return _PYTHONS


def _requires_python(old: Wheel, new: Wheel) -> Iterator[Change]:
    before, after = (wheel.metadata.get("requires_python", "any") for wheel in (old, new))
    was, now = admitted_pythons(old), admitted_pythons(new)
    message = f"From {before} to {after}"
    # A bound that is stated for the first time most often says what was true already.
    is_first = "requires_python" not in old.metadata
    dropped = [each for each in was if each not in now and _is_tagged_for(old, each)]
    if dropped and not is_first:
        span = dropped[0] if len(dropped) == 1 else f"{dropped[0]} to {dropped[-1]}"
        span = (
            f"{dropped[0]} and later" if dropped[-1] == _PYTHONS[-1] and dropped[0] > "3" else span
        )
        yield broken(
            "diff.python",
            "Requires-Python",
            f"{message}, which drops Python {span}.",
            "Tell users in the release notes.",
            f"Dropped Python {span}.",
            *dropped,
            *now[:1],
        )
    elif before != after:
        yield harmless("diff.python", "Requires-Python", f"{message}.")


def _is_tagged_for(wheel: Wheel, python: str) -> bool:
    """A wheel for one CPython says nothing of its siblings, so only the major version counts."""
    return any(re.match(rf"[a-z]+{python[0]}", tag.interpreter) for tag in wheel.tags)
