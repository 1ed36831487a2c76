"""Building wheels: source to sdist to wheel, or the project's own command."""

import glob
import os
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool import process
from tftool.cache import file_system_time
from tftool.checks import Check, define
from tftool.config import BuildConfig
from tftool.errors import MachineError, UsageError
from tftool.files import temporary_folder
from tftool.git import Git
from tftool.progress import step
from tftool.results import CheckFailedError, Result
from tftool.system.files import change_time
from tftool.text import last_lines, shorten
from tftool.wheels.acquire.build_log import lost_extensions
from tftool.wheels.acquire.egg_info import without_old_file_lists
from tftool.wheels.acquire.reproducible import make_reproducible
from tftool.wheels.archive.wheel import project_name
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.inherited import for_own_build, hide_own_secrets
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.projects.declared import build_requirements, declared_name

_SDIST = define(
    "build.sdist",
    """The project's build backend makes an sdist.

    Distributions, and users for whom no wheel fits, build from the sdist.

    Fix: The log shows what the build backend objects to.
    """,
)
_WHEEL = define(
    "build.wheel",
    """A wheel can be built from the sdist.

    tftool builds the wheel from the sdist, and not from the project's folder. So a file that the
    sdist lacks fails here, and not on a user's machine.

    Fix: The wheel is built from the sdist: if the log names a missing file, add it there.
    """,
)
_COMMAND = define(
    "build.command",
    """The configured build command succeeds, and makes at least one wheel.

    Only wheels written after the command started count, so a stale wheel is never taken for the
    new one.

    Fix: Run the command by hand, and correct what its output names.
    """,
)
_CANNOT_WRITE = re.compile(r"Permission denied|Read-only file system|Cannot update time stamp")


@dataclass(frozen=True)
class Built:
    """The files that a build made, and what it reported."""

    wheels: tuple[Path, ...]
    results: tuple[Result, ...] = ()
    sdist: Path | None = None
    is_local_build: bool = False
    """Whether the standard build made the wheel, which has then not been through auditwheel."""


def build(source: Path, interpreter: Interpreter, context: RunContext, *, is_own: bool) -> Built:
    """Build a project folder or an sdist. Raise `CheckFailedError` if the build fails.

    Only the user's own build gets the user's environment variables.
    """
    source, config = source.resolve(), context.config.build
    is_project = source.is_dir()
    env = _source_date(source) if is_project else {}
    if is_own:
        hide_own_secrets()
    if is_project and config.command:
        with step(context.progress, f"Build with {config.command[0]}"):
            return _run_command(source, config, env)
    subject = (declared_name(source) or source.name) if is_project else project_name(source)
    results: list[Result] = []
    if is_own:
        _prepare_requirements(source, interpreter, context)
        env = for_own_build() | env

    def make(kind: str, check: Check, origin: Path) -> tuple[Path, str]:
        """Build one file, and return it with the build's log."""
        folder = Path(tempfile.mkdtemp(dir=context.scratch))
        flags = [f"--{kind}", "--no-sources", "--no-create-gitignore", "--force-pep517"]
        command = ["build", *flags, f"--python={interpreter.path}", f"--out-dir={folder}"]
        with step(context.progress, f"Build the {kind} of {subject}"):
            done = run_uv([*command, origin], context, env=env, timeout=config.timeout)
            if not done.ok:
                _raise_if_read_only(origin, done)
                raise _failure(check, subject, f"Building the {kind}", done)
        [made] = folder.iterdir()
        results.append(check.passed(subject, made.name, seconds=done.seconds))
        return made, done.output

    sdist = None
    if is_project:
        with without_old_file_lists(source) as clear_reused:
            sdist, _ = make("sdist", _SDIST, source)
            if clear_reused():
                results.clear()
                sdist, _ = make("sdist", _SDIST, source)
        make_reproducible(sdist, {**os.environ, **env}.get("SOURCE_DATE_EPOCH", ""))
    wheel, log = make("wheel", _WHEEL, sdist or source)
    results += lost_extensions(log, wheel)
    return Built(wheels=(wheel,), results=tuple(results), sdist=sdist, is_local_build=True)


