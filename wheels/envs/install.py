"""The one front to the installers. Stages get their venvs from `pool.py`, which calls this."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.errors import MachineError
from tftool.process import Finished
from tftool.progress import Event
from tftool.system.processes import KILLED
from tftool.text import last_lines
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.installers import INSTALL_TIMEOUT, create_venv, install_into
from tftool.wheels.envs.linking import make_linked_venv
from tftool.wheels.envs.spec import (
    VenvSpec,
    WithExtras,
    constraint_arguments,
    located,
    needed_from_index,
)
from tftool.wheels.envs.venv import Venv


class NotInstallableError(Exception):
    """The packages cannot be installed together. The message is the installer's complaint."""

    def __init__(self, done: Finished) -> None:
        output = f"It did not end in {done.seconds:.0f} s." if done.timed_out else done.output
        super().__init__(installer_complaint(output))
        self.detail = last_lines(output)


def install(
    spec: VenvSpec, folder: Path, context: RunContext, timeout: float | None = None
) -> Venv:
    """Make a venv inside an empty folder. Raise `NotInstallableError` if the installer refuses.

    An install that takes longer than `timeout` counts as refused.
    """
    # A dependent asks for `tensorflow`, which would overwrite the files of `tensorflow-cpu`.
    names = {each.wheel.name for each in spec.wheels}
    replaced = {name for each in spec.wheels for name in plain_names(each.wheel)} - names

    def intruders(venv: Venv) -> set[str]:
        return {name for each in spec.wheels for name in _same_modules(each.wheel, venv)} - names

    if not spec.is_forced:
        return _attempt(spec, folder, context, timeout)
    if context.config.smoke.installer == "pip":
        with suppress(NotInstallableError):
            venv = _attempt(spec, folder, context, timeout)
            if not (intruders(venv) or replaced & venv.distributions.keys()):
                return venv
        note = f"pip cannot install {spec.wheel.name} beside what its tests need, so uv is tried"
        context.progress(Event("note", note))
        context = context.with_smoke_settings(installer="uv")
    venv = _attempt(spec, folder, context, timeout, without=replaced)
    if more := intruders(venv):
        return _attempt(spec, folder, context, timeout, without=replaced | more)
    return venv


def plain_names(wheel: Wheel) -> list[str]:
    """Return `tensorflow` for a wheel `tensorflow-cpu` that installs the package `tensorflow`."""
    packages = (canonicalize_name(name) for name in wheel.modules if "." not in name)
    required = {canonicalize_name(each.name) for each in wheel.requirements}
    return [name for name in packages if wheel.name.startswith(f"{name}-") and name not in required]


def _attempt(
    spec: VenvSpec,
    folder: Path,
    context: RunContext,
    timeout: float | None,
    without: Collection[str] = (),
) -> Venv:
    config, root, pins = context.config.smoke, folder / "venv", folder / "pins.txt"
    shutil.rmtree(root, ignore_errors=True)
    pins.write_text("\n".join([*spec.pins, *_sibling_pins(spec, context)]), encoding="utf-8")
    own = [each.requirement for each in spec.wheels]
    arguments = [*own, *map(located, config.with_), *spec.requirements]
    arguments += constraint_arguments([*config.constraints, pins], config.installer)
    if spec.is_forced and config.installer == "uv":
        never = [f"{name} ; sys_platform == 'never'" for name in without]
        (folder / "overrides.txt").write_text("\n".join([*own, *never]), encoding="utf-8")
        arguments.append(f"--override={(folder / 'overrides.txt').as_uri()}")

    def fill(venv: Venv, flags: list[str]) -> None:
        for resolution in _resolutions(spec, context):
            command = [*flags, *arguments, *resolution]
            if (done := install_into(venv, command, context, timeout or INSTALL_TIMEOUT)).ok:
                return
        if done.timed_out and not timeout:
            raise MachineError(f"The installation did not end in {done.seconds:.0f} s.")
        if done.status == KILLED and not done.timed_out:
            raise MachineError("The installer was killed. The machine may be out of memory.")
        raise NotInstallableError(done)

    if config.installer == "uv":
        return make_linked_venv(root, spec, context, fill)
    fill(venv := create_venv(root, spec.interpreter, context), [])
    return venv


def _resolutions(spec: VenvSpec, context: RunContext) -> list[list[str]]:
    """Return the sets of arguments to try. For the lowest versions, wheels are tried first.

    A release with no wheel for this Python mostly cannot be built for it either.
    """
    if spec.is_forced or context.config.smoke.resolution == "highest":
        return [[]]
    needed = needed_from_index(spec.wheel, spec.interpreter, context.config.smoke)
    # uv counts only its own arguments as direct, so the wheel's requirements are repeated here.
    direct = ["--resolution=lowest-direct", *(f"{r.name}{r.specifier}" for r in needed)]
    return [[*direct, *(f"--only-binary={r.name}" for r in needed)], direct]


def _sibling_pins(spec: VenvSpec, context: RunContext) -> Iterator[str]:
    """Take the siblings that are released with the wheel, even if the index has higher versions."""
    if spec.wheel.path not in [each.path for each in context.siblings]:
        return
    python = spec.interpreter
    wanted = [r for each in context.siblings for r in each.requirements if python.needs(r)]
    for name, sibling in {
        each.name: each for each in filter(python.fits, context.siblings)
    }.items():
        asked = (r.specifier for r in wanted if canonicalize_name(r.name) == name)
        if name != spec.wheel.name and all(sibling.version in each for each in asked):
            yield WithExtras(sibling).requirement


def _same_modules(wheel: Wheel, venv: Venv) -> list[str]:
    """Return the installed projects that have written over most of the wheel's modules."""
    paths = {module.path for module in wheel.modules.values()}
    required = {canonicalize_name(each.name) for each in wheel.requirements}
    return [
        name
        for name, other in venv.distributions.items()
        if name not in required and len(paths.intersection(other.files)) * 2 > max(len(paths), 2)
    ]
