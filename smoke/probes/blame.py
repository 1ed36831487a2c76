"""Whether a failure to load is certainly the wheel's fault, and what is at its root.

Nothing here runs anything or needs a venv.
"""

import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.policy import Condition
from tftool.smoke.probes.asking import Attempt
from tftool.smoke.probes.causes import missing_module
from tftool.wheels.archive.extras import is_for_developers
from tftool.wheels.archive.modules import is_in_package, module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.standard import how_to_do_without, is_standard
from tftool.wheels.source.text import surely_lacks

DECLARE_IT = "If it is needed, declare the dependency."

NOT_FOR_HERE = "the module is named for another platform, or lies in a folder without `__init__.py`"
UNCERTAIN = "the module lacks only a third-party module, raises any other exception, exits or hangs"
NEEDS_AN_EXTRA = "it needs an extra"

# The words in a module's name that say what it is for. The keys that can be true of a run are
# values of `sys.platform` and of `sys.implementation.name`.
_PLATFORM_WORDS = {
    "linux": "linux",
    "darwin": "darwin|mac(os|osx)?|osx|cocoa",
    "pypy": "pypy",
    "windows": "win(32|64|dows|api|rt)?|nt|msvc|cygwin",
    "other systems": r"\w{0,9}bsd|sunos|solaris|aix|android|ios|emscripten|pyodide|wasm",
    "other Pythons": "jython|py2|python2",
    "accelerators": "cuda|gpu|rocm|tpu",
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


@dataclass(frozen=True, kw_only=True)
class WheelFacts:
    """What is known about a wheel and where it was installed."""

    wheel: Wheel
    roles: Roles
    source: Callable[[str], str]
    """Returns the text of one of the wheel's Python files."""
    interpreter: Interpreter
    installed: Collection[str]
    """The names of the distributions in the venv."""
    system: str = sys.platform


@dataclass(frozen=True)
class Blame:
    """What is at the root of a failure. Failures with an equal `Blame` are one finding."""

    subject: str
    is_fault: bool
    doubt: Condition | None = field(compare=False)
    """Why it may not be a fault."""
    cause: str
    hint: str


@dataclass(frozen=True)
class _Diagnosis:
    subject: str
    is_certain: bool
    hint: str


def blame(attempt: Attempt, facts: WheelFacts) -> Blame:
    """Say whether the wheel is certainly at fault, in code that is meant to work here."""
    found = _diagnose(attempt, facts)
    is_excused = is_not_meant_for_here(attempt.reference.partition(":")[0], found.subject, facts)
    return Blame(
        subject=found.subject,
        is_fault=found.is_certain and not is_excused,
        doubt=NOT_FOR_HERE if is_excused else None if found.is_certain else UNCERTAIN,
        cause=attempt.message,
        hint=found.hint,
    )


def is_not_meant_for_here(name: str, culprit: str, facts: WheelFacts) -> bool:
    """Return whether a module, or what it lacks, is for another platform or is not for users."""
    module = facts.wheel.modules.get(name)
    return (
        _is_for_another_platform(name, culprit, facts)
        or ("/" not in culprit and facts.roles.of_module(culprit).is_left_out)
        or (module is not None and not is_in_package(module, facts.wheel.modules))
    )


def is_own(name: str, wheel: Wheel) -> bool:
    """Return whether a module belongs in the wheel, so that nothing else could supply it."""
    return any(parent in wheel.modules for parent in (*parents(name), name))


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


def _is_for_another_platform(name: str, subject: str, facts: WheelFacts) -> bool:
    """Return whether the module, or what it lacks, is named for a platform that this is not."""
    here = (facts.system, facts.interpreter.implementation)
    others = "|".join(words for key, words in _PLATFORM_WORDS.items() if key not in here)
    prefixes = "|".join(known_packages.PLATFORM_PREFIXES)
    # The package's own name says nothing: all of `gpu_tools` must import.
    package = name.partition(".")[0]
    parts = [part for part in re.split(r"[./ ]", f"{name} {subject}") if part != package]
    return bool(re.search(rf"(?<![a-z])({prefixes})?({others})(?![a-z])", " ".join(parts).lower()))


def _diagnose(attempt: Attempt, facts: WheelFacts) -> _Diagnosis:
    wheel, cause = facts.wheel, attempt.message
    raised_in = module_at(attempt.file)
    if raised_in and raised_in.name in wheel.modules:
        culprit = raised_in.name
    else:
        culprit = attempt.reference.partition(":")[0]

    if attempt.missing and is_own(attempt.missing, wheel):
        hint = "Ship the module, or remove the stale code that imports it."
        return _Diagnosis(attempt.missing, is_certain=True, hint=hint)
    if attempt.missing and is_standard(attempt.missing):
        hint = how_to_do_without(attempt.missing)
        return _Diagnosis(attempt.missing, is_certain=False, hint=hint)
    if attempt.missing:
        hint = f"It may be optional or for another platform. {DECLARE_IT}"
        return _Diagnosis(attempt.missing, is_certain=False, hint=hint)
    if attempt.error == "crash":
        hint = "The stack shows where the import crashes."
        return _Diagnosis(culprit, is_certain=True, hint=hint)
    if attempt.error in ("SyntaxError", "IndentationError", "TabError"):
        hint = "Correct the syntax, or raise `requires-python`."
        return _Diagnosis(culprit, is_certain=True, hint=hint)
    if _WILL_NOT_LOAD.search(cause) and attempt.error in ("ImportError", "ValueError"):
        needs_driver = any(library in cause for library in known_packages.DRIVER_LIBRARIES)
        hint = "Bundle the libraries that it needs, and rebuild it."
        return _Diagnosis(culprit, is_certain=not needs_driver, hint=hint)
    if attempt.callee in wheel.modules:
        hint = "It misuses the wheel's own function: correct or remove it."
        return _Diagnosis(culprit, is_certain=True, hint=hint)
    file = _MISSING_FILE.match(cause)
    if file and any(path.startswith(f"{file['top']}/") for path in wheel.installed_paths):
        return _Diagnosis(file["path"], is_certain=True, hint="Add the file to the package data.")
    if found := _CANNOT_IMPORT.match(cause) or _MISSING_ATTRIBUTE.match(cause):
        return _absent_name(found["module"], found["name"], facts)
    hint = "Correct it, unless it needs set-up that a bare import lacks."
    return _Diagnosis(culprit, is_certain=False, hint=hint)


def _absent_name(module: str, name: str, facts: WheelFacts) -> _Diagnosis:
    path, own = f"{module}.{name}", facts.wheel.modules.get(module)
    if not own:
        hint = "The dependency may need a lower or an upper bound."
        hint = how_to_do_without(path) if is_standard(module) else hint
        return _Diagnosis(path, is_certain=False, hint=hint)
    # The module may define the name only when an optional package is there.
    is_gone = not own.is_extension and surely_lacks(facts.source(own.path), name)
    hint = "Ship it, or remove the stale code that imports it."
    return _Diagnosis(path, is_certain=is_gone and path not in facts.wheel.modules, hint=hint)
