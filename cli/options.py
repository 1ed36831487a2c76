"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

Flags = TypeVar("Flags")
Many = list[str] | None
Format = Literal["text", "json", "junit", "markdown"]

TargetArgument = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="A wheel, an sdist, a folder of wheels, a project folder or a requirement.",
    ),
]
Previous = Annotated[
    str | None,
    typer.Option(
        metavar="TARGET|auto|none",
        help="The release to compare with. auto is the last earlier one on the index.",
    ),
]
BuildPython = Annotated[
    str | None, typer.Option(metavar="VERSION|PATH", help="The Python to build or download for.")
]


def _index(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Index", **details)


def _output(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Output", **details)


@dataclass
class IndexFlags:
    """The flags for the index. Each has the name of its field in `IndexConfig`."""

    find_links: Annotated[Many, _index(metavar="DIR|URL", help="Also look for packages here.")] = (
        None
    )
    index_url: Annotated[
        str | None, _index(metavar="URL", help="Use this instead of pip's or uv's index.")
    ] = None
    no_index: Annotated[bool | None, _index("--no-index", help="Use only --find-links.")] = None


@dataclass
class OutputFlags:
    """The flags that say how to deliver a report."""

    format: Annotated[
        Format, _output("--format", metavar="FORMAT", help="text, json, junit or markdown.")
    ] = "text"
    report_dir: Annotated[
        Path | None, _output(metavar="DIR", help="Also write every format here.")
    ] = None
    strict: Annotated[
        bool | None, _output("--strict/--no-strict", help="Fail on warnings too.")
    ] = None
    verbose: Annotated[
        bool, _output("--verbose", "-v", help="Show every step, stage and result.")
    ] = False


def joined(*parts: Callable[..., object]) -> inspect.Signature:
    """Return one signature with the parameters of several functions or dataclasses."""
    parameters = (each for part in parts for each in inspect.signature(part).parameters.values())
    return inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])


def take(group: type[Flags], values: dict[str, Any]) -> Flags:
    """Make a dataclass of flags, and remove its fields from a command's values."""
    return group(**{name: values.pop(name) for name in inspect.signature(group).parameters})


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass as a parameter. Each of its fields becomes an option."""
    groups = {
        name: kind
        for name, kind in command.__annotations__.items()
        if isinstance(kind, type) and is_dataclass(kind)
    }

    @wraps(command)
    def with_groups(**values: Any) -> None:
        taken = {name: take(group, values) for name, group in groups.items()}
        command(**values, **taken)

    parameters = joined(command, *groups.values()).parameters.values()
    vars(with_groups)["__signature__"] = inspect.Signature(
        [each for each in parameters if each.name not in groups]
    )
    return with_groups
