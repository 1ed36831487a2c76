"""Running uv and pip with the run's index settings and cache."""

from uv import find_uv_bin

from tftool import process
from tftool.files import temporary_folder
from tftool.wheels.envs.complaints import raise_if_machine_failed, raise_if_pip_missed_files
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.inherited import for_foreign_builds
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.variables import pip_variables, uv_variables, write_pip_locations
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
            "TMPDIR": str(uv_temporary_folder(context.cache)),
        }
        done = process.run([find_uv_bin(), *arguments], env=inherited | variables, timeout=timeout)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
    return done


def pip_install(
    pip: process.Command, arguments: list[str], interpreter: Interpreter, context: RunContext
) -> process.Finished:
    """Install with the command that starts pip on this Python, as `run_uv` runs uv."""
    env = for_foreign_builds(context.config.pass_env) | pip_variables(context.index)
    env["PIP_CACHE_DIR"] = str(context.cache.folder("pip"))
    with temporary_folder(context.scratch) as folder:
        locations = f"--constraint={write_pip_locations(context.index, folder)}"
        command = [*pip, "install", locations, *arguments]
        done = process.run(command, env=env, timeout=INSTALL_TIMEOUT)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
        raise_if_pip_missed_files(done.output, interpreter, context.index)
    return done
