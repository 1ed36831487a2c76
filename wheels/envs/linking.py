"""Venvs whose files are hard links into uv's cache, and the bytecode that they share."""

import shutil
from collections.abc import Callable
from pathlib import Path

from tftool.cache import file_system_time
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.installers import create_venv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.spec import VenvSpec
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store import uv_cache
from tftool.wheels.store.bytecode import BytecodeStore
from tftool.wheels.store.installed import Distribution
from tftool.wheels.store.seals import changed_files, seal_new_files

Fill = Callable[[Venv, list[str]], None]
"""Installs into an empty venv with uv, and passes these flags on to it."""


def make_linked_venv(root: Path, spec: VenvSpec, context: RunContext, fill: Fill) -> Venv:
    """Make a venv whose files are linked from uv's cache, unless a test has changed them there."""
    cache, interpreter = context.cache, spec.interpreter
    with cache.lock("unpacked", exclusive=False):
        venv, tampered = _install_by_linking(fill, interpreter, root, context)
        is_known = uv_cache.has_known_layout(venv.distributions.values(), spec.wheel.name, cache)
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
        venv = create_venv(root, interpreter, context)
        with cache.lock("unpacked", exclusive=False):
            fill(venv, flags)
    uv_cache.mark_as_used(venv.distributions.values(), cache)
    bytecode_store(venv, context).restore(venv.distributions.values())
    return venv


def save_bytecode(venv: Venv, context: RunContext) -> None:
    """Keep the bytecode that was compiled in a venv, for the next install of the same files."""
    if context.config.smoke.installer == "uv":
        bytecode_store(venv, context).save(venv.distributions.values())


def share_bytecode(venv: Venv, other: Venv, context: RunContext) -> None:
    """Spare another venv of the same Python from compiling what this one has compiled."""
    bytecode_store(venv, context).carry_over(venv.distributions.values(), other.site_packages)


def bytecode_store(venv: Venv, context: RunContext) -> BytecodeStore:
    """Return the cached bytecode for a venv's Python."""
    python = venv.interpreter
    return BytecodeStore(context.cache, python.cache_tag, f"{python.version} {python.soabi}")


def _install_by_linking(
    fill: Fill, interpreter: Interpreter, root: Path, context: RunContext
) -> tuple[Venv, list[Distribution]]:
    """Return the venv, and the distributions to which uv's cache gave changed files."""
    venv = create_venv(root, interpreter, context)
    started = file_system_time(root)
    fill(venv, ["--link-mode=hardlink"])
    installed, cache = venv.distributions.values(), context.cache
    # A resolution, or an install beside this one, may have unpacked what no test has had yet.
    untouched = [each for each in installed if not uv_cache.was_handed_out(each, cache)]
    tampered = seal_new_files(untouched, context.started)
    tampered += seal_new_files([each for each in installed if each not in untouched], started)
    uv_cache.mark_as_handed_out(installed, cache)
    return venv, tampered
