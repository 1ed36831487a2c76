"""Starting and stopping the fork server, which lets `py` skip the import."""

import sys
from collections.abc import Sequence

from tftool.process import Child
from tftool.smoke.sandbox import Sandbox

_MAX_IMPORT_OUTPUT = 1024**2


def why_not_fork(modules: Sequence[str], wanted: bool) -> str | None:
    if not wanted:
        return "it was asked for"
    if sys.platform != "linux":
        return "forking after an import is safe only on Linux"
    return None if modules else "there is no package to import beforehand"


def start_server(sandbox: Sandbox, modules: Sequence[str]) -> Child:
    return sandbox.start([sandbox.venv.python, *sandbox.launch("preload"), *modules])


def await_server(server: Child, sandbox: Sandbox, modules: Sequence[str]) -> str | None:
    """Wait for the import. Returns why the server cannot be used, if it cannot."""

    def prints_too_much() -> bool:
        logs = sandbox.guest.glob("import-*.log")
        return any(log.stat().st_size > _MAX_IMPORT_OUTPUT for log in logs)

    reply = server.reply(sandbox.timeout, prints_too_much)
    failure = f"importing {', '.join(modules)} beforehand failed, hung or printed without end"
    return None if reply == "ready" else reply or failure


def exits_cleanly(server: Child, sandbox: Sandbox) -> bool:
    """Forks skip the interpreter's teardown, so the server's is the one that tests it."""
    (sandbox.guest / "stop").touch()
    sandbox.forking(True).py("-c", "")  # wakes it
    return server.finish(sandbox.timeout).ok
