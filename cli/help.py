"""What `--help` shows, put right in one place for every command."""

from typing import Any

from typer.core import TyperGroup

_COMMON = ("--python", "--report-dir", "--verbose")
"""The options of other panels that most users want. They join a command's own, at the top."""


class RootGroup(TyperGroup):
    """The command `tftool`, which tidies the help of all the commands below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _tidy(self, ctx)
        return super().parse_args(ctx, args)


def _tidy(command: Any, context: Any) -> None:
    for each in command.get_params(context):
        if each.param_type_name == "argument":
            # typer adds the brackets and the dots itself, and would show the Python type.
            each.metavar = (each.metavar or each.name.upper()).strip("[].")
            each.display_type_rich = lambda ctx: ""
        elif each.is_flag:
            each.metavar = ""
        if set(each.opts) & set(_COMMON):
            each.rich_help_panel = None
    command.params.sort(key=_rank)
    for child in getattr(command, "commands", {}).values():
        _tidy(child, context)


def _rank(parameter: Any) -> tuple[bool, ...]:
    """The arguments keep their order. Then come what is required, and what is compared with."""
    if parameter.param_type_name == "argument":
        return ()
    opts = set(parameter.opts)
    return not parameter.required, "--previous" not in opts, bool(opts & set(_COMMON))
