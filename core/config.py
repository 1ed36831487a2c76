"""Settings from `tftool.toml` or `[tool.tftool]`. Flags override them with `replace`."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, field
from msgspec.structs import replace

from tftool.errors import UsageError, refuse_dangling_link
from tftool.files import read_text
from tftool.migrations import with_index_table
from tftool.text import suggest
from tftool.units import parse_share, parse_size
from tftool.versions import VersionPolicy

Seconds = Annotated[float, Meta(gt=0)]
MAX_SETTINGS_SIZE = 16 * 1024**2


class _Table(msgspec.Struct, frozen=True, rename="kebab"):
    pass


Table = TypeVar("Table", bound=_Table)


class BuildConfig(_Table, frozen=True):
    """`[build]`: a command that replaces the standard build."""

    command: tuple[str, ...] = ()
    wheels: str = "dist/*.whl"
    timeout: Seconds = 12 * 3600


class AuditConfig(_Table, frozen=True):
    """`[audit]`: limits for the static checks."""

    max_size: dict[str, str | int] = field(default_factory=dict)


class IndexConfig(_Table, frozen=True):
    """`[index]`: where packages come from. It overrides the user's settings for pip and uv."""

    index_url: str | None = None
    find_links: tuple[str, ...] = ()
    no_index: bool = False


class ModulesConfig(_Table, frozen=True):
    """`[modules]`: globs of dotted names that override what tftool leaves out of the checks."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for pattern in (*self.include, *self.exclude):
            if "/" in pattern:
                raise ValueError(f"{pattern!r} is a path. Write a dotted name, such as 'a.b'")


class SmokeConfig(_Table, frozen=True):
    """`[smoke]`: how wheels are installed and tested. Each key has a flag in `SmokeFlags`."""

    python: tuple[str, ...] = ()
    with_: tuple[str, ...] = field(default=(), name="with")
    extras: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    resolution: Literal["highest", "lowest-direct"] = "highest"
    installer: Literal["uv", "pip"] = "uv"
    env: dict[str, str] = field(default_factory=dict)
    suites: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    filter: str | None = None
    timeout: Seconds = 120
    jobs: Annotated[int, Meta(ge=1)] | None = None
    preload: tuple[str, ...] | None = None
    audit: bool = True
    fork: bool = True
    network: bool = False
    require_gpu: bool = False
    cpu: str | None = None
    keep: bool = False
    cwd: str | None = None
    build_sdist: bool | None = None
    """None builds it only if that would compile nothing."""

    @property
    def chooses_tests(self) -> bool:
        """Whether `tags` or `filter` may leave some tests out."""
        return bool(self.tags or self.filter)


class ClaimsConfig(_Table, frozen=True):
    """`[claims]`: how far to go in testing what the metadata promises."""

    fetch_pythons: bool = False
    budget: Seconds = 60
    """For installing the extras, and again for finding the exact bounds."""
    max_extra_size: str | int = "200MB"


class TestsConfig(_Table, frozen=True):
    """`[tests]`: the pytest suite to run on the installed wheel. Paths count from the project."""

    enabled: bool | None = None
    """Writing the table turns this on. None leaves the choice to the command."""
    required: bool = False
    """Whether a release without any test fails. `--tests` sets it."""
    group: str | None = None
    extras: tuple[str, ...] = ()
    requirements: str | tuple[str, ...] = ()
    """Requirements, or the paths of requirements files."""
    paths: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    budget: Seconds | None = None

    @property
    def names_requirements(self) -> bool:
        return bool(self.group or self.extras or self.requirements)

    @property
    def is_configured(self) -> bool:
        """Whether the user has described the suite, and so expects all of it to pass."""
        return self.names_requirements or bool(self.paths or self.args)


class ReplayConfig(_Table, frozen=True):
    """`[replay]`: making the same calls on the previous release and on this one."""

    enabled: bool | None = None
    """None leaves it out of a quick gate, and of the gate on a large wheel."""
    budget: Seconds = 60


class DownstreamConfig(_Table, frozen=True):
    """`[[downstream]]`: a project that must keep working with the wheel."""

    requirement: str
    tests: bool = True


class DiffConfig(_Table, frozen=True):
    """`[diff]`: what to compare between two releases."""

    public: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    max_growth: str | None = None
    block_every_break: bool = False


class NotesConfig(_Table, frozen=True):
    """`[notes]`: the changelog and its sources. Paths count from the project's folder."""

    file: str | None = None
    directory: str | None = None
    style: str | None = None
    git: bool | None = None
    subjects: bool | None = None
    paths: tuple[str, ...] = ()
    tag_prefix: str | None = None
    repository: str | None = None
    issue_url: str | None = None
    contributors: bool | None = None
    bots: tuple[str, ...] = ()


