"""Telling a wheel that does not install from options with which nothing would."""

from tftool.errors import UsageError
from tftool.files import temporary_folder
from tftool.process import Finished
from tftool.text import last_lines
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.installers import create_venv, install_into
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import shared_venv
from tftool.wheels.envs.spec import (
    WithExtras,
    as_for_users,
    constraint_arguments,
    located,
    needed_from_index,
    project_in,
    refuse_unknown_extras,
)
from tftool.wheels.envs.venv import Venv


def install_or_fail(wheel: Wheel, interpreter: Interpreter, context: RunContext) -> Venv:
    """Return the shared venv that users would have, or raise the error that says whose fault it is.

    That is `CheckFailedError` for the wheel, and `UsageError` for what fails without it too.
    """
    refuse_unknown_extras(wheel, context.config.smoke)
    try:
        return shared_venv(as_for_users(wheel, interpreter, context.config.smoke), context)
    except NotInstallableError as error:
        with temporary_folder(context.scratch) as folder:
            _try_the_options(wheel, create_venv(folder / "venv", interpreter, context), context)
        message = f"It does not install: {error}"
        raise INSTALL.error(wheel.name, message, detail=error.detail) from error


def _try_the_options(wheel: Wheel, venv: Venv, context: RunContext) -> None:
    config, nothing = context.config.smoke, venv.root / "nothing.txt"
    nothing.touch()

    def attempt(*arguments: str) -> Finished:
        flags = ["--quiet", "--dry-run", "--no-deps", "-r", nothing.as_uri()]
        return install_into(venv, [*flags, *arguments], context)

    if not (alone := attempt()).ok:
        raise UsageError(f"The installer refuses its settings.\n{last_lines(alone.output, 5)}")
    if constraints := constraint_arguments(config.constraints, config.installer):
        if not (alone := attempt(*constraints)).ok:
            raise UsageError(f"A constraints file cannot be used.\n{last_lines(alone.output, 5)}")
        # With no versions asked for, only the constraints can rule a package out.
        names = [needed.name for needed in needed_from_index(wheel, venv.interpreter, config)]
        wanted = [WithExtras(wheel).requirement, *names]
        if not (pinned := attempt(*constraints, *wanted)).ok and attempt(*wanted).ok:
            complaint = installer_complaint(pinned.output)
            raise UsageError(f"The constraints rule out the wheel or a dependency: {complaint}")
    added = [located(each) for each in config.with_ if project_in(each) != wheel.name]
    if added and not (alone := attempt(*constraints, *added)).ok:
        raise UsageError(f"--with cannot be installed: {installer_complaint(alone.output)}")
