"""Starting and stopping the fork server, which lets `py` skip the import."""

from collections.abc import Sequence

from tftool.process import Child
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.system import HAS_LINUX_KERNEL
from tftool.system.processes import wake_server

_MAX_IMPORT_OUTPUT = 1024**2


def why_not_fork(modules: Sequence[str], *, is_wanted: bool) -> str | None:
    """Say why the fork server cannot be tried, or return None if it can."""
    if not is_wanted:
        return "it was asked for"
    if not HAS_LINUX_KERNEL:
        return "forking after an import is safe only on Linux"
    return None if modules else "there is no package to import beforehand"


def start_server(sandbox: Sandbox, modules: Sequence[str]) -> Child:
    """Start the process that imports the modules and then forks for each `py`."""
    return sandbox.start([sandbox.venv.python, *sandbox.launch("preload"), *modules])


def await_server(server: Child, sandbox: Sandbox, modules: Sequence[str]) -> str | None:
    """Wait for the import. Say why the server cannot be used, or return None if it can."""

    def prints_too_much() -> bool:
        logs = sandbox.guest.glob("import-*.log")
        return any(log.stat().st_size > _MAX_IMPORT_OUTPUT for log in logs)

    reply = server.reply(sandbox.timeout, prints_too_much)
    failure = f"importing {', '.join(modules)} beforehand failed, hung or printed without end"
    return None if reply == "ready" else reply or failure


def exits_cleanly(server: Child, sandbox: Sandbox) -> bool:
    """Stop the server, and return whether it exited with status 0.

    Forks skip the interpreter's teardown, so only the server can show a crash at exit.
    """
    (sandbox.guest / "stop").touch()
    wake_server(sandbox.guest / "socket")
    return server.finish(sandbox.timeout).ok
