"""Installing wheels beside other packages that may pin, or replace, those very wheels."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from tftool.process import Finished
from tftool.text import last_lines
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.arguments import constraint_arguments, located, requirement_for
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import make_venv, with_siblings_pinned
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.venv import Venv

_TIMEOUT = 900


class NotInstallableError(Exception):
    """The packages cannot be installed together. The message is the installer's complaint."""

    def __init__(self, output: str) -> None:
        super().__init__(installer_complaint(output))
        self.detail = last_lines(output)

    @classmethod
    def of(cls, done: Finished) -> Self:
        """Make the error for an installer that failed or ran out of time."""
        return cls(f"It did not end in {done.seconds:.0f} s." if done.timed_out else done.output)


@dataclass(frozen=True)
class WithExtras:
    """A wheel to install. Any of the extras that it does not have is ignored."""

    wheel: Wheel
    extras: tuple[str, ...] = ()

    @property
    def requirement(self) -> str:
        extras = (each for each in self.extras if canonicalize_name(each) in self.wheel.extras)
        return requirement_for(self.wheel, tuple(dict.fromkeys(extras)))


def install_together(
    wheels: Sequence[WithExtras],
    interpreter: Interpreter,
    context: RunContext,
    *,
    folder: Path,
    requirements: Sequence[str] = (),
    pins: Sequence[str] = (),
    like: Venv | None = None,
    timeout: float = _TIMEOUT,
) -> Venv:
    """Make a venv inside `folder` with these very wheels, whatever versions others ask for.

    `pins` only limit versions. With `like`, other packages get the versions of that venv where
    that is possible. Raise `NotInstallableError` if the installer refuses.
    """
    if like:
        same = _same_versions(like, [each.wheel for each in wheels])
        with suppress(NotInstallableError):
            return install_together(
                wheels, interpreter, context, folder=folder, requirements=requirements, pins=same
            )
    context = with_siblings_pinned(wheels[0].wheel, interpreter, context)
    context = context.with_smoke_settings(installer="uv")
    config, folder = context.config.smoke, Path(tempfile.mkdtemp(dir=folder))
    own = [each.requirement for each in wheels]
    (folder / "pins.txt").write_text("\n".join(pins), encoding="utf-8")

    def install_without(projects: Iterable[str]) -> Venv:
        never = [f"{name} ; sys_platform == 'never'" for name in projects]
        (folder / "overrides.txt").write_text("\n".join([*own, *never]), encoding="utf-8")
        arguments = [
            *constraint_arguments(config),
            f"--constraint={(folder / 'pins.txt').as_uri()}",
            f"--override={(folder / 'overrides.txt').as_uri()}",
            *own,
            *map(located, config.with_),
            *requirements,
        ]

        def fill(venv: Venv, flags: list[str]) -> None:
            command = ["pip", "install", f"--python={venv.python}", *flags, *arguments]
            if not (done := run_uv(command, context, timeout=timeout)).ok:
                raise NotInstallableError.of(done)

        name = wheels[0].wheel.name
        return make_venv(folder / "venv", interpreter, context, fill=fill, wheel_name=name)

    # A dependent asks for `tensorflow`, which would overwrite the files of `tensorflow-cpu`.
    names = {each.wheel.name for each in wheels}
    replaced = {name for each in wheels for name in plain_names(each.wheel)} - names
    venv = install_without(replaced)
    if more := {name for each in wheels for name in _same_modules(each.wheel, venv)} - names:
        shutil.rmtree(venv.root)
        venv = install_without(replaced | more)
    return venv


def versions_in(venv: Venv, *, without: Iterable[str] = ()) -> list[str]:
    """Return a pin for each package in a venv."""
    names = venv.distributions.keys() - set(without)
    return [f"{name}=={venv.distributions[name].version}" for name in sorted(names)]


def plain_names(wheel: Wheel) -> list[str]:
    """Return `tensorflow` for a wheel `tensorflow-cpu` that installs the package `tensorflow`."""
    packages = (canonicalize_name(name) for name in wheel.modules if "." not in name)
    required = {canonicalize_name(each.name) for each in wheel.requirements}
    return [name for name in packages if wheel.name.startswith(f"{name}-") and name not in required]


def _same_versions(venv: Venv, wheels: Sequence[Wheel]) -> list[str]:
    """Return pins for what a venv has, except the wheels and the versions that they rule out."""
    ruled_out = [
        name
        for wheel in wheels
        for each in wheel.requirements
        if (installed := venv.distributions.get(name := canonicalize_name(each.name)))
        and venv.interpreter.needs(each)
        and not each.specifier.contains(installed.version, prereleases=True)
    ]
    return versions_in(venv, without=[*(wheel.name for wheel in wheels), *ruled_out])


def _same_modules(wheel: Wheel, venv: Venv) -> list[str]:
    """Return the installed projects that have written over most of the wheel's modules."""
    paths = {module.path for module in wheel.modules.values()}
    required = {canonicalize_name(each.name) for each in wheel.requirements}
    return [
        name
        for name, other in venv.distributions.items()
        if name not in required and len(paths.intersection(other.files)) * 2 > max(len(paths), 2)
    ]
