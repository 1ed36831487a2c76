"""Running uv and pip with the run's index settings and cache."""

from uv import find_uv_bin

from tftool import process
from tftool.files import temporary_folder
from tftool.wheels.envs.complaints import raise_if_machine_failed, raise_if_pip_missed_files
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.variables import pip_environment, uv_environment
from tftool.wheels.store.uv_cache import uv_cache_folder, uv_temporary_folder

INSTALL_TIMEOUT = 3600


def run_uv(
    arguments: process.Command,
    context: RunContext,
    *,
    env: dict[str, str] | None = None,
    timeout: float = INSTALL_TIMEOUT,
) -> process.Finished:
    """Run uv with the run's index and cache. Raise `MachineError` if the machine stops it."""
    offline = ["--no-index"] if context.index.no_index else []
    with temporary_folder(context.scratch) as folder:
        variables = uv_environment(context.index, folder) | {
            "UV_CACHE_DIR": str(uv_cache_folder(context.cache)),
            "TMPDIR": str(uv_temporary_folder(context.cache)),
        }
        command = [find_uv_bin(), *arguments, *offline]
        done = process.run(command, env=variables | (env or {}), timeout=timeout)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
    return done


def run_pip(
    command: process.Command, interpreter: Interpreter, context: RunContext
) -> process.Finished:
    """Run a command that starts pip on this Python, as `run_uv` runs uv."""
    env = pip_environment(context.index) | {"PIP_CACHE_DIR": str(context.cache.folder("pip"))}
    done = process.run(command, env=env, timeout=INSTALL_TIMEOUT)
    if not done.ok:
        raise_if_machine_failed(done.output, context.index)
        raise_if_pip_missed_files(done.output, interpreter, context.index)
    return done
