"""Installing a wheel in a new venv."""

import os
import shutil
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.cache import Cache, file_system_time
from tftool.config import SmokeConfig
from tftool.errors import MachineError, UsageError
from tftool.text import last_lines, suggest
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.complaints import raise_for_failure
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.installers import run_pip, run_uv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store import uv_cache
from tftool.wheels.store.bytecode import BytecodeStore
from tftool.wheels.store.seals import seal_new_files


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


def install(wheel: Wheel, interpreter: Interpreter, root: Path, context: RunContext) -> Venv:
    """Make a venv at `root` and install the wheel in it, as the `[smoke]` settings say.

    Raise `CheckFailedError` if the wheel, or what it requires, cannot be installed.
    """
    config = context.config.smoke
    for extra in config.extras:
        if canonicalize_name(extra) not in wheel.extras:
            raise UsageError(f"{wheel.name} has no extra {extra!r}.", suggest(extra, wheel.extras))
    if config.installer == "pip":
        return _install_with_pip(wheel, interpreter, root, context)

    cache = context.cache
    with cache.lock("unpacked", exclusive=False):
        venv, tampered = _install_with_uv(wheel, interpreter, root, context)
    if tampered:  # an earlier test wrote through a hard link, so uv must unpack these again
        with cache.lock("unpacked", exclusive=True, progress=context.progress):
            uv_cache.discard(tampered, cache)
            shutil.rmtree(root)
            venv, _ = _install_with_uv(wheel, interpreter, root, context)
    uv_cache.mark_as_used(venv.distributions.values(), cache)
    _bytecode_store(interpreter, cache).restore(venv.distributions.values())
    return venv


def save_bytecode(venv: Venv, context: RunContext) -> None:
    """Keep the bytecode that was compiled in a venv, for the next install of the same files."""
    if context.config.smoke.installer == "uv":
        _bytecode_store(venv.interpreter, context.cache).save(venv.distributions.values())


def _bytecode_store(interpreter: Interpreter, cache: Cache) -> BytecodeStore:
    return BytecodeStore(cache, interpreter.cache_tag, f"{interpreter.version} {interpreter.soabi}")


def _install_with_pip(
    wheel: Wheel, interpreter: Interpreter, root: Path, context: RunContext
) -> Venv:
    venv = _create(root, interpreter, context)
    command: list[str | Path] = [venv.python, "-I", _find_pip(venv, context), "install"]
    done = run_pip([*command, *_requests(wheel, context.config.smoke)], context)
    raise_for_failure(done, wheel, context.index)
    return venv


def _install_with_uv(
    wheel: Wheel, interpreter: Interpreter, root: Path, context: RunContext
) -> tuple[Venv, list[Path]]:
    """Return the venv, and the folders in uv's cache that gave it changed files."""
    config = context.config.smoke
    venv = _create(root, interpreter, context)
    started = file_system_time(root)
    command = ["pip", "install", f"--python={venv.python}", "--link-mode=hardlink"]
    is_lowest = config.resolution == "lowest-direct"
    for resolution in _lowest_direct(wheel, interpreter, config) if is_lowest else [[]]:
        if (done := run_uv([*command, *_requests(wheel, config), *resolution], context)).ok:
            break
    raise_for_failure(done, wheel, context.index)
    changed = seal_new_files(venv.distributions.values(), started)
    return venv, list(uv_cache.unpacked_folders_of(changed, context.cache))


def _requests(wheel: Wheel, config: SmokeConfig) -> list[str]:
    """Return the arguments that tell either installer what to install."""
    wanted = [requirement_for(wheel, config.extras), *map(_located, config.with_)]
    return wanted + _constraint_arguments(config)


def requirement_for(wheel: Wheel, extras: tuple[str, ...]) -> str:
    """Return the requirement that names this very file, with these extras."""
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
    """Return two sets of arguments for uv to try: the oldest wheels, then the oldest sdists too.

    A release with no wheel for this Python mostly cannot be built for it either.
    """
    needed = [r for r in wheel.requirements if interpreter.needs(r, config.extras)]
    needed = [r for r in needed if canonicalize_name(r.name) != wheel.name and not r.url]
    # uv counts only its own arguments as direct, so the wheel's requirements are repeated here.
    direct = ["--resolution=lowest-direct", *(f"{r.name}{r.specifier}" for r in needed)]
    return [[*direct, *(f"--only-binary={r.name}" for r in needed)], direct]


def _create(root: Path, interpreter: Interpreter, context: RunContext) -> Venv:
    done = run_uv(["venv", "--no-project", "--python", interpreter.path, root], context)
    if not done.ok:
        raise MachineError(f"Cannot create a venv.\n{last_lines(done.output, 8)}")
    return Venv(root, interpreter)


def _find_pip(venv: Venv, context: RunContext) -> Path:
    """Return a pip that runs on the venv's Python. It lies outside, so it hides no dependency."""
    own = metadata.distribution("pip")
    if venv.interpreter.satisfies(own.metadata["Requires-Python"]):
        return Path(str(own.locate_file("pip/__pip-runner__.py")))
    folder = venv.root / "installer"
    done = run_uv(["pip", "install", "--python", venv.python, "--target", folder, "pip"], context)
    if not done.ok:
        label = venv.interpreter.label
        raise MachineError(f"Cannot get a pip for Python {label}.\n{last_lines(done.output, 8)}")
    return folder / "pip/__pip-runner__.py"
