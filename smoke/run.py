"""`tftool smoke` as a library: from a target to a report."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from msgspec import structs

from tftool.config import Config
from tftool.errors import UsageError
from tftool.progress import Progress, silent
from tftool.results import Report, Result, Status
from tftool.smoke.plan import Plan, find_suites, make_plan
from tftool.smoke.repeat import Repeat
from tftool.smoke.selection import Selection
from tftool.smoke.trial import run_trial
from tftool.tasks import thread_pool
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.background import audit_in_background
from tftool.wheels.compare.change import Side
from tftool.wheels.envs.install import check_install_options
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter
from tftool.wheels.stock import Stock, open_stock
from tftool.wheels.targets import Target

Previous = Callable[[], Side | None]
"""Gives the last release, which may still be on its way."""


def smoke(target: Target, config: Config, progress: Progress = silent) -> Report:
    """Build or fetch the target's wheels, audit them, and test those that fit each Python."""
    config = checked(target, config)
    options, pythons = config.smoke, interpreters(config)
    with (
        open_stock(with_siblings(target, config), progress, for_install=True) as stock,
        thread_pool(1) as pool,
    ):
        fitting = {key: stock.wheels_for(target, python) for key, python in pythons.items()}
        audit = pool.submit(audit_in_background, stock) if options.audit else None
        tested = try_wheels(Repeat(target, options), fitting, pythons, stock, lambda: None)
        audited = audit.result() if audit else []
    results, is_partial = [*stock.results, *audited, *tested], bool(options.tags or options.filter)
    return never_untested(conclude(stock.artifacts, results, config, partial=is_partial))


def try_wheels(
    repeat: Repeat,
    fitting: Mapping[str | None, list[Wheel]],
    pythons: Mapping[str | None, Interpreter],
    stock: Stock,
    previous: Previous,
) -> list[Result]:
    """Both mappings are by the words in which each Python was asked for."""
    results: list[Result] = []
    for request, python in pythons.items():
        results += try_on(
            fitting[request], python, replace(repeat, python=request), stock, previous
        )
    used = {wheel.path for wheels in fitting.values() for wheel in wheels}
    unused = [wheel for wheel in stock.wheels if wheel.path not in used and stock.wheels[1:]]
    return results + [skipped(wheel, next(iter(pythons.values()))) for wheel in unused]


def try_on(
    wheels: list[Wheel],
    interpreter: Interpreter,
    repeat: Repeat,
    stock: Stock,
    previous: Previous,
    share: slice | None = None,
) -> Iterator[Result]:
    """`share` takes some of the plan's jobs, and leaves the rest to other machines."""
    if not wheels and stock.wheels:
        yield _nothing_fits(stock.wheels, interpreter)
    for wheel in wheels:
        plan = make_plan(wheel, repeat.config, repeat.target.home)
        plan = replace(plan, jobs=plan.jobs[share or slice(None)])
        earlier = partial(_counterpart, wheel, interpreter, previous)
        for result in run_trial(wheel, interpreter, plan, repeat, stock.tools, earlier):
            command = result.command or (repeat.command() if result.status is Status.FAIL else "")
            if not (share and result.id == "smoke.ran"):  # the merged report judges that
                yield replace(
                    result, artifact=wheel.path.name, python=interpreter.label, command=command
                )


def _counterpart(wheel: Wheel, interpreter: Interpreter, previous: Previous) -> Wheel | None:
    old = side.wheels if (side := previous()) else ()
    alike = [each for each in old if each.name == wheel.name] or (old if len(old) == 1 else ())
    return next((each for each in alike if not interpreter.misfit(each)), None)


def never_untested(report: Report) -> Report:
    """Waiving a failed build or install must not pass a wheel on which nothing ran."""
    was_installed = any(r.id == "install.wheel" and r.status is Status.PASS for r in report.results)
    if was_installed or report.status is Status.FAIL:
        return report
    nothing = Result("smoke.ran", "tests", Status.FAIL, "No test ran: nothing was installed.")
    return replace(report, results=(*report.results, nothing))


def plan_smoke(target: Target, config: Config, progress: Progress = silent) -> Plan | Report:
    """The tests that `smoke` would run, or a failed report if there is no wheel to test."""
    options = checked(target, config).smoke
    interpreter = next(iter(interpreters(config).values()))
    with open_stock(config, progress, for_install=False) as stock:
        if wheels := stock.wheels_for(target, interpreter) or stock.wheels:
            return make_plan(wheels[0], options, target.home)
    return conclude(stock.artifacts, stock.results, config, partial=True)


def checked(target: Target, config: Config) -> Config:
    """Refuse mistakes before any slow work, and take over the extras of a requirement."""
    options = config.smoke
    check_install_options(options)
    find_suites(options, target.home)
    Selection(options.tags, options.filter)
    for name, value in options.env.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\0" in value:
            raise UsageError(f"{name!r} cannot be set as an environment variable.")
    extras = tuple(dict.fromkeys(options.extras + target.extras))
    return structs.replace(config, smoke=structs.replace(options, extras=extras))


def with_siblings(target: Target, config: Config) -> Config:
    """Wheels that are released together may require each other."""
    if target.kind != "wheels":
        return config
    links = (*config.smoke.find_links, target.text)
    return structs.replace(config, smoke=structs.replace(config.smoke, find_links=links))


def interpreters(config: Config) -> dict[str | None, Interpreter]:
    requests: tuple[str | None, ...] = config.smoke.python or (None,)
    return {request: find_interpreter(request) for request in requests}


def _nothing_fits(wheels: list[Wheel], interpreter: Interpreter) -> Result:
    return Result(
        "install.compatible",
        wheels[0].name,
        Status.FAIL,
        f"No wheel fits Python {interpreter.label} on this machine.",
        "Choose another interpreter with --python, or test on the wheel's own platform.",
        "\n".join(f"{wheel.path.name}: {interpreter.misfit(wheel)}" for wheel in wheels),
        python=interpreter.label,
    )


def skipped(wheel: Wheel, interpreter: Interpreter) -> Result:
    reason = interpreter.misfit(wheel) or ""
    return Result("install.compatible", wheel.name, Status.SKIP, reason, artifact=wheel.path.name)
