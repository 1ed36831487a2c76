"""The stage `claims`: all its checks of one project, side by side."""

from collections.abc import Sequence
from dataclasses import replace

from tftool.outcome import Outcome
from tftool.results import Result
from tftool.smoke.claims.extras import ExtrasOutcome, check_extras
from tftool.smoke.claims.loading import SmokeFindings
from tftool.smoke.claims.lowest import check_lowest
from tftool.smoke.claims.new_warnings import WARNING, check_warnings
from tftool.smoke.claims.pythons import check_python, oldest_and_newest, report_untried
from tftool.smoke.claims.static import STATIC_CHECKS, StaticChecks
from tftool.smoke.claims.trials import Trials
from tftool.smoke.task import SmokeTask
from tftool.tasks import thread_pool
from tftool.wheels.envs.install import refuse_unknown_extras
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pythons import Pythons

_CHECKS_AT_ONCE, _MANY_MODULES = 6, 1000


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
    with run.cache.scratch() as folder, thread_pool(_CHECKS_AT_ONCE) as pool:
        trials = Trials(folder)

        def wait_for_bytecode() -> None:
            """The smoke stage compiles a large package, and each venv here is then spared that."""
            if smoke and len(main.wheel.modules) > _MANY_MODULES:
                smoke()

        def with_extras() -> ExtrasOutcome:
            wait_for_bytecode()
            return check_extras(main, trials, smoke)

        extras = pool.submit(with_extras)
        static = pool.submit(StaticChecks(main, trials).run, lambda: extras.result().venvs)
        tasks = oldest_and_newest(main, wheels, chosen, pythons)
        wait_for_bytecode()

        def is_in_smoke(task: SmokeTask) -> bool:
            return has_smoke and task.interpreter in chosen

        def on_python(task: SmokeTask) -> list[Result]:
            return [task.located(check_python(task, main, trials, has_smoke=has_smoke))]

        def with_lowest(task: SmokeTask) -> list[Result]:
            return list(map(task.located, check_lowest(task, trials, has_smoke=is_in_smoke(task))))

        def new_warnings(task: SmokeTask) -> list[Result]:
            return list(map(task.located, check_warnings(task, trials)))

        futures = [pool.submit(on_python, task) for task in tasks if not is_in_smoke(task)]
        futures.append(pool.submit(with_lowest, tasks[0]))
        futures.append(pool.submit(new_warnings, tasks[-1]))
        results = [result for future in futures for result in future.result()]
        results += report_untried(tasks, wheels, pythons)
        results += map(main.located, extras.result().results)
        results += (replace(each, artifact=main.wheel.path.name) for each in static.result())
    return Outcome(
        tuple(results),
        silent_checks=(*STATIC_CHECKS, *([WARNING.id] if main.previous_wheel() else [])),
        cured_by_extras=tuple(extras.result().cured.items()),
    )
