"""Loading modules and objects in the sandbox, so that none hides another by crashing or hanging."""

import ast
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.process import OUTPUT_LIMIT, Command, Finished
from tftool.smoke.probes.causes import cause_of, timed_out
from tftool.smoke.sandboxing.sandbox import Sandbox

# A module or a script that takes longer is most likely a server, and only gets a warning.
PATIENCE_SECONDS = 30

_EMULATION_SLOWDOWN = 5
_MAX_OUTPUT = 64 * 1024**2


@dataclass(frozen=True)
class Attempt:
    """How loading one module or object went."""

    reference: str
    """A module, or `module:attribute`."""
    error: str = ""
    """The exception's name, or `crash`, `hang` or `exit`. Empty for success."""
    message: str = ""
    missing: str = ""
    """The module that was not found."""
    file: str = ""
    """The file in which the exception was raised, by its path in site-packages."""
    callee: str = ""
    """The module of a function that was called with the wrong arguments."""
    detail: str = ""
    parent: str = ""
    """The package whose failure kept this from being tried."""
    value: str | None = None
    """The object, if it is a string."""


def probe(
    sandbox: Sandbox,
    references: Sequence[str],
    *,
    fresh: bool = False,
    after: Sequence[str] = (),
    emulator: Sequence[str] = (),
) -> list[Attempt]:
    """Load each reference, and return how each went. With `fresh`, do not use the fork server.

    They share a process, for speed. If one of them ends it, a new process goes on with the rest.
    Each process first imports the modules in `after`. It runs under the command `emulator`, if any.
    """
    attempts: dict[str, Attempt] = {}
    while pending := [reference for reference in references if reference not in attempts]:
        folder = sandbox.new_folder()
        (folder / "references").write_text("\n".join(pending), encoding="utf-8")
        (folder / "first").write_text("\n".join(after), encoding="utf-8")
        seconds = min(sandbox.timeout, PATIENCE_SECONDS if len(references) > 1 else sandbox.timeout)
        command: Command = [sandbox.root / "bin/py", sandbox.guest / "probe.py"]
        if emulator:
            command = [*emulator, sandbox.venv.python, *sandbox.launch("emulated")]
            seconds = sandbox.timeout * _EMULATION_SLOWDOWN
        forking = sandbox.with_forks(on=sandbox.forks and not fresh)
        done = _run(forking, command, folder, seconds=seconds, count=len(pending))
        lines = (
            (folder / "journal").read_text().splitlines() if (folder / "journal").exists() else []
        )
        attempts |= {
            r: Attempt(r, **ast.literal_eval(line)) for r, line in zip(pending, lines, strict=False)
        }
        if len(lines) < len(pending):
            last = pending[len(lines)]
            attempts |= {r: Attempt(r, parent=last) for r in pending if r.startswith(f"{last}.")}
            attempts[last] = _abrupt_end(last, done, folder / "output", seconds)
    return [_scrubbed(attempts[reference], sandbox) for reference in references]


def _scrubbed(attempt: Attempt, sandbox: Sandbox) -> Attempt:
    message = " ".join(sandbox.scrub(attempt.message).split())
    return replace(attempt, message=message, file=sandbox.scrub(attempt.file))


def _run(
    sandbox: Sandbox, command: Command, folder: Path, *, seconds: float, count: int
) -> Finished:
    output = folder / "output"
    output.touch()
    with sandbox.start([*command, folder, str(seconds)]) as child:
        return child.finish(
            seconds * count + sandbox.timeout,
            stop_with=signal.SIGABRT,
            give_up=lambda: output.stat().st_size > _MAX_OUTPUT,
        )


def _abrupt_end(reference: str, done: Finished, output: Path, seconds: float) -> Attempt:
    with output.open("rb") as file:
        file.seek(max(0, output.stat().st_size - OUTPUT_LIMIT))
        detail = done.output + file.read().decode(errors="replace")
    output.unlink()
    if done.timed_out or (done.status == 1 and "Timeout (" in detail):
        return Attempt(reference, "hang", timed_out(seconds), detail=detail)
    return Attempt(
        reference, "crash" if done.status < 0 else "exit", cause_of(done, seconds), detail=detail
    )
