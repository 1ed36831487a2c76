"""The options that `smoke`, `test`, `gate` and `bounds` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tftool.cli.options import IndexFlags, Many, Previous
from tftool.errors import UsageError
from tftool.system.paths import relative_path

if TYPE_CHECKING:
    from tftool.config import Config


def _venv(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Venv", **details)


def _tests(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Running tests", **details)


def _pytest(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="pytest suites", **details)


@dataclass
class VenvFlags:
    """The flags for installing and for any test. Each has the name of a field of `SmokeConfig`."""

    python: Annotated[
        Many, _venv(metavar="VERSION|PATH", help="Test on this Python. Repeatable.")
    ] = None
    with_: Annotated[Many, _venv("--with", metavar="REQ", help="Install this as well.")] = None
    extras: Annotated[Many, _venv("--extra", metavar="NAME", help="Install this extra.")] = None
    constraints: Annotated[
        Many, _venv("--constraint", metavar="FILE", help="Limit the versions.")
    ] = None
    resolution: Annotated[
        Literal["highest", "lowest-direct"] | None,
        _venv(metavar="WHICH", help="The dependencies: highest or lowest-direct."),
    ] = None
    keep: Annotated[bool | None, _venv("--keep", help="Keep the venv, and say where.")] = None
    env: Annotated[Many, _tests(metavar="K=V", help="Set a variable for the tests.")] = None
    timeout: Annotated[
        float | None, _tests(metavar="SECONDS", help="For each test; 120 by default.")
    ] = None
    jobs: Annotated[
        int | None, _tests(min=1, metavar="N", help="Run at most this many jobs at once.")
    ] = None
    network: Annotated[bool | None, _tests(help="Let tests reach more than loopback.")] = None

    def configure(self, home: Path, index: IndexFlags, *, strict: bool | None) -> "Config":
        """Read a project's settings, and lay these flags over them."""
        from tftool.cli.settings import configure, override, parse_variables

        if self.timeout is not None and not self.timeout > 0:
            raise UsageError("--timeout must be more than 0 seconds.")
        config = configure(home, index, strict=strict)
        env = config.smoke.env | parse_variables(self.env or [])
        return override(config, smoke=override(config.smoke, **vars(self) | {"env": env}))


@dataclass
class BatsFlags(VenvFlags):
    """Those flags, and the ones that choose smoke tests."""

    suites: Annotated[
        Many,
        _tests("--suite", metavar="NAME|PATH", help="Replaces the automatic choice. Repeatable."),
    ] = None
    tags: Annotated[Many, _tests(metavar="A,!B", help="All must hold; repeat for 'or'.")] = None
    filter: Annotated[
        str | None, _tests("--filter", metavar="REGEX", help="Only titles that match.")
    ] = None
    cwd: Annotated[str | None, _tests(metavar="DIR", help="Run your bats files here.")] = None

    def configure(self, home: Path, index: IndexFlags, *, strict: bool | None) -> "Config":
        """Read a project's settings, and lay these flags over them."""
        from tftool.cli.settings import override
        from tftool.smoke.built_in import built_in_names

        config = super().configure(home, index, strict=strict)
        # The library counts a suite's path from the project's folder.
        suites = self.suites and [
            each if each in built_in_names() else relative_path(each or ".", home.resolve())
            for each in self.suites
        ]
        return override(config, smoke=override(config.smoke, suites=suites))


@dataclass
class SmokeFlags(BatsFlags):
    """Those flags, and the ones for the smoke stage alone."""

    installer: Annotated[
        Literal["uv", "pip"] | None, _venv(metavar="uv|pip", help="uv by default.")
    ] = None
    preload: Annotated[
        Many, _tests(metavar="MODULE", help="What `py` has imported; the main package by default.")
    ] = None
    audit: Annotated[bool | None, _tests(help="Also run the static checks.")] = None
    fork: Annotated[bool | None, _tests(help="Import once, and fork for each test.")] = None
    build_sdist: Annotated[
        bool | None, _tests(help="Build a wheel from the sdist. By default, if nothing compiles.")
    ] = None
    require_gpu: Annotated[
        bool | None, _tests("--require-gpu", help="Fail the GPU tests if there is no GPU.")
    ] = None
    cpu: Annotated[
        str | None,
        _tests(metavar="MODEL", help="Also import under qemu, as on x86-64-v2 or Haswell."),
    ] = None


@dataclass
class FetchFlags:
    """The flag that `gate` and `bounds` share."""

    fetch_pythons: Annotated[
        bool | None, _venv(help="Let uv fetch an admitted Python that is not here.")
    ] = None

    def apply(self, config: "Config") -> "Config":
        """Lay this flag over the settings."""
        from tftool.cli.settings import override

        return override(config, claims=override(config.claims, **vars(self)))


@dataclass
class PytestFlags:
    """The flags that `test` and `gate` share."""

    previous: Previous = None
    shard: Annotated[
        str | None,
        typer.Option(rich_help_panel="Shards", metavar="I/N", help="Do one share of the work."),
    ] = None
    downstream: Annotated[
        Many, _pytest(metavar="REQ", help="A dependent: a requirement, a path or a git URL.")
    ] = None
    budget: Annotated[
        float | None, _pytest(metavar="SECONDS", help="For each suite, with installing and reruns.")
    ] = None
    select: Annotated[
        Many, _pytest(metavar="NODE_ID", help="Run only this test, file or folder.")
    ] = None

    def apply(self, config: "Config", *, enabled: bool | None = None) -> "Config":
        """Lay these flags over the settings. `enabled` is the value of `--tests`."""
        from tftool.cli.settings import override
        from tftool.config import DownstreamConfig, previous_keyword
        from tftool.wheels.targets import parse_target

        if self.budget is not None and not self.budget > 0:
            raise UsageError("--budget must be more than 0 seconds.")
        configured = {each.requirement: each for each in config.downstream}
        downstream = [
            configured.get(each, DownstreamConfig(each))
            for each in dict.fromkeys(self.downstream or configured)
        ]
        tests = override(
            config.tests,
            enabled=enabled,
            required=enabled,
            budget=self.budget,
            select=node_ids(self.select),
        )
        previous = previous_keyword(self.previous) or self.previous
        config = override(config, previous=previous, tests=tests, downstream=downstream)
        if config.previous and not previous_keyword(config.previous):
            parse_target(config.previous)  # a typo is found before the build
        return config


def node_ids(typed: list[str] | None) -> list[str] | None:
    """Spell the path in each value of `--select` as pytest does, however the shell completed it."""
    parts = (each.partition("::") for each in typed or ())
    return typed and [Path(path).as_posix() + mark + rest for path, mark, rest in parts]
