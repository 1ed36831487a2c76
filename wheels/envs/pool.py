"""The run's venvs. Each is installed once, whichever stages ask for it, and lasts for the run."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.errors import MachineError
from tftool.files import temporary_folder
from tftool.progress import step
from tftool.system.files import any_length, share
from tftool.text import some
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError, install
from tftool.wheels.envs.linking import bytecode_store
from tftool.wheels.envs.loan import Loan
from tftool.wheels.envs.spec import VenvSpec
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.seals import changed_files
from tftool.wheels.store.snapshots import wheel_to_install

_LARGEST_COPY = 1024**2


def shared_venv(
    spec: VenvSpec, context: RunContext, *, like: Venv | None = None, timeout: float | None = None
) -> Venv:
    """Return the run's venv for a spec, or raise `NotInstallableError`.

    To run something, pass it on to `unused_venv` or `copy_venv`. With `like`, other packages get
    the versions of that venv where that is possible.
    """
    if like:
        with suppress(NotInstallableError):
            return shared_venv(at_versions_of(like, spec), context, timeout=timeout)
    wheels = [replace(each, wheel=in_the_cache(each.wheel, context)) for each in spec.wheels]
    spec, config = replace(spec, wheels=wheels), context.config.smoke
    identity = (
        *(each.requirement for each in wheels),
        (spec.interpreter.path, spec.is_forced, frozenset(spec.requirements), frozenset(spec.pins)),
        (config.installer, config.resolution, config.with_, config.constraints),
        (context.index, context.config.pass_env),
    )

    made: list[Venv] = []

    def make() -> Venv:
        with step(context.progress, f"Install {title_of(spec)}"):
            venv = install(spec, Path(tempfile.mkdtemp(dir=context.scratch)), context, timeout)
        _ = venv.contents
        _refuse_long_paths(venv)
        made.append(venv)
        return venv

    # What ran in the venv or in a copy may have changed its files. It is then made anew.
    venvs = (context.venvs.get((identity, number), make) for number in itertools.count())
    return next(each for each in venvs if made or not changed_files(each.distributions.values()))


def _refuse_long_paths(venv: Venv) -> None:
    """On Windows, Python may be unable to open what uv has installed. That is no wheel's fault."""
    installed = (file for each in venv.distributions.values() for file in each.files)
    code = (file for file in installed if file.endswith((".py", ".pyd", ".dll")))
    longest = venv.site_packages / max(code, key=len, default="")
    if os.path.exists(any_length(longest)) and not os.path.exists(longest):
        raise MachineError(
            f"The path {longest} is too long for this system.",
            r"Turn on long paths in Windows, or set TFTOOL_CACHE_DIR to a short one such as C:\t.",
        )


@contextmanager
def unused_venv(
    venv: Venv, wheel: Wheel, context: RunContext, *, may_share: bool = False
) -> Iterator[Venv]:
    """Lend the venv, or a copy of it as it was installed if it is in use or has gained files.

    Those who may share it can have it at the same time.
    """
    with context.loans.setdefault(venv.root, Loan(venv)).borrow(may_share=may_share) as is_lent:
        if is_lent:
            yield venv
            return
    with temporary_folder(context.scratch, prefix="tmp") as folder:
        yield copy_venv(venv, wheel, folder / "venv", context)


def copy_venv(venv: Venv, wheel: Wheel, root: Path, context: RunContext) -> Venv:
    """Copy a venv as it was installed, for code that may write in it, such as a user's tests.

    The dependencies and the wheel's large files become hard links. A seal shows a change to one.
    """
    site, installed = any_length(venv.site_packages), wheel.installed_paths
    small = (path for path, member in installed.items() if member.file_size <= _LARGEST_COPY)
    # The cache knows a distribution by the inode of a file in its metadata.
    to_copy = {os.path.join(site, *path.split("/")) for path in small if ".dist-info/" not in path}

    def copy(source: str, destination: str) -> None:
        if source not in to_copy and os.stat(source).st_nlink > 1:
            share(source, destination)
        else:
            shutil.copy2(source, destination)

    def added(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if os.path.join(folder, name) not in venv.contents]

    shutil.copytree(
        any_length(venv.root), any_length(root), symlinks=True, copy_function=copy, ignore=added
    )
    own = Venv(root, venv.interpreter)
    for script in own.bin.iterdir():
        if script.is_file() and not script.is_symlink() and script.stat().st_nlink == 1:
            script.write_bytes(script.read_bytes().replace(bytes(venv.root), bytes(root)))
    bytecode_store(own, context).restore(own.distributions.values())
    return own


def in_the_cache(wheel: Wheel, context: RunContext) -> Wheel:
    """Return the same wheel, as the copy from which it is installed."""
    return context.snapshots.get(wheel.path, lambda: wheel_to_install(wheel, context.cache))


def title_of(spec: VenvSpec) -> str:
    """Name a venv for the progress display."""
    wheels = (f"{each.requirement.partition(' ')[0]} {each.wheel.version}" for each in spec.wheels)
    more = [
        each.split(";")[0] for each in (*spec.requirements, *spec.pins) if not each.startswith("-")
    ]
    title = f"{' and '.join(wheels)} on {spec.interpreter.label}"
    return f"{title} with {some(list(dict.fromkeys(more)))}" if more else title


def at_versions_of(venv: Venv, spec: VenvSpec) -> VenvSpec:
    """Return a spec in which the other packages are pinned to the versions that a venv has."""
    return replace(spec, pins=list(_same_versions(venv, spec)))


def _same_versions(venv: Venv, spec: VenvSpec) -> Iterator[str]:
    """Yield pins for what a venv has, except the wheels and the versions that they rule out."""
    wheels = [each.wheel for each in spec.wheels]
    wanted = [
        each for wheel in wheels for each in wheel.requirements if spec.interpreter.needs(each)
    ]
    for name, version in venv.versions(without=[wheel.name for wheel in wheels]).items():
        asked = (each.specifier for each in wanted if canonicalize_name(each.name) == name)
        if all(each.contains(version, prereleases=True) for each in asked):
            yield f"{name}=={version}"