class DiagramConfig(_Table, frozen=True):
    """`[[diagram]]`: one file to draw. Paths count from the project's folder."""

    source: Literal["imports", "deps", "libs", "model", "pipeline", "spec", "render"]
    output: str
    input: str = ""
    title: str | None = None
    direction: Literal["down", "right"] | None = None
    page: str | int | None = None
    scale: Annotated[float, Meta(ge=0.1, le=16)] = 2
    background: str | None = None
    stencils: str | None = None
    python: str | None = None
    depth: Annotated[int, Meta(ge=1)] | None = None
    focus: str | None = None
    exclude: tuple[str, ...] = ()
    previous: str | None = None
    extras: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.source in ("model", "spec", "render") and not self.input:
            raise ValueError(f"A diagram of the source {self.source!r} needs an `input`")


class Waiver(_Table, frozen=True):
    """`[[waive]]`: a finding that does not block, and the reason why."""

    id: str
    reason: str
    subject: str = "*"

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("A waiver needs a reason")
        if not self.id.strip():
            raise ValueError("A waiver needs the id of a check, such as 'smoke.import'")


class Config(_Table, frozen=True):
    """All of a project's settings."""

    strict: bool = False
    quick: bool = False
    """Whether the gate leaves out the slower work that nobody has asked for."""
    previous: str | None = None
    version_policy: VersionPolicy | None = None
    baseline: str | None = None
    pass_env: tuple[str, ...] = ()
    """The variables that other people's builds and tests get, besides the usual harmless ones."""
    index: IndexConfig = IndexConfig()
    modules: ModulesConfig = ModulesConfig()
    build: BuildConfig = BuildConfig()
    audit: AuditConfig = field(default_factory=AuditConfig)
    smoke: SmokeConfig = field(default_factory=SmokeConfig)
    claims: ClaimsConfig = ClaimsConfig()
    tests: TestsConfig = TestsConfig()
    replay: ReplayConfig = ReplayConfig()
    downstream: tuple[DownstreamConfig, ...] = ()
    diff: DiffConfig = DiffConfig()
    notes: NotesConfig = NotesConfig()
    diagram: tuple[DiagramConfig, ...] = ()
    waive: tuple[Waiver, ...] = ()

    @property
    def leaves_out_tests(self) -> bool:
        """Whether only some of the tests are chosen, so that a finding may go unseen."""
        return bool(self.smoke.chooses_tests or self.tests.select)


def previous_keyword(previous: str | None) -> str | None:
    """Return `auto` or `none` if a value of `previous` is that word, in any letter case."""
    word = (previous or "").strip().lower()
    return word if word in ("auto", "none") else None


def read_settings(path: Path) -> str:
    """Return the text of a file of settings or requirements, or "" if there is no such file."""
    if not os.path.exists(path) or str(path) == os.devnull:
        return ""
    return read_text(path, MAX_SETTINGS_SIZE).removeprefix("\ufeff")


