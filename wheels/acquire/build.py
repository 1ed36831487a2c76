"""Building wheels: source to sdist to wheel, or the project's own command."""

import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool import process
from tftool.cache import file_system_time
from tftool.config import BuildConfig, read_toml
from tftool.errors import MachineError, UsageError
from tftool.git import Git
from tftool.progress import step
from tftool.results import CheckFailedError, Result, Status
from tftool.text import last_lines, shorten
from tftool.wheels.acquire.build_log import lost_extensions
from tftool.wheels.archive.wheel import project_name
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.tools import Tools

_HINTS = {
    "sdist": "The log shows what the build backend objects to.",
    "wheel": "The wheel is built from the sdist: if the log names a missing file, add it there.",
}


@dataclass(frozen=True)
class Built:
    wheels: tuple[Path, ...]
    results: tuple[Result, ...]
    sdist: Path | None = None


def build(
    source: Path, output: Path, interpreter: Interpreter, config: BuildConfig, tools: Tools
) -> Built:
    """Build a project folder or an sdist. `output` must be empty."""
    source = source.resolve()
    is_project = source.is_dir()
    subject = (declared_name(source) or source.name) if is_project else project_name(source)
    env = _source_date(source) if is_project else {}
    if is_project and config.command:
        with step(tools.progress, f"Build with {config.command[0]}"):
            return _run_command(source, config, env)

    def make(kind: str, origin: Path) -> tuple[Path, list[Result]]:
        with step(tools.progress, f"Build the {kind} of {subject}"):
            done = tools.uv(
                *("build", f"--{kind}", "--no-sources", "--no-create-gitignore", "--force-pep517"),
                *("--python", interpreter.path, "--out-dir", output / kind, origin),
                env=env,
                timeout=config.timeout,
            )
            if not done.ok:
                raise _failure(f"build.{kind}", subject, f"Building the {kind}", done, _HINTS[kind])
        [made] = (output / kind).iterdir()
        passed = Result(f"build.{kind}", subject, Status.PASS, made.name, seconds=done.seconds)
        return made, [passed, *(lost_extensions(done.output, made) if kind == "wheel" else ())]

    if not is_project:
        wheel, results = make("wheel", source)
        return Built((wheel,), tuple(results))
    _forget_old_sdist(source)
    sdist, first = make("sdist", source)
    wheel, second = make("wheel", sdist)
    return Built((wheel,), (*first, *second), sdist)


def _forget_old_sdist(project: Path) -> None:
    """setuptools adds the last build's list of files to the next, which hides one that is lost."""
    if not (project / "PKG-INFO").exists():  # an unpacked sdist relies on that list
        for pattern in ("*.egg-info/SOURCES.txt", "*/*.egg-info/SOURCES.txt"):
            for listing in project.glob(pattern):
                listing.unlink(missing_ok=True)


def declared_name(project: Path) -> str | None:
    table = read_toml(project / "pyproject.toml").get("project")
    return canonicalize_name(str(table["name"])) if table and "name" in table else None


def is_built_from(name: str, project: Path) -> bool:
    """A variant, such as NAME-cpu or NAME-nightly, is still the project's own wheel."""
    return f"{name}-".startswith(f"{declared_name(project) or name}-")


def _source_date(project: Path) -> dict[str, str]:
    """The last commit's time, which makes the build reproducible."""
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
        raise _failure("build.command", program, "The build command", done)
    # The change time, since a reproducible build backdates the modification time.
    after = _matching(project, config.wheels)
    wheels = [
        path
        for path, changed in after.items()
        if changed >= started and changed != before.get(path)
    ]
    if not wheels:
        older = f" The {len(after)} there are older than its start." if after else ""
        raise CheckFailedError(
            "build.command",
            program,
            f"The build command made no wheel that matches {config.wheels}.{older}",
            "Set `wheels` under [tool.tftool.build] to where it writes them.",
            last_lines(done.output),
        )
    names = ", ".join(wheel.name for wheel in wheels)
    result = Result("build.command", program, Status.PASS, names, seconds=done.seconds)
    return Built(tuple(wheels), (result,))


def _matching(project: Path, pattern: str) -> dict[Path, int]:
    """The wheels that match, with their change times. A link adds nothing to its target."""
    found = {}
    for name in sorted(glob.glob(pattern, root_dir=project, recursive=True)):
        with suppress(OSError):
            if name.endswith(".whl"):
                found[(project / name).resolve()] = (project / name).stat().st_ctime_ns
    return found


def _failure(
    id: str, subject: str, what: str, done: process.Finished, hint: str = ""
) -> CheckFailedError:
    causes = re.findall(r"^\s*([\w.]*(?:Error|Exception): .*)", done.output, re.MULTILINE)
    if done.timed_out:
        message = f"{what} timed out after {done.seconds:.0f} s."
    elif causes:
        message = f"{what} failed: {shorten(causes[-1])}"
    else:
        message = f"{what} failed with exit status {done.status}."
    return CheckFailedError(id, subject, message, hint, last_lines(done.output))
