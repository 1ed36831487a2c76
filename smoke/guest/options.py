"""The probe that lists a command's options and subcommands.

It runs the command with `--help`, and finds the parser in the frames of the exit that follows.
"""

from __future__ import annotations

import argparse
import enum
import re
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from .handlers import Handler, why_click_cannot_call

_DEEPEST, _MOST_CHOICES, _ANY_NUMBER = 5, 1000, 10**6
_COUNTS = {None: (1, 1), "?": (0, 1), "+": (1, _ANY_NUMBER)}
_TYPES = {None: "text", str: "text", int: "integer", float: "float"}


def answer(question: tuple[str, str, str, tuple[str, ...]]) -> dict[str, Any]:
    """Take a script's name, module and function, and the words that it had.

    Give the fields of `ScriptOptions`, which is in `gate/judging/script_options.py`.
    """
    script, module, attributes, earlier = question
    sys.argv, frames = [script, "--help"], []
    # A real file, since a command may ask for its descriptor.
    stream = open("help.txt", "w+", encoding="utf-8", errors="replace")  # noqa: SIM115
    with redirect_stdout(stream), redirect_stderr(stream):
        function: Any = __import__(module, fromlist=["_"])
        for name in attributes.split("."):
            function = getattr(function, name)
        try:
            function()
        except SystemExit as stop:
            frames = [frame for frame, _ in traceback.walk_tb(stop.__traceback__)]
    found: dict[str, Any] = {"words": {}, "commands": {}, "is_exact": True}
    for parser in (frame.f_locals.get("self") for frame in frames):
        if isinstance(parser, argparse.ArgumentParser):
            _add_argparse(parser, (), found)
            main = Handler(function)
            return {**found, "reads": main.attributes_of(main.parsed_arguments)}
        if hasattr(parser, "make_context") and hasattr(parser, "params"):
            _add_click(parser, (), earlier, found)
            return found
    stream.seek(0)
    text = re.sub(r"\x1b\[[\d;]*m", "", stream.read())
    words = re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*\w", text)
    return {**found, "words": dict.fromkeys(words, True), "is_exact": False}


def _described(choices: Any, default: Any, meaning: Any, **more: object) -> dict[str, Any]:
    is_listed = type(choices) in (list, tuple, set, dict, range) and len(choices) < _MOST_CHOICES
    is_plain = is_listed and all(type(each) in (str, int) for each in choices)
    return {
        "choices": sorted(map(str, choices)) if is_plain else [],
        "default": _as_text(default),
        "meaning": _as_text(meaning),
        **more,
    }


def _as_text(value: Any) -> str | None:
    value = value.value if isinstance(value, enum.Enum) else value
    return str(value) if type(value) in (bool, int, float, str) else None


def _add_argparse(
    parser: Any, above: tuple[str, ...], found: dict[str, Any], *, is_alias: bool = False
) -> None:
    def add(word: str, *, is_shown: bool) -> None:
        found["words"][" ".join([*above, word])] = is_shown and not is_alias

    functions = [each for each in parser._defaults.values() if callable(each)]
    handler = Handler(functions[0] if len(functions) == 1 else None)
    actions = [each for each in parser._actions if not isinstance(each, argparse._HelpAction)]
    found["commands"][" ".join(above)] = {
        "arguments": [
            _of_argparse(each, handler) for each in actions if each.nargs != argparse.PARSER
        ],
        "presets": [*parser._defaults, *(e.dest for e in actions if e.nargs == argparse.PARSER)],
        "reads": handler.attributes_of(handler.parameters) if len(handler.parameters) == 1 else [],
        "exclusive": [
            [spelling for each in group._group_actions for spelling in each.option_strings[:1]]
            for group in parser._mutually_exclusive_groups
        ],
        "is_alias": is_alias,
    }
    for action in actions:
        # It also takes the start of a long option, if only one has that start.
        for option in action.option_strings if parser.allow_abbrev else ():
            for start in (option[:end] for end in range(3, len(option))):
                starting = [e for e in parser._option_string_actions if e.startswith(start)]
                if len(starting) == 1:
                    add(start, is_shown=False)
        for option in action.option_strings:
            add(option, is_shown=action.help != argparse.SUPPRESS)
        for choice in action.choices if action.choices and not action.option_strings else ():
            add(str(choice), is_shown=action.nargs == argparse.PARSER)
        if action.nargs == argparse.PARSER and len(above) < _DEEPEST:
            parsers = list(action.choices.values())
            for number, (name, inner) in enumerate(action.choices.items()):
                _add_argparse(
                    inner, (*above, name), found, is_alias=is_alias or inner in parsers[:number]
                )


