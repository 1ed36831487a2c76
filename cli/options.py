"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

OUTPUT, INDEX = "Output", "Index"

Format = Literal["text", "json", "junit", "markdown"]

TargetArgument = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="A wheel, an sdist, a folder of wheels, a project folder or a requirement.",
    ),
]
FormatOption = Annotated[
    Format,
    typer.Option(
        "--format", metavar="FORMAT", help="text, json, junit or markdown.", rich_help_panel=OUTPUT
    ),
]
ReportDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Also write every format here.", rich_help_panel=OUTPUT),
]
Strict = Annotated[
    bool | None,
    typer.Option("--strict/--no-strict", help="Fail on warnings too.", rich_help_panel=OUTPUT),
]
Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", help="Also list what passed.", rich_help_panel=OUTPUT)
]
BuildPython = Annotated[
    str | None, typer.Option(metavar="VERSION|PATH", help="To build or download for.")
]
FindLinks = Annotated[
    list[str] | None,
    typer.Option(metavar="DIR|URL", help="Also look for packages here.", rich_help_panel=INDEX),
]
IndexUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Instead of pip's or uv's index.", rich_help_panel=INDEX),
]
NoIndex = Annotated[
    bool | None, typer.Option("--no-index", help="Use only --find-links.", rich_help_panel=INDEX)
]


def joined(*parts: Callable[..., object]) -> inspect.Signature:
    """One command's parameters, from those of several functions or dataclasses."""
    parameters = (each for part in parts for each in inspect.signature(part).parameters.values())
    return inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])


def with_group(name: str, group: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Offers the fields of a dataclass as options, and hands them to the command as `name`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def grouped(**values: Any) -> None:
            fields = {field: values.pop(field) for field in group.__annotations__}
            command(**values, **{name: group(**fields)})

        parameters = [
            each for each in joined(command, group).parameters.values() if each.name != name
        ]
        vars(grouped)["__signature__"] = inspect.Signature(parameters)
        return grouped

    return decorate
