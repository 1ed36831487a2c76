"""Starting the wheel's commands, and loading its other entry points."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.checks import Check, define
from tftool.policy import FAIL, NEW, OLD, WARN, Condition, holding
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.asking import Attempt, load, observed, patience
from tftool.smoke.probes.blame import (
    EXCUSES,
    NEEDS_AN_EXTRA,
    OLD_AND_UNCLEAR,
    blame,
    wants_extra,
)
from tftool.smoke.probes.causes import missing_module, python_failure, why_it_failed
from tftool.smoke.probes.compare import history_of, observe_previous
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.probes.evidence import WheelFacts, is_own
from tftool.smoke.probes.observation import Failure, Observation
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.system.layout import PROGRAM_STARTS, PROGRAM_SUFFIX, UTF8_OUTPUT, command_for_script
from tftool.text import last_lines, shorten
from tftool.wheels.archive.entry_points import EntryPoint
from tftool.wheels.archive.modules import is_within
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.standard import how_to_do_without, is_standard

_MISREADS_HELP = "the command takes `--help` for a file name, waits for input, or does not end"
_NO_USAGE = "the command exits with an error, and prints neither its usage nor a traceback"
_ONLY_IN_A_PIPE = "on Windows, it prints a letter that only a console takes, and no pipe or file"
_SCRIPT = define(
    "smoke.script",
    """Each of the wheel's commands starts when it is run with `--help`.

    Installers create a command without looking at its target. A traceback, a crash, an `async`
    function or a program that cannot load fails. So does one that reports a failed import. A
    non-zero exit status passes if the command prints its usage, as many do for `--help`.

    Fix: Correct the function that the entry point names, or remove it.
    """,
    {NEW: FAIL, _MISREADS_HELP: WARN, NEEDS_AN_EXTRA: WARN, _NO_USAGE: WARN, _ONLY_IN_A_PIPE: WARN},
)
_HOST_IMPORTS_IT = "the target is a submodule, which the host may import first"
_ENTRY_POINT = define(
    "smoke.entry-point",
    """Each entry point other than a console script loads.

    A broken plug-in can crash its host for everyone who has it installed. A target that is not
    there fails, and other errors are judged as `smoke.import` judges a module. So a plug-in may
    lack its host, such as pytest.

    Fix: Point it at `module:object` that the wheel ships, or remove it.
    """,
    {NEW: FAIL, _HOST_IMPORTS_IT: WARN, **EXCUSES, OLD_AND_UNCLEAR: WARN},
)
_TRACEBACK = "Traceback (most recent call last)"
# The launcher could not even call the function, which no fork can be the cause of.
_WRONG_CALL = re.compile(r"sys\.exit\([\w.]+\(\)\)\n(?: +[~^]+\n)?TypeError: .* missing .*\s*\Z")
_UNAWAITED = "<coroutine object"
_FAILED_IMPORT = re.compile(r".*(No module named '|cannot import name ').*")
_USAGE = re.compile(r"(?i)usage|(?<![\w-])--?[a-z]")
_CANNOT_START = re.compile(
    r"error while loading shared libraries|version `.*' not found|^Cannot run "
)


@any_wheel_test("Console scripts start", tags=["scripts"])
def check_scripts(context: SmokeContext) -> Iterator[Result]:
    """Run each of the wheel's commands with `--help`."""
    wheel, venv = context.wheel, context.sandbox.venv
    for entry in wheel.entry_points:
        if entry.group == "console_scripts":
            # Scripts import their package first, so a fork of that import changes nothing.
            may_fork = any(is_within(entry.module, m) for m in context.preloaded[:1])
            yield _needs_extra(_SCRIPT, entry, context) or _start(
                entry.name, venv.script(entry.name), context, may_fork=may_fork
            )
    for member in wheel.members:
        found = re.fullmatch(r"[^/]+\.data/scripts/([^/]+)", member.filename)
        if found and _is_python_or_native(venv.bin / found[1], member.filename, wheel):
            yield _start(found[1], venv.bin / found[1], context, may_fork=False)


def _is_python_or_native(path: Path, member: str, wheel: Wheel) -> bool:
    """A shell script is not started, since it may do anything with an unknown argument."""
    if not path.is_file() or re.search(r"\.(so|dylib|dll)\b", path.name):
        return False
    if path.suffix == ".exe":
        return path.suffix == PROGRAM_SUFFIX
    with wheel.open(member) as file:
        return file.read(0, 8).startswith((b"#!python", *PROGRAM_STARTS))


def _needs_extra(check: Check, entry: EntryPoint, context: SmokeContext) -> Result | None:
    installed = set(map(canonicalize_name, context.config.extras))
    absent = sorted(set(map(canonicalize_name, entry.extras)) - installed)
    message = f"It needs --extra {' --extra '.join(absent)}."
    return check.skipped(entry.label, message) if absent else None