def _of_argparse(action: Any, handler: Handler) -> dict[str, Any]:
    count, kind = action.nargs, type(action).__name__
    is_stored = kind.startswith(("_Store", "_Append", "_Extend", "_Count", "BooleanOptional"))
    return _described(
        action.choices,
        None if action.default is argparse.SUPPRESS else action.default,
        action.const,
        name=action.dest,
        has_a_default=action.default is not argparse.SUPPRESS,
        spellings=action.option_strings,
        counts=(count, count) if type(count) is int else _COUNTS.get(count, (0, _ANY_NUMBER)),
        is_required=bool(action.required),
        type=next((name for each, name in _TYPES.items() if each is action.type), ""),
        adds_up=kind.startswith(("_Append", "_Extend")) if is_stored else None,
        is_exact=action.type in (None, str, int),
        ignores_case=action.type in (str.lower, str.upper, str.casefold),
        checks_before_help=count in (None, "?", "*", "+"),
        is_an_attribute=is_stored,
        is_ignored=is_stored and handler.ignores_attribute(action.dest),
    )


def _add_click(
    command: Any, above: tuple[str, ...], earlier: tuple[str, ...], found: dict[str, Any]
) -> None:
    """Typer's commands are of this kind too. Either may take an earlier word as an alias."""

    def add(word: str, *, is_shown: bool) -> None:
        found["words"][" ".join([*above, word])] = is_shown

    context, handler = (
        command.make_context("-", [], resilient_parsing=True),
        Handler(command.callback),
    )
    former = [each.split()[-1] for each in earlier if tuple(each.split()[:-1]) == above]
    normalize = context.token_normalize_func or str
    arguments = [_of_click(each, handler) for each in command.params]
    found["commands"][" ".join(above)] = {
        "arguments": arguments,
        "wrong_call": why_click_cannot_call(command),
    }
    for parameter, argument in zip(command.params, arguments):
        for option in argument["spellings"]:
            for each in former if option.startswith("--") else ():
                if normalize(each[2:]) == normalize(option[2:]):
                    add(each, is_shown=False)
            add(option, is_shown=not getattr(parameter, "hidden", False))
    if hasattr(command, "list_commands") and len(above) < _DEEPEST:
        listed = command.list_commands(context)
        for name in dict.fromkeys([*listed, *(each for each in former if each[0] != "-")]):
            inner = command.get_command(context, name)
            if inner:
                add(name, is_shown=name in listed and not getattr(inner, "hidden", False))
                _add_click(inner, (*above, name), earlier, found)


def _of_click(parameter: Any, handler: Handler) -> dict[str, Any]:
    # Newer releases of Typer describe a type by its annotation.
    kind = getattr(parameter, "type_descriptor", None) or getattr(parameter, "type", None)
    type_name = getattr(getattr(kind, "annotation", None), "__name__", getattr(kind, "name", ""))
    choices, variables = getattr(kind, "choices", None), parameter.envvar or []
    choices = choices if isinstance(choices, (list, tuple)) else []
    by_member = "name" if hasattr(kind, "normalize_choice") else "value"
    choices = [getattr(e, by_member) if isinstance(e, enum.Enum) else e for e in choices]
    spellings = [each for each in (*parameter.opts, *parameter.secondary_opts) if each[0] == "-"]
    is_flag = getattr(parameter, "is_flag", False) or getattr(parameter, "count", False)
    most = 0 if is_flag else _ANY_NUMBER if parameter.nargs < 0 else parameter.nargs
    described = _described(choices, parameter.default, getattr(parameter, "flag_value", None))
    is_required = bool(parameter.required) and not getattr(parameter, "prompt", None)
    is_required = is_required and described["default"] is None and not callable(parameter.default)
    needs_values = not getattr(parameter, "_flag_needs_value", False) if spellings else is_required
    return {
        **described,
        "name": parameter.name or "",
        "spellings": spellings,
        "counts": (min(most, abs(parameter.nargs)) if needs_values else 0, most),
        "is_required": is_required,
        "type": {"str": "text", "int": "integer"}.get(type_name, str(type_name)),
        "adds_up": bool(parameter.multiple),
        "is_exact": bool(getattr(kind, "case_sensitive", True)),
        "ignores_case": not getattr(kind, "case_sensitive", True),
        "lists_choices": not (parameter.metavar or getattr(parameter, "hidden", False)),
        "variables": [variables] if isinstance(variables, str) else list(variables),
        "is_ignored": not parameter.callback and handler.ignores(parameter.name),
    }
