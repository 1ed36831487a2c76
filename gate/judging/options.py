"""Asking both releases for the options and subcommands of their scripts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial

import msgspec

from tftool.errors import MachineError, TftoolError
from tftool.gate.judging.argument_changes import ReleaseCode
from tftool.gate.judging.option_changes import OPTION, OptionFinding, ScriptPair
from tftool.gate.judging.script_options import ScriptOptions
from tftool.progress import step
from tftool.smoke.probes.asking import ask, patience
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.rule import WheelPair
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import shared_venv
from tftool.wheels.envs.spec import as_for_users

_OPTION_NAME = re.compile(
    r"""["'](--?\w[\w-]*)["']|\b(?:add_parser|DEFINE_\w+)\(\s*(?:name=)?["'](\w[\w-]*)"""
)
_OPTION_VALUES = re.compile(
    r"\b(?:action|choices|default|dest|nargs|type)=(?:[\[({][^\])}]*|[^,)\n]*)"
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
            patterns = _OPTION_NAME, _OPTION_VALUES
            lost = any(Counter(each.findall(was)) - Counter(each.findall(now)) for each in patterns)
            if (
                lost
                or now.count("required=True") > was.count("required=True")
                or _NAMES_FROM_FUNCTIONS.search(was)
            ):
                return True
    return False


def lost_options(
    pair: WheelPair, interpreters: Sequence[Interpreter], context: RunContext
) -> Iterator[OptionFinding]:
    """Yield a result for each script, and a break for each thing that one has lost."""
    python = next(
        (each for each in interpreters if each.fits(pair.old) and each.fits(pair.new)), None
    )
    names = sorted(_scripts(pair.old).keys() & _scripts(pair.new).keys())

    if not (names and _may_have_lost_options(pair)):
        reason = "The wheel is large and its source shows no changed option, so it was not run."
        yield from (
            (OPTION.skipped(each, reason, artifact=pair.new.path.name), None) for each in names
        )
        return

    def open_venv(wheel: Wheel) -> AbstractContextManager[Sandbox]:
        if not python:
            raise MachineError("No chosen Python fits both wheels.")
        venv = shared_venv(as_for_users(wheel, python, context.config.smoke), context)
        return open_sandbox(venv, wheel, context)

    found: dict[str, list[OptionFinding]] = {}
    code = ReleaseCode(pair.old_api.sources), ReleaseCode(pair.new_api.sources)
    title = f"Compare the options of {pair.new.name}"
    # The smoke stage reports a wheel that does not install.
    with suppress(NotInstallableError, TftoolError), step(context.progress, title):
        with open_venv(pair.old) as sandbox:
            old = _ask(sandbox, dict.fromkeys(names, ()))
        with open_venv(pair.new) as sandbox:
            new = _ask(sandbox, {name: tuple(old[name].words) for name in old})
            for name in new:
                help_of = partial(_help, sandbox, name)
                found[name] = ScriptPair(name, old[name], new[name], code, help_of).findings()
    for name in names:
        skip = OPTION.skipped(name, "It could not be asked in both releases.")
        for result, broken in found.get(name, [(skip, None)]):
            yield replace(result, artifact=pair.new.path.name), broken


def _ask(sandbox: Sandbox, earlier: dict[str, tuple[str, ...]]) -> dict[str, ScriptOptions]:
    scripts = _scripts(sandbox.wheel)
    questions = [(name, *scripts[name], words) for name, words in earlier.items()]
    asked = ask(sandbox, "options", questions, seconds=patience(sandbox))
    answers = {question[0]: each.value for question, each in asked.items() if each.value}
    return msgspec.convert(answers, dict[str, ScriptOptions])


def _help(sandbox: Sandbox, script: str, subcommand: str) -> str:
    return sandbox.run([sandbox.venv.script(script), *subcommand.split(), "--help"]).output


def _scripts(wheel: Wheel) -> dict[str, tuple[str, str]]:
    entries = (each for each in wheel.entry_points if each.group == "console_scripts")
    return {each.name: (each.module, each.attribute) for each in entries}
