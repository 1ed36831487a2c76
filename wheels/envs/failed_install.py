"""Telling a wheel that does not install from options with which nothing would."""

import shutil
import signal
from collections.abc import Callable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.errors import MachineError, UsageError
from tftool.process import Finished
from tftool.text import last_lines
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.arguments import (
    constraint_arguments,
    located,
    needed_from_index,
    requirement_for,
)
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.venv import Venv


def raise_for_failure(
    done: Finished,
    wheel: Wheel,
    venv: Venv,
    installer: Callable[[list[str]], Finished],
    context: RunContext,
) -> None:
    """If an install failed, raise the error that says whose fault it was.

    What fails without the wheel too is the fault of the user's options.
    """
    if done.ok:
        return
    if done.timed_out:
        raise MachineError(f"The installation did not end in {done.seconds:.0f} s.")
    if done.status == -signal.SIGKILL:
        raise MachineError("The installer was killed. The machine may be out of memory.")
    config = context.config.smoke
    # A half-installed wheel must not spoil the attempts without it.
    shutil.rmtree(venv.site_packages)
    venv.site_packages.mkdir()
    nothing = venv.root / "nothing.txt"
    nothing.touch()

    def attempt(*arguments: str) -> Finished:
        return installer(["--quiet", "--dry-run", "--no-deps", "-r", nothing.as_uri(), *arguments])

    if not (alone := attempt()).ok:
        raise UsageError(f"The installer refuses its settings.\n{last_lines(alone.output, 5)}")
    if constraints := constraint_arguments(config):
        if not (alone := attempt(*constraints)).ok:
            raise UsageError(f"A constraints file cannot be used.\n{last_lines(alone.output, 5)}")
        # With no versions asked for, only the constraints can rule a package out.
        names = [needed.name for needed in needed_from_index(wheel, venv.interpreter, config)]
        wanted = [requirement_for(wheel, ()), *names]
        if not (pinned := attempt(*constraints, *wanted)).ok and attempt(*wanted).ok:
            complaint = installer_complaint(pinned.output)
            raise UsageError(f"The constraints rule out the wheel or a dependency: {complaint}")
    added = [located(each) for each in config.with_ if not _names(each, wheel)]
    if added and not (alone := attempt(*constraints, *added)).ok:
        raise UsageError(f"--with cannot be installed: {installer_complaint(alone.output)}")
    raise INSTALL.error(
        wheel.name,
        f"It does not install: {installer_complaint(done.output)}",
        detail=last_lines(done.output),
    )


def _names(requirement: str, wheel: Wheel) -> bool:
    """Return whether a value of `--with` is a requirement on the wheel's own project."""
    try:
        return canonicalize_name(Requirement(requirement).name) == wheel.name
    except InvalidRequirement:
        return False