def read_toml(path: Path) -> dict[str, Any]:
    """Return the tables of a TOML file. A file that does not exist has none."""
    try:
        return tomllib.loads(read_settings(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from error


def toml_text(table: dict[str, Any]) -> str:
    """Write a table of strings, numbers, lists and tables as TOML."""

    def spelt(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{spelt(k)} = {spelt(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(spelt, value)) + "]"
        return json.dumps(value, ensure_ascii=False, default=str)

    return "".join(f"{spelt(key)} = {spelt(value)}\n" for key, value in table.items())


def is_configured(folder: Path) -> bool:
    """Return whether a folder has settings for tftool."""
    tools = read_toml(folder / "pyproject.toml").get("tool")
    return (isinstance(tools, dict) and "tftool" in tools) or (folder / "tftool.toml").exists()


def written_settings(folder: Path) -> tuple[Path, dict[str, Any]]:
    """Return the file that configures the project in `folder`, and its table as it is written."""
    own, pyproject = folder / "tftool.toml", folder / "pyproject.toml"
    for file in (own, pyproject):
        refuse_dangling_link(file)
    tools = read_toml(pyproject).get("tool")
    table = tools.get("tftool") if isinstance(tools, dict) else None
    if table is not None and own.exists():
        raise UsageError(
            f"Both {own} and [tool.tftool] in {pyproject} configure tftool.", "Keep one of them."
        )
    source, table = (own, read_toml(own)) if table is None else (pyproject, table)
    if source == own and "tool" in table:
        raise UsageError(
            f"{own} has a [tool] table.", "Here the keys need no `tool.tftool` prefix."
        )
    return source, table


def inheriting(own: Table, shared: Table, written: dict[str, Any]) -> Table:
    """Fill in from `shared` each setting that `own` neither has `written` nor got from a flag."""
    defaults, values = type(own)(), dict[str, object]()
    for entry in msgspec.structs.fields(own):
        mine, theirs = getattr(own, entry.name), getattr(shared, entry.name)
        if isinstance(mine, _Table):
            values[entry.name] = inheriting(mine, theirs, written.get(entry.encode_name, {}))
        elif isinstance(mine, dict):
            values[entry.name] = theirs | mine
        elif entry.encode_name not in written and mine == getattr(defaults, entry.name):
            values[entry.name] = theirs
    return replace(own, **values)


def load_config(folder: Path) -> Config:
    """Read the settings of the project in `folder`. Without any, return the defaults."""
    source, table = written_settings(folder)
    try:
        _refuse_unknown_keys(table, Config, prefix="")
        config = msgspec.convert(with_index_table(table, _keys(IndexConfig)), Config)
        for limit in (*config.audit.max_size.values(), config.claims.max_extra_size):
            parse_size(str(limit))
        parse_share(config.diff.max_growth or "0%")
    except msgspec.ValidationError as error:
        hint = ""
        if "Expected `array`, got `object`" in str(error):
            hint = "Put the table's name in double brackets, as in [[tool.tftool.waive]]."
        elif "Expected `array`" in str(error):
            hint = 'Write a list, such as ["3.12"].'
        raise UsageError(f"{source}: {str(error).replace('`$.', '`')}", hint) from error
    except UsageError as error:
        raise UsageError(f"{source}: {error}", error.hint) from error
    if "tests" in table and config.tests.enabled is None:
        config = replace(config, tests=replace(config.tests, enabled=True))
    return _anchor_paths(config, folder)


def _keys(table: type[_Table]) -> dict[str, Any]:
    """Return a table's keys as the file spells them, with their types."""
    return {entry.encode_name: entry.type for entry in msgspec.structs.fields(table)}


def _refuse_unknown_keys(value: object, kind: Any, prefix: str) -> None:
    if isinstance(value, list) and get_origin(kind) is tuple:
        for item in value:
            _refuse_unknown_keys(item, get_args(kind)[0], prefix)
    elif isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, _Table):
        known = _keys(kind) | (_keys(IndexConfig) if kind is SmokeConfig else {})
        for key, item in value.items():
            if key not in known:
                hint = _where_it_belongs(key) or suggest(key, known)
                raise UsageError(f"unknown key {prefix + key!r}.", hint)
            _refuse_unknown_keys(item, known[key], f"{prefix}{key}.")


def _where_it_belongs(key: str) -> str:
    """Return a hint for a key that is spelt right, but stands in the wrong table."""
    tables = {name: kind for name, kind in _keys(Config).items() if isinstance(kind, type)}
    homes = [
        name for name, kind in tables.items() if issubclass(kind, _Table) and key in _keys(kind)
    ]
    return f"It belongs under {' or '.join(f'[{name}]' for name in homes)}." if homes else ""


def _anchor_paths(config: Config, folder: Path) -> Config:
    """Make the paths in a project's settings count from the current folder."""

    def anchored(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(v if "://" in v else os.path.join(folder, v) for v in values)

    def anchored_unless_name(values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(os.path.join(folder, v) if _is_path(v, folder) else v for v in values)

    if keyword := previous_keyword(config.previous):
        config = replace(config, previous=keyword)
    elif config.previous and os.path.exists(folder / config.previous):
        config = replace(config, previous=os.path.join(folder, config.previous))
    if config.baseline:
        config = replace(config, baseline=os.path.join(folder, config.baseline))
    smoke = replace(
        config.smoke,
        constraints=anchored(config.smoke.constraints),
        python=anchored_unless_name(config.smoke.python),
        with_=anchored_unless_name(config.smoke.with_),
        cwd=config.smoke.cwd and os.path.join(folder, config.smoke.cwd),
    )
    downstream = tuple(
        replace(each, requirement=anchored_unless_name((each.requirement,))[0])
        for each in config.downstream
    )
    index = replace(config.index, find_links=anchored(config.index.find_links))
    return replace(config, smoke=smoke, index=index, downstream=downstream)


def _is_path(value: str, folder: Path) -> bool:
    return ("/" in value or value.endswith(".whl")) and os.path.exists(folder / value)
