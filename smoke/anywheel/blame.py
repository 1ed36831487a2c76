"""Whether a failure to load is certainly the wheel's fault, and what is at its root."""

import re
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from tftool.results import Status
from tftool.smoke.anywheel.probing import Outcome
from tftool.smoke.causes import missing_module
from tftool.smoke.sandbox import Sandbox
from tftool.wheels.archive.modules import (
    DRIVER_LIBRARY,
    is_auxiliary,
    is_in_package,
    module_at,
    parents,
    surely_lacks,
)
from tftool.wheels.archive.wheel import Wheel

_OTHER_PLATFORM = re.compile(
    r"(?<![a-z])(ps)?(win(32|64|dows|api|rt)?|nt|msvc|cygwin|darwin|mac(os|osx)?|osx|cocoa|linux"
    r"|\w{0,9}bsd|sunos|solaris|aix|android|ios|emscripten|pyodide|wasm|jython|pypy|py2|python2"
    r"|cuda|gpu|rocm|tpu)(?![a-z])"
)
_WILL_NOT_LOAD = re.compile(
    r"cannot open shared object|undefined symbol|version `.*' not found|invalid ELF header"
    r"|file too short|wrong ELF class|executable stack|dlopen\(|Error (loading shared|relocating) "
    r"|does not define module export function|binary incompatibility|multiarray failed to import"
)
_FOR_DEVELOPERS = re.compile(r"dev|test|doc|lint|typ")
_CANNOT_IMPORT = re.compile(r"ImportError: cannot import name '(\w+)' from '([\w.]+)'")
_MISSING_ATTRIBUTE = re.compile(r"AttributeError: module '([\w.]+)' has no attribute '(\w+)'")

DECLARE_IT = "If it is needed, declare the dependency."


@dataclass(frozen=True)
class Blame:
    """Failures with an equal `Blame` have one root cause."""

    subject: str
    status: Status
    cause: str
    hint: str


def blame(outcome: Outcome, sandbox: Sandbox) -> Blame:
    wheel, name = sandbox.wheel, outcome.reference.partition(":")[0]
    cause = " ".join(sandbox.scrub(outcome.message).split())
    raised_in = module_at(sandbox.scrub(outcome.file))
    culprit = raised_in.name if raised_in and raised_in.name in wheel.modules else name
    subject, is_certain, hint = _diagnose(outcome, cause, culprit, wheel)
    module = wheel.modules.get(name)
    is_excused = (
        _OTHER_PLATFORM.search(f"{name} {subject}".replace(name.partition(".")[0], "").lower())
        or is_auxiliary(subject)
        or (module and not is_in_package(module, wheel.modules))
    )
    return Blame(
        subject, Status.FAIL if is_certain and not is_excused else Status.WARN, cause, hint
    )


def _diagnose(outcome: Outcome, cause: str, culprit: str, wheel: Wheel) -> tuple[str, bool, str]:
    """The subject, whether the wheel is certainly at fault, and the fix."""
    if outcome.missing and is_own(outcome.missing, wheel):
        return outcome.missing, True, "Ship the module, or remove the stale code that imports it."
    if outcome.missing:
        return outcome.missing, False, f"It may be optional or for another platform. {DECLARE_IT}"
    if outcome.error == "crash":
        return culprit, True, "The stack shows where the import crashes."
    if outcome.error in ("SyntaxError", "IndentationError", "TabError"):
        return culprit, True, "Correct the syntax, or raise `requires-python`."
    if _WILL_NOT_LOAD.search(cause) and outcome.error in ("ImportError", "ValueError"):
        is_driver = DRIVER_LIBRARY.search(cause)
        return culprit, not is_driver, "Bundle the libraries that it needs, and rebuild it."
    if outcome.callee in wheel.modules:
        return culprit, True, "It misuses the wheel's own function: correct or remove it."
    lost = re.match(r"FileNotFoundError: .*: '(([^/']+)/.*)'", cause)
    if lost and any(path.startswith(f"{lost[2]}/") for path in wheel.installed_paths):
        return lost[1], True, "Add the file to the package data."
    if found := _CANNOT_IMPORT.match(cause):
        return _absent_name(found[2], found[1], wheel)
    if found := _MISSING_ATTRIBUTE.match(cause):
        return _absent_name(found[1], found[2], wheel)
    return culprit, False, "Correct it, unless it needs set-up that a bare import lacks."


def _absent_name(module: str, name: str, wheel: Wheel) -> tuple[str, bool, str]:
    """A name that the module defines only beside an optional package is not certain."""
    own = wheel.modules.get(module)
    if not own:
        return f"{module}.{name}", False, "The dependency may need a lower or an upper bound."
    source = None if own.is_extension else wheel.read(wheel.installed_paths[own.path].filename)
    is_gone = source is not None and surely_lacks(source, name)
    is_certain = is_gone and f"{module}.{name}" not in wheel.modules
    return f"{module}.{name}", is_certain, "Ship it, or remove the stale code that imports it."


def is_own(name: str, wheel: Wheel) -> bool:
    """Whether no other distribution could supply the module."""
    return any(parent in wheel.modules for parent in (*parents(name), name))


def wants_extra(cause: str, sandbox: Sandbox) -> bool:
    """Whether the error asks for one of the wheel's extras, or misses a package that one has."""
    wheel = sandbox.wheel
    for_users = [extra for extra in wheel.extras if not _FOR_DEVELOPERS.match(extra)]
    if any(f"{wheel.name}[{extra}]" in cause.lower().replace("_", "-") for extra in for_users):
        return True
    project = canonicalize_name(missing_module(cause).partition(".")[0])
    return project not in sandbox.venv.distributions and any(
        canonicalize_name(requirement.name) == project
        and sandbox.venv.interpreter.needs(requirement, for_users)
        for requirement in wheel.requirements
    )
