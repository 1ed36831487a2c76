"""Starting the wheel's commands, and loading its other entry points."""

import re
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.process import Finished
from tftool.results import Result, Status
from tftool.smoke.anywheel.blame import blame, is_own, wants_extra
from tftool.smoke.anywheel.context import Context
from tftool.smoke.anywheel.probing import PATIENCE_SECONDS, Outcome, probe
from tftool.smoke.causes import cause_of, missing_module, python_failure
from tftool.text import last_lines, shorten
from tftool.wheels.archive.entry_points import EntryPoint

_SCRIPT, _ENTRY_POINT = "smoke.script", "smoke.entry-point"
_TRACEBACK = "Traceback (most recent call last)"
_UNAWAITED = "<coroutine object"
_CANNOT_START = re.compile(
    r"error while loading shared libraries|version `.*' not found|^Cannot run "
)


def check_scripts(context: Context) -> Iterator[Result]:
    wheel = context.wheel
    for entry in wheel.entry_points:
        if entry.group == "console_scripts":
            # Scripts import their package first, so for the preloaded one a fork is faithful.
            may_fork = any(f"{entry.module}.".startswith(f"{m}.") for m in context.preloaded[:1])
            yield _needs_extra(_SCRIPT, entry, context) or _start(entry.name, may_fork, context)
    for member in wheel.members:
        found = re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", member.filename)
        if found and _is_python_or_native(context.sandbox.venv.bin / found[1]):
            yield _start(found[1], False, context)


def _is_python_or_native(path: Path) -> bool:
    """A shell script may do anything with an argument that it does not expect."""
    if not path.is_file() or re.search(r"\.(so|dylib|dll|exe)\b", path.name):
        return False
    with path.open("rb") as file:
        start = file.read(1024)
    return start.startswith((b"\x7fELF", b"\xcf\xfa")) or bytes(path.with_name("python")) in start


def _needs_extra(id: str, entry: EntryPoint, context: Context) -> Result | None:
    installed = set(map(canonicalize_name, context.config.extras))
    absent = sorted(set(map(canonicalize_name, entry.extras)) - installed)
    message = f"It needs --extra {' --extra '.join(absent)}."
    return Result(id, entry.label, Status.SKIP, message) if absent else None


def _start(name: str, may_fork: bool, context: Context) -> Result:
    sandbox = context.sandbox
    script, seconds = sandbox.venv.bin / name, min(sandbox.timeout, PATIENCE_SECONDS)
    done = sandbox.py(script, "--help", timeout=seconds) if may_fork and sandbox.forks else None
    if not done or _crashes(done):
        done = sandbox.run([script, "--help"], timeout=seconds)
    detail = last_lines(done.output)
    if _crashes(done):
        cause = python_failure(done.output) or cause_of(done, seconds)
        cause = shorten(detail.rpartition("\n")[2]) if _CANNOT_START.search(detail) else cause
        if done.output.startswith(_UNAWAITED):
            cause = "its function is `async`, and nothing awaits it"
        status, hint = _judge(cause, context)
        return Result(
            _SCRIPT,
            name,
            status,
            f"The script crashes: {cause}",
            hint,
            detail,
            seconds=done.seconds,
        )
    if done.timed_out:
        message = f"With --help it was still running after {seconds:g} s."
        return Result(_SCRIPT, name, Status.WARN, message, "Have it answer --help.", detail)
    return Result(_SCRIPT, name, Status.PASS, seconds=done.seconds)


def _crashes(done: Finished) -> bool:
    """Many sound programs exit with 1 or 2 for `--help`."""
    is_unloadable = done.status in (1, 127) and _CANNOT_START.search(done.output)
    if done.output.startswith(_UNAWAITED):
        return True
    return not done.timed_out and bool(
        done.status < 0 or is_unloadable or _TRACEBACK in done.output
    )


def _judge(cause: str, context: Context) -> tuple[Status, str]:
    if "--help" in cause or cause.startswith("EOFError"):
        return Status.WARN, "It started, and then misread --help or waited for input."
    if wants_extra(cause, context.sandbox):
        return Status.WARN, "It needs an extra: pass --extra to start it."
    missing = missing_module(cause)
    if not missing:
        return Status.FAIL, "Correct the function that the entry point names, or remove it."
    if is_own(missing, context.wheel):
        return Status.FAIL, "Ship the module, or remove the entry point."
    return Status.FAIL, "Declare the dependency, or remove the entry point."


def check_entry_points(context: Context) -> Iterator[Result]:
    """Starting a console script loads it, so those are left out here."""
    entries = [entry for entry in context.wheel.entry_points if entry.group != "console_scripts"]
    references = {entry: f"{entry.module}:{entry.attribute}" for entry in entries}
    outcomes = {o.reference: o for o in probe(context.sandbox, sorted({*references.values()}))}
    for entry, reference in references.items():
        outcome = outcomes[reference]
        if skipped := _needs_extra(_ENTRY_POINT, entry, context):
            yield skipped
            continue
        if outcome.error and _is_broken(outcome, context):
            [outcome] = probe(context.sandbox, [reference], fresh=True)
        if not outcome.error:
            yield Result(_ENTRY_POINT, entry.label, Status.PASS)
            continue
        status = Status.FAIL if _is_broken(outcome, context) else Status.WARN
        found = blame(outcome, context.sandbox)
        message = f"{entry.value} does not load: {shorten(found.cause, 200)}"
        yield Result(
            _ENTRY_POINT, entry.label, status, message, found.hint, last_lines(outcome.detail)
        )


def _is_broken(outcome: Outcome, context: Context) -> bool:
    """A plug-in may well need its host, such as pytest, without depending on it."""
    # `package:submodule` loads once the host has imported that submodule.
    is_submodule = outcome.reference.replace(":", ".") in context.wheel.modules
    lacks_target = outcome.error == "AttributeError" and not outcome.file and not is_submodule
    return lacks_target or blame(outcome, context.sandbox).status is Status.FAIL
