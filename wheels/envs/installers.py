"""Running uv and pip with the run's index settings and cache."""

from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from tftool import process
from tftool.errors import MachineError
from tftool.files import temporary_folder
from tftool.system.layout import VENV_FLAGS, temporary_variables
from tftool.text import last_lines
from tftool.wheels.envs.complaints import raise_if_machine_failed, raise_if_pip_missed_files
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.inherited import for_foreign_builds
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.variables import pip_variables, uv_variables, write_pip_locations
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.uv_cache import uv_cache_folder, uv_temporary_folder

INSTALL_TIMEOUT = 3600


def run_uv(
    arguments: process.Command,
    context: RunContext,
    *,
    env: dict[str, str] | None = None,
    timeout: float = INSTALL_TIMEOUT,
) -> process.Finished:
    """Run uv with the run's index and cache. Raise `MachineError` if the machine stops it.

    `env` adds to the few of the user's variables that it gets.
    """
    inherited = for_foreign_builds(context.config.pass_env) | (env or {})
    with temporary_folder(context.scratch) as folder:
        variables = uv_variables(context.index, folder) | {
            "UV_CACHE_DIR": str(uv_cache_folder(context.cache)),
            **temporary_variables(uv_temporary_folder(context.cache)),
        }
        done = process.run([find_uv_bin(), *arguments], env=inherited | variables, timeout=timeout)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
    return done


def create_venv(root: Path, interpreter: Interpreter, context: RunContext) -> Venv:
    """Make an empty venv."""
    done = run_uv(
        ["venv", "--no-project", *VENV_FLAGS, "--python", interpreter.path, root], context
    )
    if not done.ok:
        raise MachineError(f"Cannot create a venv.\n{last_lines(done.output, 8)}")
    return Venv(root, interpreter)


def install_into(
    venv: Venv, arguments: list[str], context: RunContext, timeout: float = INSTALL_TIMEOUT
) -> process.Finished:
    """Run the `install` command of the installer that the user chose."""
    if context.config.smoke.installer == "uv":
        command = ["pip", "install", f"--python={venv.python}", *arguments]
        return run_uv(command, context, timeout=timeout)
    env = for_foreign_builds(context.config.pass_env) | pip_variables(context.index)
    env["PIP_CACHE_DIR"] = str(context.cache.folder("pip"))
    pip: process.Command = [venv.python, "-I", _find_pip(venv, context)]
    with temporary_folder(context.scratch) as folder:
        env |= temporary_variables(folder)  # pip leaves its folders behind if it is stopped
        locations = f"--constraint={write_pip_locations(context.index, folder)}"
        done = process.run([*pip, "install", locations, *arguments], env=env, timeout=timeout)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
        raise_if_pip_missed_files(done.output, venv.interpreter, context.index)
    return done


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
