"""The stage `claims`: all its checks of one project, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from tftool.outcome import Outcome
from tftool.results import Result
from tftool.smoke.claims.extras import check_extras
from tftool.smoke.claims.lowest import check_lowest
from tftool.smoke.claims.new_warnings import WARNING, check_warnings
from tftool.smoke.claims.pythons import check_python, oldest_and_newest, report_untried
from tftool.smoke.claims.static import STATIC_CHECKS, StaticChecks
from tftool.smoke.claims.trials import Trials
from tftool.smoke.task import SmokeTask
from tftool.tasks import Jobs, results_of
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pythons import Pythons
from tftool.wheels.envs.spec import refuse_unknown_extras


def check_claims(
    main: SmokeTask, chosen: Sequence[Interpreter], smoke: Sequence[Result] | None
) -> Outcome:
    """Check the project of one wheel.

    `main` is on one of the `chosen` Pythons. `smoke` is what the smoke stage could not load on
    those, or None if it did not run.
    """
    run, has_smoke = main.run, smoke is not None
    refuse_unknown_extras(main.wheel, run.config.smoke)
    wheels = [each for each in main.release.wheels if each.name == main.wheel.name]
    pythons = Pythons(run.progress, may_fetch=run.config.claims.fetch_pythons)
    trials, tasks = Trials(), oldest_and_newest(main, wheels, chosen, pythons)

    def is_in_smoke(task: SmokeTask) -> bool:
        return has_smoke and task.interpreter in chosen

    def on_python(task: SmokeTask) -> list[Result]:
        return [task.located(check_python(task, main, trials, has_smoke=has_smoke))]

    def with_lowest(task: SmokeTask) -> list[Result]:
        return list(map(task.located, check_lowest(task, trials, has_smoke=is_in_smoke(task))))

    def new_warnings(task: SmokeTask) -> list[Result]:
        return list(map(task.located, check_warnings(task)))

    with Jobs() as jobs:
        extras = jobs.start(check_extras, main, trials, smoke)
        started = [jobs.start(on_python, task) for task in tasks if not is_in_smoke(task)]
        started += [jobs.start(with_lowest, tasks[0]), jobs.start(new_warnings, tasks[-1])]
        static = StaticChecks(main).run(lambda: extras.result().venvs)
        results = [result for found in results_of(started) for result in found]
        results += report_untried(tasks, wheels, pythons)
        results += map(main.located, extras.result().results)
        results += (replace(each, artifact=main.wheel.path.name) for each in static)
    return Outcome(
        tuple(results),
        silent_checks=(*STATIC_CHECKS, *([WARNING.id] if main.previous_wheel() else [])),
        cured_by_extras=tuple(extras.result().cured.items()),
    )
