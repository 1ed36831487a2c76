"""The options and subcommands that a script has lost. Only running both releases shows them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from tftool.checks import define
from tftool.errors import MachineError, TftoolError
from tftool.policy import NEW, WARN
from tftool.process import Command
from tftool.progress import step
from tftool.results import Result
from tftool.smoke.probes.asking import ask, patience
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import Break, BreakKind
from tftool.wheels.compare.rule import WheelPair
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import shared_venv
from tftool.wheels.envs.spec import as_for_users

_ONLY_IN_HELP = "only the text of `--help` shows it, so the option may just be hidden"
_ONLY_A_DEFAULT = "only its default has changed"
OPTION = define(
    "diff.option",
    """Each command keeps its subcommands and its options, with their choices and defaults.

    Users write them into their scripts and CI jobs. The gate asks argparse, click or Typer for
    them in both releases, and otherwise compares the long options in `--help`. The subject is
    `SCRIPT [SUBCOMMAND] --option`. An option that is now hidden still counts as there.

    Fix: Keep the old spelling as an alias, or tell users in the release notes.
    """,
    {_ONLY_IN_HELP: WARN, _ONLY_A_DEFAULT: WARN},
)
_OPTION_NAME = re.compile(
    r"""["'](--?\w[\w-]*)["']|\b(?:add_parser|DEFINE_\w+)\(\s*(?:name=)?["'](\w[\w-]*)"""
)
_NAMES_FROM_FUNCTIONS = re.compile(r"\b(click|typer)\b")


def _may_have_lost_options(pair: WheelPair) -> bool:
    """Return whether to run the scripts. A large package takes long to import, so read it first."""
    old, new = pair.old_api.sources, pair.new_api.sources
    kept = {
        module for name, (module, _) in _scripts(pair.old).items() if name in _scripts(pair.new)
    }
    if not pair.old.is_large:
        return True
    # The options of a command lie in its own package, and mostly in its module or one beside it.
    packages = tuple(f"{module.rpartition('.')[0]}." for module in kept)
    for module in pair.old.modules_unlike_those_of(pair.new):
        if module.name in old.code and (module.name in kept or module.name.startswith(packages)):
            was = old.text(module.path)
            now = new.text(module.path) if module.name in new.code else ""
            lost = set(_OPTION_NAME.findall(was)) - set(_OPTION_NAME.findall(now))
            if lost or _NAMES_FROM_FUNCTIONS.search(was):
                return True
    return False


def lost_options(
    pair: WheelPair, interpreters: Sequence[Interpreter], context: RunContext
) -> Iterator[tuple[Result, Break | None]]:
    """Yield a result for each script, and a break for each thing that one has lost."""
    python = next(
        (each for each in interpreters if each.fits(pair.old) and each.fits(pair.new)), None
    )
    names = sorted(_scripts(pair.old).keys() & _scripts(pair.new).keys())

    if not (names and _may_have_lost_options(pair)):
        reason = "The wheel is large and its source shows no lost option, so it was not run."
        yield from (
            (OPTION.skipped(each, reason, artifact=pair.new.path.name), None) for each in names
        )
        return

    def open_venv(wheel: Wheel) -> AbstractContextManager[Sandbox]:
        if not python:
            raise MachineError("No chosen Python fits both wheels.")
        venv = shared_venv(as_for_users(wheel, python, context.config.smoke), context)
        return open_sandbox(venv, wheel, context)

    found: dict[str, list[tuple[Result, Break | None]]] = {}
    title = f"Compare the options of {pair.new.name}"
    # The smoke stage reports a wheel that does not install.
    with suppress(NotInstallableError, TftoolError), step(context.progress, title):
        with open_venv(pair.old) as sandbox:
            old = _ask(sandbox, dict.fromkeys(names, ()))
        with open_venv(pair.new) as sandbox:
            new = _ask(sandbox, {name: tuple(old[name]["words"]) for name in old})
            found = {name: list(_compare(name, old[name], new[name], sandbox)) for name in new}
    for name in names:
        skip = OPTION.skipped(name, "It could not be asked in both releases.")
        for result, broken in found.get(name, [(skip, None)]):
            yield replace(result, artifact=pair.new.path.name), broken


def _ask(sandbox: Sandbox, earlier: dict[str, tuple[str, ...]]) -> dict[str, Any]:
    scripts = _scripts(sandbox.wheel)
    questions = [(name, *scripts[name], words) for name, words in earlier.items()]
    asked = ask(sandbox, "options", questions, seconds=patience(sandbox))
    return {question[0]: each.value for question, each in asked.items() if each.value}


def _scripts(wheel: Wheel) -> dict[str, tuple[str, str]]:
    entries = (each for each in wheel.entry_points if each.group == "console_scripts")
    return {each.name: (each.module, each.attribute) for each in entries}


def _compare(
    script: str, old: Any, new: Any, sandbox: Sandbox
) -> Iterator[tuple[Result, Break | None]]:
    is_exact = old["is_exact"] and new["is_exact"]
    shown = [words for words, is_shown in old["words"].items() if is_shown]
    if not is_exact:
        shown = [words for words in shown if words.startswith("--") and words != "--help"]

    @cache
    def help_of(above: str) -> list[str]:
        command: Command = [sandbox.venv.script(script), *above.split(), "--help"]
        return re.findall(r"(?m)^\W*?(?:-\w, )?(--[\w-]+)", sandbox.run(command).output)

    # A command may add the options of a subcommand only once that is named.
    absent = (words.rpartition(" ") for words in shown if words not in new["words"])
    lost = [
        f"{above} {last}".strip()
        for above, _, last in absent
        if not above or last not in help_of(above)
    ]
    for words in lost:
        above, _, last = words.rpartition(" ")
        if any(f"{above} ".startswith(f"{each} ") for each in lost):
            continue  # it has gone with its subcommand
        noun, command = (
            "option" if last.startswith("-") else "subcommand",
            f"{script} {above}".strip(),
        )
        broken = Break(
            kind=BreakKind.OPTION_REMOVED,
            note=f"Removed the `{last}` {noun} of `{command}`.",
            names=(last,),
            why_harmless="" if is_exact else "It may only be hidden.",
        )
        result = OPTION.found(
            f"{script} {words}",
            f"The {noun} was removed." if is_exact else "The help no longer has it.",
            {NEW: True, _ONLY_IN_HELP: not is_exact},
            witness=_witness([*command.split(), "--help"], last),
        )
        yield result, broken
    changed = [
        each
        for words in sorted(old["values"].keys() & new["values"].keys())
        for each in _compare_values(f"{script} {words}", old["values"][words], new["values"][words])
    ]
    yield from changed
    if not (lost or changed):
        yield OPTION.passed(script, f"It keeps its {len(shown):,} options and subcommands."), None


def _compare_values(subject: str, old: Any, new: Any) -> Iterator[tuple[Result, Break | None]]:
    *command, option = subject.split()
    spelt = str if new["is_exact"] else str.casefold
    kept = set(map(spelt, new["choices"]))
    for choice in (each for each in old["choices"] if kept and spelt(each) not in kept):
        note = f"Removed the choice `{choice}` from the `{option}` option of `{' '.join(command)}`."
        broken = Break(kind=BreakKind.OPTION_REMOVED, note=note, names=(choice,))
        witness = _witness([*command, "--help"], choice)
        message = "The option no longer takes this value."
        yield OPTION.found(f"{subject} {choice}", message, {NEW: True}, witness=witness), broken
    if old["default"] and new["default"] not in ("", old["default"]):
        message = f"Its default was {old['default']}, and is now {new['default']}."
        hint = "Restore the default, or tell users in the release notes."
        yield OPTION.found(subject, message, {NEW: True, _ONLY_A_DEFAULT: True}, hint=hint), None


def _witness(command: list[str], word: str) -> str:
    output = f"subprocess.getoutput({' '.join(command)!r})"
    return f"import re, subprocess; assert {word!r} in re.findall(r'[\\w-]+', {output})"
