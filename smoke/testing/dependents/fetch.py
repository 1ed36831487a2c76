"""Getting a dependent's wheel and source from a requirement, a path or a git URL."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs

from packaging.requirements import Requirement

from tftool import process
from tftool.config import DownstreamConfig
from tftool.errors import NoSuchReleaseError
from tftool.masking import mask
from tftool.progress import step
from tftool.text import last_lines
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.settings import not_asked, unreachable
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.targets import Release, Target, obtain, parse_target

_GIT_URL = re.compile(
    r"(?:[\w.-]+(?:\[[\w., -]*\])?\s*@\s*)?"
    r"(?:git\+(?P<url>\w+://[^/]*/[^@#]*)|(?P<plain>(?:\w+://[^/]*/|git@[\w.-]+:)[^@#]*\.git))"
    r"(?:@(?P<ref>[^#]+))?(?:#(?P<options>.*))?"
)
_CLONE_TIMEOUT = 900


class UnavailableError(Exception):
    """A dependent cannot be had. The message says why."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.detail = detail


@dataclass(frozen=True, kw_only=True)
class Dependent:
    """A project that uses the wheel."""

    config: DownstreamConfig
    wheel: Wheel
    release: Release
    run: RunContext
    """The run's context, without the secrets and the settings of the project under test."""

    @property
    def name(self) -> str:
        return self.wheel.name

    @property
    def checkout(self) -> Path | None:
        target = self.release.target
        return target.path if target.kind == "project" else None


def check_spelling(requirement: str) -> None:
    """Raise `UsageError` unless a dependent is a requirement, an existing path or a git URL."""
    if not _GIT_URL.fullmatch(requirement):
        parse_target(requirement)


def short_name(requirement: str) -> str:
    """Return what a report calls a dependent that could not be fetched."""
    if _GIT_URL.fullmatch(requirement) or os.path.exists(requirement):
        return mask(requirement)
    return Requirement(requirement).name


def fetch(config: DownstreamConfig, interpreter: Interpreter, run: RunContext) -> Dependent:
    """Download or build a dependent's wheel. Raise `UnavailableError` if there is none."""
    run = run.for_foreign_project()
    address = _GIT_URL.fullmatch(config.requirement)
    target = _clone(address, run) if address else parse_target(config.requirement)
    try:
        release = obtain(target, [interpreter], run, for_install=True)
    except NoSuchReleaseError as error:
        raise UnavailableError(str(error)) from error
    for failure in release.errors:
        raise UnavailableError(failure.message, failure.detail)
    if not (wheels := release.wheels_for(interpreter)):
        raise UnavailableError(interpreter.why_unfit(release.wheels[0]))
    return Dependent(config=config, wheel=wheels[0], release=release, run=run)


def _clone(address: re.Match[str], run: RunContext) -> Target:
    url, folder = address["url"] or address["plain"], Path(tempfile.mkdtemp(dir=run.scratch))
    if not run.index.may_read(url):
        raise unreachable(not_asked(url))
    # The whole history is fetched, since many projects take their version from a tag.
    commands = [["clone", "--quiet", "--", url, "."]]
    if address["ref"]:
        commands.append(["checkout", "--quiet", address["ref"].lstrip("-"), "--"])
    commands.append(["submodule", "--quiet", "update", "--init", "--recursive"])
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    with step(run.progress, f"Clone {url}"):
        for command in commands:
            done = process.run(["git", *command], cwd=folder, env=env, timeout=_CLONE_TIMEOUT)
            if not done.ok:
                raise UnavailableError(f"git {command[0]} failed.", last_lines(done.output, 8))
    [subdirectory] = parse_qs(address["options"] or "").get("subdirectory", [""])[:1]
    if not (folder / subdirectory).is_dir():
        raise UnavailableError(f"It has no folder {subdirectory}.")
    return Target("project", str(folder / subdirectory))
