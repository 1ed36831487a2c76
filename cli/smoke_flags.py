"""The options that `smoke` and `gate` share."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tftool.cli.options import IndexFlags, Many
from tftool.errors import UsageError

if TYPE_CHECKING:
    from tftool.config import Config


def _venv(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Venv", **details)


def _tests(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Tests", **details)


@dataclass
class SmokeFlags:
    """The flags for installing and testing. Each has the name of its field in `SmokeConfig`."""

    python: Annotated[Many, _venv(metavar="VERSION|PATH", help="Repeat for a matrix.")] = None
    with_: Annotated[Many, _venv("--with", metavar="REQ", help="Install this as well.")] = None
    extras: Annotated[Many, _venv("--extra", metavar="NAME", help="Install this extra.")] = None
    constraints: Annotated[
        Many, _venv("--constraint", metavar="FILE", help="Limit the versions.")
    ] = None
    resolution: Annotated[
        Literal["highest", "lowest-direct"] | None, _venv(help="Which dependencies to take.")
    ] = None
    installer: Annotated[Literal["uv", "pip"] | None, _venv(help="uv by default.")] = None
    keep: Annotated[bool | None, _venv("--keep", help="Keep the venv, and say where.")] = None
    suites: Annotated[
        Many,
        _tests("--suite", metavar="NAME|PATH", help="Replaces the automatic choice. Repeatable."),
    ] = None
    tags: Annotated[Many, _tests(metavar="A,!B", help="All must hold; repeat for 'or'.")] = None
    filter: Annotated[
        str | None, _tests("--filter", metavar="REGEX", help="Only titles that match.")
    ] = None
    env: Annotated[Many, _tests(metavar="K=V", help="Set a variable for the tests.")] = None
    timeout: Annotated[
        float | None, _tests(metavar="SECONDS", help="For each test; 120 by default.")
    ] = None
    jobs: Annotated[
        int | None, _tests(min=1, metavar="N", help="Files at once; one per core by default.")
    ] = None
    preload: Annotated[
        Many, _tests(metavar="MODULE", help="What `py` has imported; the main package by default.")
    ] = None
    audit: Annotated[bool | None, _tests(help="Also run the static checks.")] = None
    fork: Annotated[bool | None, _tests(help="Import once, and fork for each test.")] = None
    network: Annotated[bool | None, _tests(help="Let tests reach more than loopback.")] = None
    build_sdist: Annotated[
        bool | None, _tests(help="Build a wheel from the sdist. By default, if nothing compiles.")
    ] = None
    require_gpu: Annotated[
        bool | None, _tests("--require-gpu", help="Fail the GPU tests if there is no GPU.")
    ] = None

    def configure(self, home: Path, index: IndexFlags, *, strict: bool | None) -> "Config":
        """Read a project's settings, and lay these flags over them."""
        from tftool.cli.settings import configure, override, parse_variables
        from tftool.smoke.built_in import built_in_names

        if self.timeout is not None and not self.timeout > 0:
            raise UsageError("--timeout must be more than 0 seconds.")
        config = configure(home, index, strict=strict)
        # The library counts a suite's path from the project's folder.
        suites = self.suites and [
            each if each in built_in_names() else os.path.relpath(each or ".", home.resolve())
            for each in self.suites
        ]
        env = config.smoke.env | parse_variables(self.env or [])
        smoke = override(config.smoke, **vars(self) | {"suites": suites, "env": env})
        return override(config, smoke=smoke)
