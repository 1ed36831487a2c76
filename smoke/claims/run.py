"""The stage `claims`: all its checks of one project, side by side."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tftool.outcome import Outcome
from tftool.results import Result
from tftool.smoke.claims.extras import SmokeFindings, check_extras
from tftool.smoke.claims.lowest import check_lowest
from tftool.smoke.claims.new_warnings import WARNING, check_warnings
from tftool.smoke.claims.outside_imports import OutsideImports
from tftool.smoke.claims.outside_names import OUTSIDE_NAME, check_outside_names, uses_in_functions
from tftool.smoke.claims.pythons import PYTHON, admitted_pythons, check_python, report_untried
from tftool.smoke.claims.reading import CodeToRead
from tftool.smoke.claims.static import STATIC_CHECKS, StaticChecks
from tftool.smoke.claims.trials import Trial, Trials, install_trial
from tftool.smoke.claims.undefined import (
    STUB,
    UNDEFINED,
    check_own_names,
    check_stubs,
    check_undefined_names,
    suspect_own_names,
)
from tftool.smoke.claims.versions import direct_requirements, install_lowest
from tftool.smoke.task import SmokeTask
from tftool.tasks import Jobs, Value, in_parallel, results_of
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pythons import Pythons
from tftool.wheels.envs.spec import refuse_unknown_extras

_OUT_OF_TIME = "and the time ran out. Raise `budget` under [tool.tftool.claims]"
_TOO_LARGE = "A wheel of this size is read only where it differs from a previous release."


def check_claims(
    main: SmokeTask, chosen: Sequence[Interpreter], smoke: SmokeFindings | None
) -> Outcome:
    """Check the project of one wheel.

    `main` is on one of the `chosen` Pythons. `smoke` is None unless the smoke stage tests those.
    """
    run, has_smoke = main.run, smoke is not None
    refuse_unknown_extras(main.wheel, run.config.smoke)
    wheels = [each for each in main.release.wheels if each.name == main.wheel.name]
    pythons = Pythons(run.progress, may_fetch=run.config.claims.fetch_pythons)
    trials, tasks = Trials(), admitted_pythons(main, wheels, chosen, pythons)

    code, imports = CodeToRead(main), OutsideImports(main.wheel, run.config.modules)

    def is_in_smoke(task: SmokeTask) -> bool:
        return has_smoke and task.interpreter in chosen

    def on_each_python() -> list[Result]:
        """Each Python adds an install and an import, so those between the ends have a budget."""
        deadline = time.monotonic() + (0 if run.config.quick else run.config.claims.budget)
        why = "and --quick leaves it out" if run.config.quick else _OUT_OF_TIME
        ends = [*tasks[:1], *tasks[1:][-1:]]

        def in_time(task: SmokeTask) -> list[Result]:
            if task in ends or time.monotonic() < deadline:
                return [task.located(check_python(task, main, trials, has_smoke=has_smoke))]
            return [PYTHON.skipped(task.interpreter.label, f"The wheel admits this Python, {why}.")]

        others = [task for task in (*ends, *tasks[1:-1]) if not is_in_smoke(task)]
        return [result for found in in_parallel(in_time, others) for result in found]

    def with_lowest() -> list[Result]:
        task = tasks[0]
        return list(map(task.located, check_lowest(task, trials, has_smoke=is_in_smoke(task))))

    def new_warnings() -> list[Result]:
        return list(map(tasks[-1].located, check_warnings(tasks[-1])))

    def inside_functions() -> list[Result]:
        if code.is_too_large:
            return [UNDEFINED.skipped(main.wheel.name, _TOO_LARGE)]
        found = [*check_undefined_names(code, tasks[0]), *check_stubs(code)]
        found += check_own_names(code, own_names.result())
        found += check_outside_names(code, uses.result(), extremes.result())
        return [replace(each, artifact=main.wheel.path.name) for each in found]

    def extreme_venvs() -> list[Trial]:
        return _extreme_venvs(tasks) if uses.result() else []

    def static_checks() -> list[Result]:
        uses.result()  # so that the imports are read once
        return StaticChecks(main, imports).run(lambda: extras.result().venvs)

    def after_compiling(work: Callable[[], Value]) -> Value:
        """The smoke stage compiles a large package, and each venv here is then spared that."""
        if smoke and code.task.wheel.is_large:
            smoke()
        return work()

    with Jobs() as jobs:
        extras = jobs.start(after_compiling, partial(check_extras, main, trials, smoke))
        uses = jobs.start(uses_in_functions, code, imports)
        own_names = jobs.start(suspect_own_names, code)
        extremes = jobs.start(after_compiling, extreme_venvs)
        static = jobs.start(static_checks)
        checks = (on_each_python, new_warnings, inside_functions, with_lowest)
        started = [jobs.start(after_compiling, each) for each in checks]
        results = [result for found in results_of(started) for result in found]
        results += report_untried(tasks, wheels, pythons)
        results += map(main.located, extras.result().results)
        results += (replace(each, artifact=main.wheel.path.name) for each in static.result())
    return Outcome(
        tuple(results),
        silent_checks=(
            *STATIC_CHECKS,
            UNDEFINED.id,
            STUB.id,
            OUTSIDE_NAME.id,
            *([WARNING.id] if main.previous_wheel() else []),
        ),
        cured_by_extras=tuple(extras.result().cured.items()),
    )


def _extreme_venvs(tasks: Sequence[SmokeTask]) -> list[Trial]:
    """Return the venvs of the oldest and the newest Python, and that of the lowest dependencies."""
    names = list(direct_requirements(tasks[0]))
    installs = [partial(install_trial, task) for task in (tasks[-1], tasks[0])]
    installs += [partial(install_lowest, tasks[0], names)] if names else []
    trials = {}
    for install in installs:
        with suppress(NotInstallableError):  # other checks report that
            trial = install()
            trials[trial.task.interpreter.label, *trial.versions.items()] = trial
    return list(trials.values())
