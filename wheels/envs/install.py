"""Installing a wheel in a new venv."""

import os
import shutil
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.cache import file_system_time
from tftool.config import SmokeConfig
from tftool.errors import MachineError, UsageError
from tftool.text import last_lines, suggest
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.complaints import raise_for_failure
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.tools import Tools
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.bytecode import restore_bytecode
from tftool.wheels.store.seals import origins, seal_new_files


def check_install_options(config: SmokeConfig) -> None:
    """Refuse mistakes that the installer would report as if they were the wheel's."""
    for file in config.constraints:
        if "://" not in file and not os.path.isfile(file):
            raise UsageError(f"The constraints file {file} does not exist.")
    for requirement in config.with_:
        try:
            Requirement(requirement)
        except InvalidRequirement as error:
            if not os.path.exists(requirement):
                raise UsageError(
                    f"--with {requirement!r} is neither a requirement nor a path."
                ) from error
    if config.installer == "pip" and config.resolution != "highest":
        raise UsageError(f"pip cannot resolve {config.resolution}.", "Leave out --installer pip.")


def install(
    wheel: Wheel, interpreter: Interpreter, root: Path, config: SmokeConfig, tools: Tools
) -> Venv:
    """Raises `CheckFailedError` if the wheel, or what it requires, cannot be installed."""
    for extra in config.extras:
        if canonicalize_name(extra) not in wheel.extras:
            raise UsageError(f"{wheel.name} has no extra {extra!r}.", suggest(extra, wheel.extras))
    arguments = [requirement_for(wheel, config.extras), *map(_located, config.with_)]
    arguments += _constraint_arguments(config)
    if config.installer == "pip":
        venv = _create(root, interpreter, tools)
        pip = _find_pip(venv, tools)
        done = tools.pip(venv.python, "-I", pip, "install", *arguments)
        raise_for_failure(done, wheel, tools)
        return venv
    choices: list[list[str]] = [[]]
    if config.resolution == "lowest-direct":
        choices = _lowest_direct(wheel, interpreter, config)

    def attempt() -> tuple[Venv, list[Path]]:
        venv = _create(root, interpreter, tools)
        started = file_system_time(root)
        command = ["pip", "install", f"--python={venv.python}", "--link-mode=hardlink", *arguments]
        for choice in choices:
            if (done := tools.uv(*command, *choice)).ok:
                break
        raise_for_failure(done, wheel, tools)
        return venv, list(origins(seal_new_files(venv, started), tools.cache))

    with tools.cache.lock("unpacked", exclusive=False):
        venv, tampered = attempt()
    if tampered:
        with tools.cache.lock("unpacked", exclusive=True, progress=tools.progress):
            tools.cache.discard(*tampered)
            shutil.rmtree(root)
            venv, _ = attempt()
    used = origins(list(venv.distributions.values()), tools.cache)
    for folder in (*used, tools.cache.folder("uv")):
        os.utime(folder)
    restore_bytecode(venv, tools.cache)
    return venv


def requirement_for(wheel: Wheel, extras: tuple[str, ...]) -> str:
    wanted = f"[{','.join(extras)}]" if extras else ""
    return f"{wheel.name}{wanted} @ {wheel.path.absolute().as_uri()}"


def _constraint_arguments(config: SmokeConfig) -> list[str]:
    # uv splits this option's value at spaces, so it gets URLs; pip reads a BOM only from a path.
    as_is = config.installer == "pip"
    files = [f if as_is or "://" in f else Path(f).absolute().as_uri() for f in config.constraints]
    return [f"--constraint={file}" for file in files]


def _located(requirement: str) -> str:
    is_path = ("/" in requirement or requirement.endswith(".whl")) and os.path.exists(requirement)
    return os.path.abspath(requirement) if is_path else requirement


def _lowest_direct(wheel: Wheel, interpreter: Interpreter, config: SmokeConfig) -> list[list[str]]:
    """uv's arguments for the oldest wheels and, failing that, the oldest releases of any kind.

    A release with no wheel for this Python is mostly one that cannot be built for it either.
    """
    needed = [r for r in wheel.requirements if interpreter.needs(r, config.extras)]
    needed = [r for r in needed if canonicalize_name(r.name) != wheel.name and not r.url]
    # To uv only what it is given is direct, and the wheel's requirements are not.
    direct = ["--resolution=lowest-direct", *(f"{r.name}{r.specifier}" for r in needed)]
    return [[*direct, *(f"--only-binary={r.name}" for r in needed)], direct]


def _create(root: Path, interpreter: Interpreter, tools: Tools) -> Venv:
    done = tools.uv("venv", "--no-project", "--python", interpreter.path, root)
    if not done.ok:
        raise MachineError(f"Cannot create a venv.\n{last_lines(done.output, 8)}")
    return Venv(root, interpreter)


def _find_pip(venv: Venv, tools: Tools) -> Path:
    """A pip that runs on the venv's Python but lies outside it, where it can hide nothing."""
    own = metadata.distribution("pip")
    if venv.interpreter.satisfies(own.metadata["Requires-Python"]):
        return Path(str(own.locate_file("pip/__pip-runner__.py")))
    folder = venv.root / "installer"
    done = tools.uv("pip", "install", "--python", venv.python, "--target", folder, "pip")
    if not done.ok:
        label = venv.interpreter.label
        raise MachineError(f"Cannot get a pip for Python {label}.\n{last_lines(done.output, 8)}")
    return folder / "pip/__pip-runner__.py"
