"""Loading modules and objects in the sandbox, so that none hides another by crashing or hanging."""

import ast
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tftool.process import OUTPUT_LIMIT, Finished
from tftool.smoke.causes import cause_of, timed_out
from tftool.smoke.sandbox import Sandbox

# A module or a script that takes longer is most likely a server, and only gets a warning.
PATIENCE_SECONDS = 30

_MAX_OUTPUT = 64 * 1024**2


@dataclass(frozen=True)
class Outcome:
    reference: str
    error: str = ""
    """The exception's name, or `crash`, `hang` or `exit`. Empty for success."""
    message: str = ""
    missing: str = ""
    """The module that was not found."""
    file: str = ""
    """Where the exception was raised."""
    callee: str = ""
    """The module of a function that was called with the wrong arguments."""
    detail: str = ""
    parent: str = ""
    """The package whose failure kept this from being tried."""
    value: str | None = None
    """The object, if it is a string."""


def probe(sandbox: Sandbox, references: Sequence[str], *, fresh: bool = False) -> list[Outcome]:
    """They share a process for speed. If one ends it, a new process goes on with the rest."""
    outcomes: dict[str, Outcome] = {}
    while pending := [reference for reference in references if reference not in outcomes]:
        folder = sandbox.new_folder()
        (folder / "references").write_text("\n".join(pending), encoding="utf-8")
        seconds = min(sandbox.timeout, PATIENCE_SECONDS if len(references) > 1 else sandbox.timeout)
        done = _run(sandbox, folder, seconds, len(pending), fresh)
        lines = (
            (folder / "journal").read_text().splitlines() if (folder / "journal").exists() else []
        )
        outcomes |= {
            r: Outcome(r, **ast.literal_eval(line)) for r, line in zip(pending, lines, strict=False)
        }
        if len(lines) < len(pending):
            last = pending[len(lines)]
            outcomes |= {r: Outcome(r, parent=last) for r in pending if r.startswith(f"{last}.")}
            outcomes[last] = _abrupt_end(last, done, folder / "output", seconds)
    return [outcomes[reference] for reference in references]


def _run(sandbox: Sandbox, folder: Path, seconds: float, count: int, fresh: bool) -> Finished:
    output = folder / "output"
    output.touch()
    py, script = sandbox.root / "bin/py", sandbox.guest / "probe.py"
    with sandbox.forking(sandbox.forks and not fresh).start(
        [py, script, folder, str(seconds)]
    ) as child:
        return child.finish(
            seconds * count + sandbox.timeout,
            stop_with=signal.SIGABRT,
            give_up=lambda: output.stat().st_size > _MAX_OUTPUT,
        )


def _abrupt_end(reference: str, done: Finished, output: Path, seconds: float) -> Outcome:
    with output.open("rb") as file:
        file.seek(max(0, output.stat().st_size - OUTPUT_LIMIT))
        detail = done.output + file.read().decode(errors="replace")
    output.unlink()
    if done.timed_out or (done.status == 1 and "Timeout (" in detail):
        return Outcome(reference, "hang", timed_out(seconds), detail=detail)
    return Outcome(
        reference, "crash" if done.status < 0 else "exit", cause_of(done, seconds), detail=detail
    )
