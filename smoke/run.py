"""`tftool smoke` as a library: from a target to a report."""

import re
from collections.abc import Iterator
from dataclasses import replace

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
from tftool.wheels.audit.background import audit_in_background
from tftool.wheels.install import check_install_options
from tftool.wheels.interpreters import Interpreter, find_interpreter
from tftool.wheels.stock import Stock, open_stock
from tftool.wheels.targets import Target
from tftool.wheels.wheel import Wheel


def smoke(target: Target, config: Config, progress: Progress = silent) -> Report:
    """Build or fetch the target's wheels, audit them, and test those that fit each Python."""
    options = _checked(target, config).smoke
    interpreters = _interpreters(config)
    tested: list[Result] = []
    with (
        open_stock(_with_siblings(target, config), progress, for_install=True) as stock,
        thread_pool(1) as pool,
    ):
        fitting = {key: stock.wheels_for(target, python) for key, python in interpreters.items()}
        audit = pool.submit(audit_in_background, stock) if options.audit else None
        for request, interpreter in interpreters.items():
            tested += _test(fitting[request], interpreter, Repeat(target, request, options), stock)
        audited = audit.result() if audit else []
    if len(stock.wheels) > 1:
        used = {wheel.path for wheels in fitting.values() for wheel in wheels}
        first = next(iter(interpreters.values()))
        tested += [_skipped(wheel, first) for wheel in stock.wheels if wheel.path not in used]
    results, partial = [*stock.results, *audited, *tested], bool(options.tags or options.filter)
    return _never_untested(conclude(stock.artifacts, results, config, partial=partial))


def _test(
    wheels: list[Wheel], interpreter: Interpreter, repeat: Repeat, stock: Stock
) -> Iterator[Result]:
    if not wheels and stock.wheels:
        yield _nothing_fits(stock.wheels, interpreter)
    for wheel in wheels:
        plan = make_plan(wheel, repeat.config, repeat.target.home)
        for result in run_trial(wheel, interpreter, plan, repeat, stock.tools):
            command = result.command or (repeat.command() if result.status is Status.FAIL else "")
            yield replace(
                result, artifact=wheel.path.name, python=interpreter.label, command=command
            )


def _never_untested(report: Report) -> Report:
    """Waiving a failed build or install must not pass a wheel on which nothing ran."""
    was_installed = any(r.id == "install.wheel" and r.status is Status.PASS for r in report.results)
    if was_installed or report.status is Status.FAIL:
        return report
    nothing = Result("smoke.ran", "tests", Status.FAIL, "No test ran: nothing was installed.")
    return replace(report, results=(*report.results, nothing))


def plan_smoke(target: Target, config: Config, progress: Progress = silent) -> Plan | Report:
    """The tests that `smoke` would run, or a failed report if there is no wheel to test."""
    options = _checked(target, config).smoke
    interpreter = next(iter(_interpreters(config).values()))
    with open_stock(config, progress, for_install=False) as stock:
        if wheels := stock.wheels_for(target, interpreter) or stock.wheels:
            return make_plan(wheels[0], options, target.home)
    return conclude(stock.artifacts, stock.results, config, partial=True)


def _checked(target: Target, config: Config) -> Config:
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


def _with_siblings(target: Target, config: Config) -> Config:
    """Wheels that are released together may require each other."""
    if target.kind != "wheels":
        return config
    links = (*config.smoke.find_links, target.text)
    return structs.replace(config, smoke=structs.replace(config.smoke, find_links=links))


def _interpreters(config: Config) -> dict[str | None, Interpreter]:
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


def _skipped(wheel: Wheel, interpreter: Interpreter) -> Result:
    reason = interpreter.misfit(wheel) or ""
    return Result("install.compatible", wheel.name, Status.SKIP, reason, artifact=wheel.path.name)