def _start(name: str, script: Path, context: SmokeContext, *, may_fork: bool) -> Result:
    sandbox = context.sandbox
    seconds = patience(sandbox)
    done = sandbox.py(script, "--help", timeout=seconds) if may_fork and sandbox.forks else None
    if not done or (script_crash(done, seconds) and not _WRONG_CALL.search(done.output)):
        done = _ask_for_help(script.name, sandbox.with_new_home())
    detail = last_lines(done.output)
    if cause := script_crash(done, seconds):
        (doubt, hint), message = (
            explain_crash(cause, context.facts),
            f"The script crashes: {cause}",
        )
        return _SCRIPT.found(
            name, message, holding(doubt), hint=hint, detail=detail, seconds=done.seconds
        )
    if done.timed_out:
        message = f"With --help it was still running after {seconds:g} s."
        hint = "Have it answer --help."
        return _SCRIPT.found(name, message, holding(_MISREADS_HELP), hint=hint, detail=detail)
    if done.status and not _USAGE.search(done.output):
        said = shorten(sandbox.scrub(detail).rpartition("\n")[2])
        message = f"With --help it exits with status {done.status}. {said}".rstrip()
        facts = {NEW: _answered_before(script.name, context), _NO_USAGE: True}
        return _SCRIPT.found(name, message, facts, hint="Have it answer --help.", detail=detail)
    if UTF8_OUTPUT and not done.output.isascii():
        as_for_users = replace(sandbox, prints_utf8=False)
        if "UnicodeEncodeError" in (
            cause := script_crash(_ask_for_help(script.name, as_for_users), seconds)
        ):
            message = f"With --help it crashes if its output is redirected: {cause}"
            hint = "Print only ASCII, or call `sys.stdout.reconfigure(errors='replace')`."
            return _SCRIPT.found(name, message, holding(_ONLY_IN_A_PIPE), hint=hint)
    return _SCRIPT.passed(name, seconds=done.seconds)


def _ask_for_help(file: str, sandbox: Sandbox) -> Finished:
    command = command_for_script(sandbox.venv.bin / file, sandbox.venv.python)
    return sandbox.run([*command, "--help"], timeout=patience(sandbox))


def _answered_before(name: str, context: SmokeContext) -> bool:
    def probe(previous: SmokeContext) -> Observation[Failure]:
        return Observation(frozenset([name] if _ask_for_help(name, previous.sandbox).ok else []))

    before = observe_previous(probe, context.task)
    return bool(before and before.works(name))


def explain_crash(cause: str, facts: WheelFacts) -> tuple[Condition | None, str]:
    """Return why a script's crash may not be a fault, and the hint."""
    if "--help" in cause or cause.startswith("EOFError"):
        return _MISREADS_HELP, "It started, and then misread --help or waited for input."
    if wants_extra(cause, facts):
        return NEEDS_AN_EXTRA, "It needs an extra: pass --extra to start it."
    if not (missing := missing_module(cause)):
        return None, _SCRIPT.fix
    if is_own(missing, facts.wheel):
        return None, "Ship the module, or remove the entry point."
    if is_standard(missing):
        return None, how_to_do_without(missing)
    return None, "Declare the dependency, or remove the entry point."


def script_crash(done: Finished, timeout: float) -> str:
    """Say how a script crashed, or return "". Many sound programs exit with 1 for `--help`."""
    if done.output.startswith(_UNAWAITED):
        return "its function is `async`, and nothing awaits it"
    is_silent = done.status > 0 and _TRACEBACK not in done.output
    if is_silent and (reported := _FAILED_IMPORT.search(done.output)):
        return shorten(reported[0].strip())
    is_unloadable = done.status in (1, 127) and _CANNOT_START.search(done.output)
    if done.timed_out or not (done.status < 0 or is_unloadable or _TRACEBACK in done.output):
        return ""
    if _CANNOT_START.search(detail := last_lines(done.output)):
        return shorten(detail.rpartition("\n")[2])
    return python_failure(done.output) or why_it_failed(done, timeout)


@any_wheel_test("Entry points load", tags=["scripts"])
def check_entry_points(context: SmokeContext) -> Iterator[Result]:
    """Load each entry point, except the console scripts, which are started instead."""
    entries = [entry for entry in context.wheel.entry_points if entry.group != "console_scripts"]
    references = {entry: f"{entry.module}:{entry.attribute}" for entry in entries}
    attempts = {o.reference: o for o in load(context.sandbox, sorted({*references.values()}))}
    for entry, reference in references.items():
        attempt = attempts[reference]
        if skipped := _needs_extra(_ENTRY_POINT, entry, context):
            yield skipped
            continue
        if attempt.error and not blame(attempt, context.facts).excuse:
            [attempt] = load(context.sandbox.with_new_home(), [reference], fresh=True)
        yield (
            _not_loading(entry, attempt, context)
            if attempt.error
            else _ENTRY_POINT.passed(entry.label)
        )


def _not_loading(entry: EntryPoint, attempt: Attempt, context: SmokeContext) -> Result:
    def probe(installed: SmokeContext) -> Observation[Failure]:
        return observed(load(installed.sandbox, [attempt.reference]), installed.wheel)

    found, history = blame(attempt, context.facts), None
    lacks_target = attempt.error == "AttributeError" and not attempt.file
    # `package:submodule` loads once the host has imported that submodule.
    is_submodule = attempt.reference.replace(":", ".") in context.wheel.modules
    excuse = (_HOST_IMPORTS_IT if is_submodule else None) if lacks_target else found.excuse
    is_unclear = not (lacks_target or found.is_mistake)
    if excuse or is_unclear:
        failure = observed([attempt], context.wheel).failures[attempt.reference]
        history = history_of(attempt.reference, failure, observe_previous(probe, context.task))
    return _ENTRY_POINT.found(
        entry.label,
        f"{entry.value} does not load: {shorten(found.cause, 200)}",
        {**holding(history, excuse), OLD_AND_UNCLEAR: is_unclear and history == OLD},
        hint=found.hint,
        detail=last_lines(attempt.detail),
    )
