"""`tftool doctor` as a library: what this machine can do, and how to fix what it cannot."""

import shutil
import sys
from collections.abc import Callable
from functools import partial

from tftool import process
from tftool.cache import Cache
from tftool.config import Config
from tftool.diagrams.layout.graphviz import run_dot
from tftool.errors import MachineError, TftoolError
from tftool.progress import Progress, silent
from tftool.results import Report, Result, Status
from tftool.smoke.bats.install import find_bats
from tftool.smoke.sandbox import why_not_isolated
from tftool.tasks import in_parallel
from tftool.wheels.acquire.download import raise_if_refused
from tftool.wheels.envs.index import find_index
from tftool.wheels.envs.interpreters import find_interpreter

Check = tuple[str, Status, Callable[[], str]]
"""Its subject, what its failure amounts to, and a function that raises or says what it found."""


def doctor(config: Config, progress: Progress = silent) -> Report:
    """What only some commands need warns."""
    checks: list[Check] = [
        ("bash", Status.FAIL, partial(_program, "bash", "Install it with the system's packages.")),
        ("bats", Status.FAIL, lambda: _version_of(str(find_bats(Cache(), progress)))),
        ("npm", Status.WARN, partial(_program, "npm", "Install Node.js, or bats itself.")),
        ("git", Status.WARN, partial(_program, "git", "Install it, for notes from commits.")),
        *(
            (f"Python {each or ''}".strip(), Status.FAIL, partial(_python, each))
            for each in config.smoke.python or (None,)
        ),
        ("cache", Status.FAIL, _cache),
        ("index", Status.FAIL, partial(_index, config)),
        ("Graphviz", Status.WARN, _graphviz),
        ("isolation", Status.WARN, _isolation),
    ]
    return Report((), tuple(in_parallel(_run, checks, 4)), config.strict)


def _run(check: Check) -> Result:
    subject, gravity, look = check
    id = f"doctor.{subject.split()[0].lower()}"
    try:
        return Result(id, subject, Status.PASS, look())
    except TftoolError as error:
        return Result(id, subject, gravity, str(error), error.hint)
    except OSError as error:
        return Result(
            id, subject, gravity, str(error), "Check its permissions, and the free space."
        )


def _program(name: str, fix: str) -> str:
    if not (path := shutil.which(name)):
        raise MachineError("It is not on PATH.", fix)
    return _version_of(path)


def _version_of(path: str) -> str:
    done = process.run([path, "--version"], timeout=30)
    if not done.ok:
        raise MachineError(f"{path} does not run: {done.output.strip()}", "Install it again.")
    return done.output.partition("\n")[0]


def _python(request: str | None) -> str:
    found = find_interpreter(request)
    return f"{found.markers['python_full_version']} at {found.path}"


def _cache() -> str:
    cache = Cache()
    with cache.in_use(silent), cache.scratch():
        return f"{cache.root}, with {shutil.disk_usage(cache.root).free // 1024**3} GiB free"


def _index(config: Config) -> str:
    index = find_index(config.smoke)
    raise_if_refused("pip", index)
    return "Not used." if index.no_index else f"{index.url or 'The default one'} answers."


def _graphviz() -> str:
    run_dot(['digraph { node [label=""]; a -> b }'])
    return "It lays out graphs."


def _isolation() -> str:
    if reason := why_not_isolated():
        hint = "Allow unprivileged user namespaces, or run in a container with no network."
        raise MachineError(
            f"Tests can reach the network: {reason}", hint * (sys.platform == "linux")
        )
    return "Tests reach only loopback."
