"""The Pythons that a release admits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.utils import NormalizedName, canonicalize_name

from tftool.checks import define
from tftool.policy import NEW, OLD, WARN
from tftool.results import Result
from tftool.smoke.claims.problems import Problems, describe, details, parts_of, without_excused
from tftool.smoke.claims.trials import Trials, install_trial
from tftool.smoke.probes.compare import SAME_BEFORE, compare
from tftool.smoke.repeat import claims_command
from tftool.smoke.task import SmokeTask
from tftool.tasks import in_parallel
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import OLDEST, Interpreter
from tftool.wheels.envs.pythons import Pythons

_ADMITTED = "The wheel admits this Python"
_MAY_BE_MEANT = "it is a submodule, and the code shows that it is not meant to load there"
_MAY_BE_THE_MACHINE = (
    "a dependency does not build here, or your options limit what can be installed"
)
PYTHON = define(
    "claims.python",
    """The wheel installs and works on each Python that it admits.

    Installers trust `Requires-Python`, so users of those Pythons get the wheel. The subject is the
    version. A module or a script fails if it works on the Python that the smoke tests use, and not
    on this one. So do requirements that no release on the index meets there.

    A Python that was not tried is a skip, with the reason.

    Fix: Make the code work there, or correct `requires-python`.
    """,
    {OLD: WARN, _MAY_BE_MEANT: WARN, _MAY_BE_THE_MACHINE: WARN},
)


def admitted_pythons(
    main: SmokeTask, wheels: Sequence[Wheel], chosen: Sequence[Interpreter], pythons: Pythons
) -> list[SmokeTask]:
    """Return a task for each admitted Python at hand, the oldest first, or for the chosen ones."""

    def find(minor: int) -> Interpreter | None:
        if minor == main.interpreter.version[1]:
            return main.interpreter
        is_admitted = any(map(main.interpreter.as_version(minor).fits, wheels))
        return pythons.find(minor) if is_admitted else None

    found = chosen if main.run.config.smoke.python else in_parallel(find, pythons.minors)
    tasks = [
        replace(main, wheel=wheel, interpreter=each)
        for each in filter(None, found)
        if (wheel := next(filter(each.fits, [main.wheel, *wheels]), None))
    ]
    return sorted(tasks, key=lambda task: task.interpreter.version) or [main]


def report_untried(
    tried: Sequence[SmokeTask], wheels: Sequence[Wheel], pythons: Pythons
) -> Iterator[Result]:
    """Yield a skip for each admitted Python that is not among those at hand."""
    task, at_hand = tried[0], {each.interpreter.version[1] for each in tried}
    promised = min(filter(None, (wheel.oldest_python for wheel in wheels)), default=OLDEST)
    if promised < OLDEST and promised[1] > 0:
        yield PYTHON.skipped(
            f"3.{promised[1]}", f"{_ADMITTED}, and tests need Python 3.8 or newer."
        )
    for minor in (each for each in pythons.minors if each not in at_hand):
        python = task.interpreter.as_version(minor)
        if not any(map(python.fits, wheels)):
            required = task.wheel.metadata.get("requires_python", "")
            if not (task.release.local_builds and required and python.satisfies(required)):
                continue
            reason = "The project admits this Python, and no wheel was built for it. Add --python."
        elif task.run.config.smoke.python:
            reason = f"{_ADMITTED}, and you did not choose it. Add it with --python."
        elif error := pythons.fetch_errors.get(minor):
            reason = f"{_ADMITTED}, and uv could not fetch it: {error}"
        else:
            reason = f"{_ADMITTED}, and this machine lacks it. Pass --fetch-pythons."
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
        # The smoke stage reports it, unless the user chose other tests.
        is_shown = not (task.run.config.smoke.chooses_tests or task.run.config.smoke.suites)
        return PYTHON.skipped(label, f"{describe(tested.certain_problems)} {same}", no_gap=is_shown)
    count = len(tested.passed)
    return PYTHON.passed(label, f"{count:,} of its modules and scripts load.", count=count)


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
        parts=parts_of(shown),
        group=describe(shown),
        command=claims_command(task.target, task.run.config),
    )


def _not_installable(error: NotInstallableError, task: SmokeTask) -> Result:
    """Blame the wheel if the index has no solution for this Python, whatever the machine has."""
    label, config = task.interpreter.label, task.run.config.smoke
    is_limited = config.with_ or config.constraints or task.run.index.no_index
    is_unsolvable = "No solution found" in error.detail and not is_limited
    is_old = False
    try:
        if is_unsolvable and (old := task.previous()):
            install_trial(old)
    except NotInstallableError as before:
        is_old = _cause(before, task) == _cause(error, task)
    remark = f" {SAME_BEFORE}" if is_old else ""
    return PYTHON.found(
        label,
        f"It admits Python {label}, and cannot be installed there: {error}{remark}",
        {OLD: is_old, _MAY_BE_THE_MACHINE: not is_unsolvable},
        hint="Correct `requires-python` or that requirement." if is_unsolvable else "",
        group=" ".join(sorted(_cause(error, task))),
        detail=error.detail,
        command=claims_command(task.target, task.run.config),
    )


def _cause(error: NotInstallableError, task: SmokeTask) -> set[NormalizedName]:
    """Return the requirements that a complaint names. Its wording changes with their bounds."""
    named = set(map(canonicalize_name, re.findall(r"\w[\w.-]*", error.detail)))
    return named & {canonicalize_name(each.name) for each in task.wheel.requirements}
