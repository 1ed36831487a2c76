"""Installing a wheel in a new venv."""

import os
import shutil
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.cache import Cache, file_system_time
from tftool.config import MAX_SETTINGS_SIZE, SmokeConfig
from tftool.errors import MachineError, UsageError
from tftool.files import refuse_oversize
from tftool.process import Finished
from tftool.text import last_lines, suggest
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.arguments import install_arguments, lowest_direct_arguments, requirement_for
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.failed_install import raise_for_failure
from tftool.wheels.envs.installers import pip_install, run_uv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store import uv_cache
from tftool.wheels.store.bytecode import BytecodeStore
from tftool.wheels.store.installed import Distribution
from tftool.wheels.store.seals import changed_files, seal_new_files

Fill = Callable[[Venv, list[str]], None]
"""Installs into an empty venv with uv, and passes these flags on to it."""


def check_install_options(config: SmokeConfig) -> None:
    """Refuse mistakes that the installer would report as if they were the wheel's."""
    for file in config.constraints:
        if "://" not in file:
            if not os.path.isfile(file):
                raise UsageError(f"The constraints file {file} does not exist.")
            refuse_oversize(Path(file), MAX_SETTINGS_SIZE)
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


def refuse_unknown_extras(wheel: Wheel, config: SmokeConfig) -> None:
    """Raise `UsageError` for an extra that the wheel does not have."""
    for extra in config.extras:
        if canonicalize_name(extra) not in wheel.extras:
            raise UsageError(f"{wheel.name} has no extra {extra!r}.", suggest(extra, wheel.extras))


def install(wheel: Wheel, interpreter: Interpreter, root: Path, context: RunContext) -> Venv:
    """Make a venv at `root` and install the wheel in it, as the `[smoke]` settings say.

    Raise `CheckFailedError` if the wheel, or what it requires, cannot be installed.
    """
    context = with_siblings_pinned(wheel, interpreter, context)
    config = context.config.smoke
    refuse_unknown_extras(wheel, config)
    if config.installer == "pip":
        return _install_with_pip(wheel, interpreter, root, context)

    def fill(venv: Venv, flags: list[str]) -> None:
        _install_with_uv(wheel, venv, flags, context)

    return make_venv(root, interpreter, context, fill=fill, wheel_name=wheel.name)


def with_siblings_pinned(wheel: Wheel, interpreter: Interpreter, context: RunContext) -> RunContext:
    """Take the siblings that are released with the wheel, even if the index has higher versions."""
    if wheel.path not in [each.path for each in context.siblings]:
        return context
    wanted = [r for each in context.siblings for r in each.requirements if interpreter.needs(r)]
    pins = {
        each.name: requirement_for(each, ())
        for each in filter(interpreter.fits, context.siblings)
        if each.name != wheel.name
        and all(
            each.version in r.specifier for r in wanted if canonicalize_name(r.name) == each.name
        )
    }
    file = Path(tempfile.mkdtemp(dir=context.scratch), "siblings.txt")
    file.write_text("\n".join(pins.values()), encoding="utf-8")
    return context.with_smoke_settings(constraints=(*context.config.smoke.constraints, str(file)))


def make_venv(
    root: Path, interpreter: Interpreter, context: RunContext, *, fill: Fill, wheel_name: str
) -> Venv:
    """Make a venv whose files are linked from uv's cache, unless a test has changed them there.

    `wheel_name` is a project that `fill` installs from a wheel's path.
    """
    cache = context.cache
    with cache.lock("unpacked", exclusive=False):
        venv, tampered = _install_by_linking(fill, interpreter, root, context)
        is_known = uv_cache.has_known_layout(venv.distributions.values(), wheel_name, cache)
    if tampered and is_known:
        with cache.lock("unpacked", exclusive=True, progress=context.progress):
            # An install beside this one may only now have sealed what it had unpacked.
            if tampered := [each for each in tampered if changed_files([each])]:
                # An earlier test wrote through a hard link, so uv must unpack these again.
                uv_cache.discard(list(uv_cache.unpacked_folders_of(tampered, cache)), cache)
                shutil.rmtree(root)
                venv, tampered = _install_by_linking(fill, interpreter, root, context)
    if tampered or not is_known:
        # Changed files that could not be evicted must not be copied either.
        flags = ["--link-mode=copy", "--no-cache"] if tampered else ["--link-mode=copy"]
        shutil.rmtree(root)
        venv = _create(root, interpreter, context)
        with cache.lock("unpacked", exclusive=False):
            fill(venv, flags)
    uv_cache.mark_as_used(venv.distributions.values(), cache)
    _bytecode_store(interpreter, cache).restore(venv.distributions.values())
    return venv


def save_bytecode(venv: Venv, context: RunContext) -> None:
    """Keep the bytecode that was compiled in a venv, for the next install of the same files."""
    if context.config.smoke.installer == "uv":
        _bytecode_store(venv.interpreter, context.cache).save(venv.distributions.values())


def share_bytecode(venv: Venv, other: Venv, context: RunContext) -> None:
    """Spare another venv of the same Python from compiling what this one has compiled."""
    store = _bytecode_store(venv.interpreter, context.cache)
    store.carry_over(venv.distributions.values(), other.site_packages)


def _bytecode_store(interpreter: Interpreter, cache: Cache) -> BytecodeStore:
    return BytecodeStore(cache, interpreter.cache_tag, f"{interpreter.version} {interpreter.soabi}")


def _install_with_pip(
    wheel: Wheel, interpreter: Interpreter, root: Path, context: RunContext
) -> Venv:
    venv = _create(root, interpreter, context)
    pip: list[str | Path] = [venv.python, "-I", _find_pip(venv, context)]

    def installer(arguments: list[str]) -> Finished:
        return pip_install(pip, arguments, interpreter, context)

    done = installer(install_arguments(wheel, context.config.smoke))
    raise_for_failure(done, wheel, venv, installer, context)
    return venv


def _install_by_linking(
    fill: Fill, interpreter: Interpreter, root: Path, context: RunContext
) -> tuple[Venv, list[Distribution]]:
    """Return the venv, and the distributions to which uv's cache gave changed files."""
    venv = _create(root, interpreter, context)
    started = file_system_time(root)
    fill(venv, ["--link-mode=hardlink"])
    installed, cache = venv.distributions.values(), context.cache
    # A resolution, or an install beside this one, may have unpacked what no test has had yet.
    untouched = [each for each in installed if not uv_cache.was_handed_out(each, cache)]
    seal_new_files(untouched, context.started)
    tampered = seal_new_files(installed, started)
    uv_cache.mark_as_handed_out(installed, cache)
    return venv, tampered


def _install_with_uv(wheel: Wheel, venv: Venv, flags: list[str], context: RunContext) -> None:
    config = context.config.smoke

    def installer(arguments: list[str]) -> Finished:
        return run_uv(["pip", "install", f"--python={venv.python}", *flags, *arguments], context)

    resolutions: list[list[str]] = [[]]
    if config.resolution == "lowest-direct":
        resolutions = lowest_direct_arguments(wheel, venv.interpreter, config)
    for resolution in resolutions:
        if (done := installer([*install_arguments(wheel, config), *resolution])).ok:
            break
    raise_for_failure(done, wheel, venv, installer, context)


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
