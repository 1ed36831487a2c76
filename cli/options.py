"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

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