def _prepare_requirements(source: Path, interpreter: Interpreter, context: RunContext) -> None:
    """Cache the build's requirements, or uv would build their sdists with the user's variables.

    A failure is left for the build to report.
    """
    # uv has its own backend built in.
    if requirements := [r for r in build_requirements(source) if not re.match("uv[-_]build", r)]:
        with temporary_folder(context.scratch) as folder, suppress(MachineError):
            flags = [f"--python={interpreter.path}", f"--target={folder}", "--no-sources"]
            run_uv(["pip", "install", *flags, "--", *requirements], context)


def _raise_if_read_only(project: Path, done: process.Finished) -> None:
    """Raise `MachineError` if a build failed because it may not write in the project's folder."""
    if not project.is_dir() or not _CANNOT_WRITE.search(done.output):
        return
    places = [project, *project.glob("*/"), *project.glob("*/*.egg-info")]
    if locked := [each for each in places if not os.access(each, os.W_OK)]:
        raise MachineError(
            f"The build cannot write in {locked[0]}.\n{last_lines(done.output, 8)}",
            "Make the project's folder writable, or build from a copy of it.",
        )


def _source_date(project: Path) -> dict[str, str]:
    """Return the variable that dates the build by the last commit, to make it reproducible."""
    if "SOURCE_DATE_EPOCH" in os.environ:
        return {}
    time = Git(project).maybe("log", "-1", "--format=%ct")
    return {"SOURCE_DATE_EPOCH": time} if time.isdigit() else {}


def _run_command(project: Path, config: BuildConfig, env: dict[str, str]) -> Built:
    program = config.command[0]
    before, started = _matching(project, config.wheels), file_system_time()
    try:
        done = process.run(
            config.command, cwd=project, env={**os.environ, **env}, timeout=config.timeout
        )
    except OSError as error:
        if " " in program:
            hint = 'Give the program and its arguments apart, as in ["make", "wheel"].'
            raise UsageError(f"The build command {program!r} is not a program.", hint) from error
        raise MachineError(
            f"Cannot run the build command {program!r}: {error.strerror}.",
            "Install it, or correct `command` under [tool.tftool.build].",
        ) from error
    if not done.ok:
        _raise_if_read_only(project, done)
        raise _failure(_COMMAND, program, "The build command", done)
    # This goes by the change time, since a reproducible build backdates the modification time.
    after = _matching(project, config.wheels)
    wheels = [
        path
        for path, changed in after.items()
        if changed >= started and changed != before.get(path)
    ]
    if not wheels:
        older = f" The {len(after)} there are older than its start." if after else ""
        raise _COMMAND.error(
            program,
            f"The build command made no wheel that matches {config.wheels}.{older}",
            hint="Set `wheels` under [tool.tftool.build] to where it writes them.",
            detail=last_lines(done.output),
        )
    names = ", ".join(wheel.name for wheel in wheels)
    result = _COMMAND.passed(program, names, seconds=done.seconds)
    return Built(tuple(wheels), (result,))


def _matching(project: Path, pattern: str) -> dict[Path, int]:
    """Return the wheels that match, with their change times. A link counts as its target."""
    found = {}
    for name in sorted(glob.glob(pattern, root_dir=project, recursive=True)):
        with suppress(OSError):
            if name.endswith(".whl"):
                found[(project / name).resolve()] = change_time(project / name)
    return found


def _failure(check: Check, subject: str, what: str, done: process.Finished) -> CheckFailedError:
    causes = re.findall(r"^\s*([\w.]*(?:Error|Exception): .*)", done.output, re.MULTILINE)
    if done.timed_out:
        message = f"{what} timed out after {done.seconds:.0f} s."
    elif causes:
        message = f"{what} failed: {shorten(causes[-1])}"
    else:
        message = f"{what} failed with exit status {done.status}."
    return check.error(subject, message, detail=last_lines(done.output))
