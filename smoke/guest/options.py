"""The probe that lists a command's options and subcommands.

It runs the command with `--help`, and finds the parser in the frames of the exit that follows.
"""

from __future__ import annotations

import argparse
import dis
import inspect
import io
import re
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, Dict, Iterator

_DEEPEST, _MOST_CHOICES = 5, 1000
_Values = Dict[str, Dict[str, Any]]


def answer(question: tuple[str, str, str, tuple[str, ...]]) -> dict[str, Any]:
    """Take a script's name, module and function, and the words that it had. Give its `words`.

    Each, such as `sub --option`, comes with whether the help shows it. `is_exact` says whether they
    are the parser's own. `values` has the choices and the default of each option.
    """
    script, module, attributes, earlier = question
    sys.argv, frames = [script, "--help"], []
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(stream), redirect_stderr(stream):
        function: Any = __import__(module, fromlist=["_"])
        for name in attributes.split("."):
            function = getattr(function, name)
        try:
            function()
        except SystemExit as stop:
            frames = [frame for frame, _ in traceback.walk_tb(stop.__traceback__)]
    values: _Values = {}
    exact = {"is_exact": True, "values": values}
    for parser in (frame.f_locals.get("self") for frame in frames):
        if isinstance(parser, argparse.ArgumentParser):
            return {"words": dict(_of_argparse(parser, (), values)), **exact}
        if hasattr(parser, "make_context") and hasattr(parser, "params"):
            return {"words": dict(_of_click(parser, (), earlier, values)), **exact}
    stream.seek(0)
    text = re.sub(r"\x1b\[[\d;]*m", "", stream.read())
    words = re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*\w", text)
    return {"words": dict.fromkeys(words, True), "is_exact": False, "values": {}}


def _described(choices: Any, default: object, **more: object) -> dict[str, Any]:
    """Return the fields of `OptionValues`, which is in `gate/judging/option_changes.py`."""
    is_listed = type(choices) in (list, tuple, set, dict, range) and len(choices) < _MOST_CHOICES
    is_plain = is_listed and all(type(each) in (str, int) for each in choices)
    # Another text may be a path or a time, which differs from run to run.
    is_steady = type(default) in (bool, int) or (type(default) is str and default.isidentifier())
    return {
        "choices": sorted(map(str, choices)) if is_plain else [],
        "default": repr(default) if is_steady else "",
        **more,
    }


def _ignores(callback: Any, parameter: str) -> bool:
    """Return whether a function takes a parameter, and never reads it."""
    code = getattr(callback and inspect.unwrap(callback), "__code__", None)
    if not code or parameter not in code.co_varnames or parameter in code.co_cellvars:
        return False
    loads = (each.argval for each in dis.get_instructions(code) if "LOAD" in each.opname)
    names = {name for each in loads for name in (each if type(each) is tuple else [each])}
    return names.isdisjoint([parameter, "locals", "vars", "params"])


def _of_argparse(
    parser: Any, above: tuple[str, ...], values: _Values
) -> Iterator[tuple[str, bool]]:
    for action in parser._actions:
        for option in () if isinstance(action, argparse._HelpAction) else action.option_strings:
            yield " ".join([*above, option]), action.help != argparse.SUPPRESS
        for option in action.option_strings[-1:]:
            is_stored = type(action).__name__.startswith(("_Store", "_Append", "_Count", "Boolean"))
            values[" ".join([*above, option])] = _described(
                action.choices,
                action.default,
                is_exact=action.type in (None, str, int),
                checks_before_help=action.nargs in (None, "?", "*", "+"),
                attribute=action.dest if is_stored else "",
            )
        # It also takes the start of a long option, if only one has that start.
        for option in action.option_strings if parser.allow_abbrev else ():
            for start in (option[:end] for end in range(3, len(option))):
                if sum(each.startswith(start) for each in parser._option_string_actions) == 1:
                    yield " ".join([*above, start]), False
        for choice in action.choices if action.choices and not action.option_strings else ():
            yield " ".join([*above, str(choice)]), False
        if isinstance(action, argparse._SubParsersAction) and len(above) < _DEEPEST:
            for name, inner in action.choices.items():
                yield " ".join([*above, name]), True
                yield from _of_argparse(inner, (*above, name), values)


def _of_click(
    command: Any, above: tuple[str, ...], earlier: tuple[str, ...], values: _Values
) -> Iterator[tuple[str, bool]]:
    """Typer's commands are of this kind too. Either may take an earlier word as an alias."""
    context = command.make_context("-", [], resilient_parsing=True)
    former = [each.split()[-1] for each in earlier if tuple(each.split()[:-1]) == above]
    normalize = context.token_normalize_func or str
    for parameter in command.params:
        if (longest := max(parameter.opts, key=len, default="")).startswith("-"):
            kind = getattr(parameter, "type", None)
            values[" ".join([*above, longest])] = _described(
                getattr(kind, "choices", None),
                parameter.default,
                is_exact=getattr(kind, "case_sensitive", True),
                lists_choices=not (parameter.metavar or getattr(parameter, "hidden", False)),
                is_ignored=not parameter.callback and _ignores(command.callback, parameter.name),
            )
        for option in (*parameter.opts, *parameter.secondary_opts):
            aliases = (each for each in former if normalize(each[2:]) == normalize(option[2:]))
            if option.startswith("--"):
                yield from ((" ".join([*above, each]), False) for each in aliases)
            if option.startswith("-"):
                yield " ".join([*above, option]), not getattr(parameter, "hidden", False)
    if hasattr(command, "list_commands") and len(above) < _DEEPEST:
        listed = command.list_commands(context)
        for name in dict.fromkeys([*listed, *(each for each in former if each[0] != "-")]):
            inner = command.get_command(context, name)
            if inner:
                yield (
                    " ".join([*above, name]),
                    name in listed and not getattr(inner, "hidden", False),
                )
                yield from _of_click(inner, (*above, name), earlier, values)
