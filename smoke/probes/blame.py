"""What is at the root of a failure to load, and whether it is the wheel's fault.

Nothing here runs anything or needs a venv.
"""

import re
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.policy import WARN, Condition
from tftool.smoke.probes.asking import Attempt
from tftool.smoke.probes.causes import missing_module
from tftool.smoke.probes.evidence import (
    DECLINES,
    LACKS_A_PACKAGE,
    NEEDS_THE_MACHINE,
    NO_LIBRARY_CODE,
    NOT_FOR_HERE,
    WheelFacts,
    find_excuse,
    is_own,
)
from tftool.wheels.archive.extras import is_for_developers
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.standard import how_to_do_without, is_standard
from tftool.wheels.source.text import surely_lacks

DECLARE_IT = "If it is needed, declare the dependency."
ADD_THE_FILE = "Add the file to the package data."

NEEDS_AN_EXTRA = "it needs an extra"
OLD_AND_UNCLEAR = (
    "the previous release fails in the same way, and the error is not one that always fails"
)
EXCUSES = dict.fromkeys(
    (NOT_FOR_HERE, LACKS_A_PACKAGE, NEEDS_THE_MACHINE, DECLINES, NO_LIBRARY_CODE), WARN
)
"""The rows of a policy for each value of `Blame.excuse`."""

_HINTS = {
    NOT_FOR_HERE: "Test it on the system or the Python that it is for.",
    LACKS_A_PACKAGE: "Declare the package as a requirement, or in an extra if it is optional.",
    NEEDS_THE_MACHINE: "Give it what it needs, as with --env, or waive this.",
}
_WILL_NOT_LOAD = re.compile(
    r"cannot open shared object|undefined symbol|version `.*' not found|invalid ELF header"
    r"|file too short|wrong ELF class|executable stack|dlopen\(|Error (loading shared|relocating) "
    r"|does not define module export function|"
    + "|".join(map(re.escape, known_packages.ABI_MISMATCH_MESSAGES))
)
_CANNOT_IMPORT = re.compile(
    r"ImportError: cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"
)
_MISSING_ATTRIBUTE = re.compile(
    r"AttributeError: module '(?P<module>[\w.]+)' has no attribute '(?P<name>\w+)'"
)
_MISSING_FILE = re.compile(r"FileNotFoundError: .*: '(?P<path>(?P<top>[^/']+)/.*)'")


@dataclass(frozen=True)
class Blame:
    """What is at the root of a failure. Failures with an equal `Blame` are one finding."""

    subject: str
    hint: str
    is_mistake: bool = False
    """Whether the error is one that no machine and no set-up would cure."""
    excuse: Condition | None = None
    cause: str = ""


def blame(attempt: Attempt, facts: WheelFacts) -> Blame:
    """Find the root of a failure, and any evidence that it is not the wheel's fault."""
    root = replace(attempt.root, reference=attempt.reference) if attempt.root else attempt
    found = _diagnose(root, facts)
    excuse = find_excuse(attempt, found.subject, facts)
    hint = _HINTS.get(excuse or "", found.hint)
    subject = _diagnose(attempt, facts).subject  # waivers know it by the error that users see
    return replace(found, subject=subject, excuse=excuse, hint=hint, cause=attempt.message)


def extras_for_users(wheel: Wheel) -> list[str]:
    """Return the extras that are not named for the project's own development."""
    return [each for each in dict.fromkeys(wheel.extras) if not is_for_developers(each)]


def wants_extra(cause: str, facts: WheelFacts) -> bool:
    """Return whether an error names an extra for users, or misses a package of such an extra."""
    wheel = facts.wheel
    for_users = extras_for_users(wheel)
    if any(f"{wheel.name}[{extra}]" in cause.lower().replace("_", "-") for extra in for_users):
        return True
    project = canonicalize_name(missing_module(cause).partition(".")[0])
    return project not in facts.installed and any(
        canonicalize_name(requirement.name) == project
        and facts.interpreter.needs(requirement, for_users)
        for requirement in wheel.requirements
    )


def lacks_own_file(cause: str, wheel: Wheel) -> str:
    """Return the file that an error misses, if that belongs in one of the wheel's folders."""
    file = _MISSING_FILE.match(cause)
    if file and any(path.startswith(f"{file['top']}/") for path in wheel.installed_paths):
        return file["path"]
    return ""


def _diagnose(attempt: Attempt, facts: WheelFacts) -> Blame:
    wheel, cause = facts.wheel, attempt.message
    raised_in = module_at(attempt.file)
    if raised_in and raised_in.name in wheel.modules:
        culprit = raised_in.name
    else:
        culprit = attempt.reference.partition(":")[0]

    if attempt.missing and is_own(attempt.missing, wheel):
        return _lost(attempt.missing, wheel)
    if attempt.missing:
        hint = how_to_do_without(attempt.missing) if is_standard(attempt.missing) else DECLARE_IT
        return Blame(attempt.missing, hint)
    if attempt.error == "crash":
        return Blame(culprit, "The stack shows where the import crashes.", is_mistake=True)
    if attempt.error in ("SyntaxError", "IndentationError", "TabError"):
        return Blame(culprit, "Correct the syntax, or raise `requires-python`.", is_mistake=True)
    if attempt.error == "NameError" and attempt.file in wheel.installed_paths:
        return Blame(culprit, "Define the name, or import it.", is_mistake=True)
    if _WILL_NOT_LOAD.search(cause) and attempt.error in ("ImportError", "ValueError"):
        return Blame(
            culprit, "Bundle the libraries that it needs, and rebuild it.", is_mistake=True
        )
    if attempt.callee in wheel.modules:
        hint = "It misuses the wheel's own function: correct or remove it."
        return Blame(culprit, hint, is_mistake=True)
    if file := lacks_own_file(cause, wheel):
        return Blame(file, ADD_THE_FILE, is_mistake=True)
    if found := _CANNOT_IMPORT.match(cause) or _MISSING_ATTRIBUTE.match(cause):
        return _absent_name(found["module"], found["name"], facts)
    return Blame(culprit, "Correct it. If it needs set-up that a bare import lacks, waive this.")


def _lost(name: str, wheel: Wheel) -> Blame:
    """A private module that a compiled wheel lacks may be an extension for another system."""
    may_be_extension = "._" in name and any(each.is_extension for each in wheel.modules.values())
    hint = "Ship it, or remove the stale code that imports it."
    return Blame(name, hint, is_mistake=not may_be_extension)


def _absent_name(module: str, name: str, facts: WheelFacts) -> Blame:
    path, own = f"{module}.{name}", facts.wheel.modules.get(module)
    if not own:
        hint = "The dependency may need a lower or an upper bound."
        return Blame(path, how_to_do_without(path) if is_standard(module) else hint)
    # The module may define the name only when an optional package is there.
    is_gone = not own.is_extension and surely_lacks(facts.source(own.path), name)
    if is_gone and path not in facts.wheel.modules:
        return _lost(path, facts.wheel)
    return Blame(path, "Define it on every machine, or guard its use.")
