"""The oldest and the newest Python that a release admits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tftool.checks import define
from tftool.policy import NEW, OLD, WARN
from tftool.results import Result
from tftool.smoke.claims.problems import Problems, describe, details, without_excused
from tftool.smoke.claims.trials import Trials, install_trial
from tftool.smoke.probes.compare import SAME_BEFORE, compare
from tftool.smoke.repeat import claims_command
from tftool.smoke.task import SmokeTask
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import OLDEST, Interpreter
from tftool.wheels.envs.pythons import Pythons

_MAY_BE_MEANT = "it is a submodule that is named for a Python, or that itself refuses to load"
PYTHON = define(
    "claims.python",
    """The wheel works on the oldest and on the newest Python that it admits.

    Installers trust `Requires-Python`, so users of those Pythons get the wheel. The subject is the
    version. A module or a script fails if it works on the Python that the smoke tests use, and not
    on this one. So do requirements that need a newer Python than the wheel does.

    A Python that was not tried is a skip, with the reason.

    Fix: Make the code work there, or correct `requires-python`.
    """,
    {OLD: WARN, _MAY_BE_MEANT: WARN},
)
_NEEDS_ANOTHER_PYTHON = re.compile(r"does not satisfy Python|(requires?|depends? on) Python")


def oldest_and_newest(
    main: SmokeTask, wheels: Sequence[Wheel], chosen: Sequence[Interpreter], pythons: Pythons
) -> list[SmokeTask]:
    """Return one or two tasks, the oldest Python first. If the user chose Pythons, use those."""

    def with_fitting_wheel(interpreter: Interpreter | None) -> SmokeTask | None:
        wheel = interpreter and next(filter(interpreter.fits, [main.wheel, *wheels]), None)
        return (
            replace(main, wheel=wheel, interpreter=interpreter) if interpreter and wheel else None
        )

    def first_of(minors: Iterable[int]) -> SmokeTask:
        wanted = (m for m in minors if any(map(main.interpreter.as_version(m).fits, wheels)))
        return next(filter(None, (with_fitting_wheel(pythons.find(m)) for m in wanted)), main)

    if main.run.config.smoke.python:
        tasks = list(filter(None, map(with_fitting_wheel, chosen)))
        tasks.sort(key=lambda task: task.interpreter.version)
    else:
        own = main.interpreter.version[1]
        tasks = [
            first_of(minor for minor in pythons.minors if minor < own),
            first_of(minor for minor in reversed(pythons.minors) if minor > own),
        ]
    return tasks[:1] if tasks[0] is tasks[-1] else [tasks[0], tasks[-1]]


def report_untried(
    tried: Sequence[SmokeTask], wheels: Sequence[Wheel], pythons: Pythons
) -> Iterator[Result]:
    """Yield a skip for each admitted Python that is older or newer than all that were tried."""
    task = tried[0]
    oldest, newest = task.interpreter.version[1], tried[-1].interpreter.version[1]
    promised = min(filter(None, (wheel.oldest_python for wheel in wheels)), default=OLDEST)
    if promised < OLDEST and promised[1] > 0:
        yield PYTHON.skipped(f"3.{promised[1]}", "It is admitted. Tests need Python 3.8 or newer.")
    for minor in (each for each in pythons.minors if not oldest <= each <= newest):
        if not any(map(task.interpreter.as_version(minor).fits, wheels)):
            continue
        if task.run.config.smoke.python:
            reason = "It is admitted, and is not among the Pythons that you chose."
        elif error := pythons.fetch_errors.get(minor):
            reason = f"It is admitted, and uv could not fetch it: {error}"
        else:
            reason = (
                "It is admitted, and is not on this machine. "
                f"Pass --fetch-pythons, or run `uv python install 3.{minor}`."
            )
        yield PYTHON.skipped(f"3.{minor}", reason)


def check_python(task: SmokeTask, main: SmokeTask, trials: Trials, *, has_smoke: bool) -> Result:
    """Test one Python. With `has_smoke`, what fails on the main Python too is reported there."""
    label = task.interpreter.label
    try:
        tested = trials.run(task)
    except NotInstallableError as error:
        return _not_installable(error, task)
    problems: Problems = {}
    if tested.failures:
        problems = tested.regressions_from(trials.run_if_possible(main))
    if not has_smoke:
        problems = {**tested.certain_problems, **problems}
    if problems:
        return _failure(problems, task, trials)
    if tested.certain_problems:
        same = f"That is so on Python {main.interpreter.label} too."
        return PYTHON.skipped(label, f"{describe(tested.certain_problems)} {same}")
    return PYTHON.passed(label, f"{len(tested.passed):,} of its modules and scripts load.")


def _failure(problems: Problems, task: SmokeTask, trials: Trials) -> Result:
    label, serious = task.interpreter.label, without_excused(problems)
    before = trials.run_if_possible(task.previous()) if serious else None
    histories = compare(serious, before)
    unexcused = {part: each for part, each in serious.items() if histories[part] != OLD}
    shown, is_old = unexcused or serious or problems, bool(serious) and not unexcused
    remark = f" {SAME_BEFORE}" if is_old else ""
    return PYTHON.found(
        label,
        f"It admits Python {label}, where {describe(shown)}{remark}",
        {NEW: NEW in histories.values(), OLD: is_old, _MAY_BE_MEANT: not serious},
        detail=details(shown),
        command=claims_command(task.target, task.run.config),
    )


def _not_installable(error: NotInstallableError, task: SmokeTask) -> Result:
    """Blame the wheel only if the index has nothing for this Python, whatever the machine has."""
    label, config = task.interpreter.label, task.run.config.smoke
    is_limited_by_user = config.with_ or config.constraints or task.run.index.no_index
    if is_limited_by_user or not _NEEDS_ANOTHER_PYTHON.search(error.detail):
        reason = f"Its dependencies cannot be installed here: {error}"
        return PYTHON.skipped(label, reason, detail=error.detail)
    remark = ""
    try:
        if old := task.previous():
            install_trial(old)
    except NotInstallableError as before:
        remark = f" {SAME_BEFORE}" if _NEEDS_ANOTHER_PYTHON.search(before.detail) else ""
    return PYTHON.found(
        label,
        f"It admits Python {label}, and its requirements do not: {error}{remark}",
        {OLD: remark},
        hint="Correct `requires-python`, or admit an older version of that dependency.",
        detail=error.detail,
        command=claims_command(task.target, task.run.config),
    )
