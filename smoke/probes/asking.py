"""Asking a probe in the sandbox, so that no question hides another by crashing or hanging."""

import ast
import os
import signal
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from tftool.process import OUTPUT_LIMIT, Command, Finished
from tftool.smoke.probes.causes import timed_out, why_it_failed
from tftool.smoke.probes.observation import Failure, Observation, place_in
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.system.processes import as_posix_status
from tftool.wheels.archive.modules import parents
from tftool.wheels.archive.wheel import Wheel

Question = TypeVar("Question", bound=Hashable)

_PATIENCE_SECONDS = 30
_EMULATION_SLOWDOWN = 5
_MAX_OUTPUT = 64 * 1024**2


@dataclass(frozen=True)
class Attempt:
    """How one question went."""

    reference: str = ""
    """The module or the `module:attribute`, if the question was to load one."""
    error: str = ""
    """The exception's name, or `crash`, `hang` or `exit`. Empty for success."""
    message: str = ""
    missing: str = ""
    """The module that was not found."""
    file: str = ""
    """The file in which the exception was raised, by its path in site-packages."""
    line: int = 0
    callee: str = ""
    """The module of a function that was called with the wrong arguments."""
    detail: str = ""
    root: "Attempt | None" = None
    """The error that was caught, if this one was raised on purpose to report it."""
    parent: str = ""
    """The package whose failure kept this from being tried."""
    value: Any = None
    """The probe's answer."""

    @property
    def has_worked(self) -> bool:
        return not (self.error or self.parent)

    @property
    def has_ended_python(self) -> bool:
        return self.error in ("crash", "hang", "exit")


def ask(
    sandbox: Sandbox,
    probe: str,
    questions: Sequence[Question],
    *,
    first: Sequence[str] = (),
    fresh: bool = False,
    emulator: Sequence[str] = (),
    seconds: float | None = None,
    is_lost_with: Callable[[Question, Question], bool] = lambda ended, other: False,
    most_processes: int = sys.maxsize,
) -> dict[Question, Attempt]:
    """Have the module `probe` of `smoke/guest/` answer each question, which is a Python literal.

    They share a process, for speed. If one of them ends it, a new process goes on with the others
    that are not lost with it. Each process imports the modules in `first`, and runs under the
    command `emulator`, if any. With `fresh`, it does not come from the fork server.
    """
    seconds = seconds or sandbox.timeout
    sandbox = sandbox.with_forks(on=sandbox.forks and not fresh)
    command: Command = [*sandbox.python, sandbox.guest / "answering.py"]
    if emulator:
        command = [*emulator, sandbox.venv.python, *sandbox.launch("emulated")]
        seconds = sandbox.timeout * _EMULATION_SLOWDOWN
    attempts: dict[Question, Attempt] = {}
    pending = list(questions)
    for _ in range(most_processes):
        if not pending:
            break
        folder = sandbox.new_folder()
        (folder / "orders").write_text(ascii((probe, list(first), pending, seconds)))
        (folder / "journal").touch()
        done = _run(sandbox, command, folder, seconds * len(pending))
        answers = list(_answers_in(folder / "journal"))
        attempts |= {q: _attempt_from(**each) for q, each in zip(pending, answers, strict=False)}
        if pending := pending[len(answers) :]:
            attempts[pending[0]] = _abrupt_end(done, folder / "output", seconds)
            pending = [each for each in pending[1:] if not is_lost_with(pending[0], each)]
    return {question: _scrubbed(each, sandbox) for question, each in attempts.items()}


def load(
    sandbox: Sandbox,
    references: Sequence[str],
    *,
    first: Sequence[str] = (),
    fresh: bool = False,
    emulator: Sequence[str] = (),
) -> list[Attempt]:
    """Load each module or `module:attribute`. An object that is a string becomes the value."""
    asked = ask(
        sandbox,
        "importing",
        references,
        first=first,
        fresh=fresh,
        emulator=emulator,
        seconds=patience(sandbox) if len(references) > 1 else None,
        is_lost_with=lambda ended, other: other.startswith(f"{ended}."),
    )

    def attempt(reference: str) -> Attempt:
        if not (found := asked.get(reference)):
            ended = (each for each in reversed(parents(reference)) if each in asked)
            return Attempt(reference, parent=next(ended))
        answer = found.value or {}
        return replace(
            found, reference=reference, parent=answer.get("parent", ""), value=answer.get("text")
        )

    return list(map(attempt, references))


def observed(attempts: Iterable[Attempt], wheel: Wheel) -> Observation[Failure]:
    """Return what loading some of a wheel's modules or objects showed."""
    by_name = {each.reference: each for each in attempts}
    return Observation(
        frozenset(name for name, each in by_name.items() if each.has_worked),
        {
            name: Failure(each.message, each.detail, place_in(wheel, each.detail))
            for name, each in by_name.items()
            if each.error
        },
    )


def patience(sandbox: Sandbox) -> float:
    """Return the seconds for one module or script. What takes longer is most likely a server."""
    return min(sandbox.timeout, _PATIENCE_SECONDS)


def _answers_in(journal: Path) -> Iterator[dict[str, Any]]:
    """Stop at a line that a crash cut short, or that the code being tried wrote into."""
    with suppress(SyntaxError, ValueError):
        yield from (ast.literal_eval(line.decode()) for line in journal.read_bytes().splitlines())


def _attempt_from(root: dict[str, Any] | None = None, **fields: Any) -> Attempt:
    return Attempt(**fields, root=Attempt(**root) if root else None)


def _scrubbed(attempt: Attempt, sandbox: Sandbox) -> Attempt:
    if not attempt.error:
        return attempt
    message, scrub = " ".join(sandbox.scrub(attempt.message).split()), sandbox.scrub
    file = scrub(attempt.file).replace(os.sep, "/")
    detail, root = scrub(attempt.detail), attempt.root
    return replace(
        attempt, message=message, file=file, detail=detail, root=root and _scrubbed(root, sandbox)
    )


def _run(sandbox: Sandbox, command: Command, folder: Path, seconds: float) -> Finished:
    output = folder / "output"
    output.touch()
    with sandbox.start([*command, folder]) as child:
        return child.finish(
            seconds + sandbox.timeout,
            stop_with=signal.SIGABRT,
            give_up=lambda: output.stat().st_size > _MAX_OUTPUT,
        )


def _abrupt_end(done: Finished, output: Path, seconds: float) -> Attempt:
    with output.open("rb") as file:
        file.seek(max(0, output.stat().st_size - OUTPUT_LIMIT))
        detail = done.output + file.read().decode(errors="replace")
    output.unlink()
    if done.timed_out or (done.status == 1 and "Timeout (" in detail):
        return Attempt(error="hang", message=timed_out(seconds), detail=detail)
    done = replace(done, status=as_posix_status(done.status, detail))
    error = "crash" if done.status < 0 else "exit"
    return Attempt(error=error, message=why_it_failed(done, seconds), detail=detail)
