"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

Group = TypeVar("Group")
Many = list[str] | None
Format = Literal["text", "json", "junit", "markdown"]

TargetArgument = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="A wheel, an sdist, a folder of wheels, a project folder or a requirement.",
    ),
]
BuildPython = Annotated[
    str | None, typer.Option(metavar="VERSION|PATH", help="To build or download for.")
]


def _index(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Index", **details)


def _output(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Output", **details)


@dataclass
class IndexFlags:
    """Each is named as its field of `SmokeConfig` is."""

    find_links: Annotated[Many, _index(metavar="DIR|URL", help="Also look for packages here.")] = (
        None
    )
    index_url: Annotated[
        str | None, _index(metavar="URL", help="Instead of pip's or uv's index.")
    ] = None
    no_index: Annotated[bool | None, _index("--no-index", help="Use only --find-links.")] = None


@dataclass
class OutputFlags:
    format: Annotated[
        Format, _output("--format", metavar="FORMAT", help="text, json, junit or markdown.")
    ] = "text"
    report_dir: Annotated[
        Path | None, _output(metavar="DIR", help="Also write every format here.")
    ] = None
    strict: Annotated[
        bool | None, _output("--strict/--no-strict", help="Fail on warnings too.")
    ] = None
    verbose: Annotated[bool, _output("--verbose", "-v", help="Also list what passed.")] = False


def joined(*parts: Callable[..., object]) -> inspect.Signature:
    """One command's parameters, from those of several functions or dataclasses."""
    parameters = (each for part in parts for each in inspect.signature(part).parameters.values())
    return inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])


def take(group: type[Group], values: dict[str, Any]) -> Group:
    """Move a dataclass's fields out of a command's values."""
    return group(**{name: values.pop(name) for name in inspect.signature(group).parameters})


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Where a parameter is a dataclass, each of its fields becomes an option."""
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
