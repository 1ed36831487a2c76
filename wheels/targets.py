"""What a TARGET on the command line means, and how each kind becomes wheels."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement

from tftool.cache import Cache
from tftool.config import BuildConfig, Config
from tftool.errors import UsageError
from tftool.files import temporary_folder
from tftool.progress import Progress, silent
from tftool.results import CheckFailedError, Report
from tftool.waivers import conclude
from tftool.wheels.acquire.build import Built, build
from tftool.wheels.archive.wheel import describe, open_wheel, sha256_of
from tftool.wheels.envs.index import find_index
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter
from tftool.wheels.envs.tools import Tools

_SDIST_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".zip")
PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_FOLDER_NAMES = ("artifacts", "build", "dist", "out", "output", "src", "wheelhouse", "wheels")
_KINDS = "Give a wheel, an sdist, a folder of wheels, a project folder or a requirement."


@dataclass(frozen=True)
class Target:
    kind: Literal["wheel", "sdist", "wheels", "project", "requirement"]
    text: str

    @property
    def path(self) -> Path:
        return Path(self.text)

    @property
    def home(self) -> Path:
        """The folder whose configuration and tests apply."""
        return self.path if self.kind == "project" else Path()

    @property
    def extras(self) -> tuple[str, ...]:
        return tuple(sorted(Requirement(self.text).extras)) if self.kind == "requirement" else ()


def parse_target(text: str) -> Target:
    path = Path(text)
    if text and os.path.isdir(text):
        if any((path / name).exists() for name in PROJECT_FILES):
            return Target("project", text)
        if any(path.glob("*.whl")):
            return Target("wheels", text)
        if (path / "tftool.toml").exists():
            return Target("project", text)
        if not any(path.iterdir()) or any(path.glob("*.tar.gz")):
            return Target("wheels", text)  # a build that left no wheel is a failure, not a typo
        raise UsageError(f"{text} has no wheels, pyproject.toml or setup.py.", _KINDS)
    if os.path.exists(text):
        if not os.path.isfile(text) or not os.access(text, os.R_OK):
            raise UsageError(f"{text} is not a readable file.")
        if text.lower().endswith(".whl"):
            return Target("wheel", text)
        if text.lower().endswith(_SDIST_SUFFIXES):
            return Target("sdist", text)
        raise UsageError(f"{text} is neither a wheel nor an sdist.", _KINDS)
    if text.lower() in _FOLDER_NAMES:
        # Otherwise a forgotten build would download and run a stranger's package.
        raise UsageError(f"There is no folder {text}.", f"For the package, write '{text}>=0'.")
    if "://" not in text and ("/" in text or text.lower().endswith((".whl", *_SDIST_SUFFIXES))):
        raise UsageError(f"{text} does not exist.")
    try:
        url = Requirement(text).url
    except InvalidRequirement as error:
        raise UsageError(f"{text!r} is neither a path nor a requirement.", _KINDS) from error
    if url and not url.partition("#")[0].endswith((".whl", *_SDIST_SUFFIXES)):
        raise UsageError(f"{url} is not the URL of a wheel or an sdist.", _KINDS)
    return Target("requirement", text)


def obtain(
    target: Target, interpreter: Interpreter, config: BuildConfig, tools: Tools, scratch: Path
) -> Built:
    """The target's wheels, downloaded or built for this interpreter where they do not exist."""
    path = target.path
    if target.kind == "wheels":
        if wheels := sorted(wheel for wheel in path.glob("*.whl") if wheel.is_file()):
            return Built(tuple(wheels), ())
        raise CheckFailedError(
            "install.compatible",
            path.name,
            f"{path} holds no wheel.",
            "Build the wheels first, or name an sdist itself.",
        )
    if target.kind == "requirement":
        from tftool.wheels.acquire.download import download  # slow to import, and seldom needed

        path = download(Requirement(target.text), interpreter, tools)
    if target.kind != "project" and path.suffix.lower() == ".whl":
        return Built((path,), ())
    return build(path, Path(tempfile.mkdtemp(dir=scratch)), interpreter, config, tools)


def build_target(
    target: Target,
    output: Path,
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Put the target's wheels, and the sdist if one was built, in `output`."""
    check_destination(output)
    interpreter = find_interpreter(python)
    tools = Tools(Cache(), find_index(config.smoke), progress)
    with tools.cache.in_use(progress), tools.cache.scratch() as scratch:
        try:
            built = obtain(target, interpreter, config.build, tools, scratch)
            for wheel in built.wheels:
                open_wheel(wheel)
        except CheckFailedError as failure:
            return conclude([], [failure.result], config)
        files = [deliver(file, output) for file in (built.sdist, *built.wheels) if file]
    return conclude([describe(file, sha256_of(file)) for file in files], built.results, config)


def check_destination(output: Path) -> None:
    """Find a bad folder before the work, and without making it."""
    nearest = next(each for each in (output, *output.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"Cannot write in {nearest}.")


def deliver(file: Path, output: Path) -> Path:
    """Copy by way of a draft, so that an interrupted run leaves no half of a wheel."""
    output.mkdir(parents=True, exist_ok=True)
    with temporary_folder(output, prefix=".tftool-") as draft:
        return Path(shutil.copyfile(file, draft / file.name)).replace(output / file.name)
