"""The probe that lists a command's options and subcommands.

It runs the command with `--help`, and finds the parser in the frames of the exit that follows.
"""

from __future__ import annotations

import argparse
import io
import re
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, Iterator

_DEEPEST = 5


def answer(question: tuple[str, str, str, tuple[str, ...]]) -> dict[str, Any]:
    """Take a script's name, module and function, and the words that it had. Give its `words`.

    Each, such as `sub --option`, comes with whether the help shows it. `is_exact` says whether they
    are the parser's own.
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
    for parser in (frame.f_locals.get("self") for frame in frames):
        if isinstance(parser, argparse.ArgumentParser):
            return {"words": dict(_of_argparse(parser, ())), "is_exact": True}
        if hasattr(parser, "make_context") and hasattr(parser, "params"):
            return {"words": dict(_of_click(parser, (), earlier)), "is_exact": True}
    stream.seek(0)
    text = re.sub(r"\x1b\[[\d;]*m", "", stream.read())
    words = re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*\w", text)
    return {"words": dict.fromkeys(words, True), "is_exact": False}


def _of_argparse(parser: Any, above: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    for action in parser._actions:
        for option in () if isinstance(action, argparse._HelpAction) else action.option_strings:
            yield " ".join([*above, option]), action.help != argparse.SUPPRESS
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
                yield from _of_argparse(inner, (*above, name))


def _of_click(
    command: Any, above: tuple[str, ...], earlier: tuple[str, ...]
) -> Iterator[tuple[str, bool]]:
    """Typer's commands are of this kind too. Either may take an earlier word as an alias."""
    context = command.make_context("-", [], resilient_parsing=True)
    former = [each.split()[-1] for each in earlier if tuple(each.split()[:-1]) == above]
    normalize = context.token_normalize_func or str
    for parameter in command.params:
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
                yield from _of_click(inner, (*above, name), earlier)
