"""`tftool smoke` as a library: from a target to a report."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from tftool.cache import Cache
from tftool.config import Config
from tftool.errors import UsageError
from tftool.progress import Progress, silent
from tftool.results import Artifact, CheckFailedError, Report, Result, Status
from tftool.smoke.plan import Plan, find_suites, make_plan
from tftool.smoke.repeat import Repeat
from tftool.smoke.selection import Selection
from tftool.smoke.trial import run_trial
from tftool.waivers import conclude
from tftool.wheels.index import find_index
from tftool.wheels.install import check_install_options
from tftool.wheels.interpreters import Interpreter, find_interpreter
from tftool.wheels.snapshots import snapshot
from tftool.wheels.targets import Target, obtain
from tftool.wheels.tools import Tools
from tftool.wheels.wheel import Wheel, open_wheel


@dataclass
class _Stock:
    """The wheels that a target has yielded so far, and what was found in getting them."""

    target: Target
    config: Config
    tools: Tools
    scratch: Path
    wheels: list[Wheel] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    _is_final: bool = False

    def wheels_for(self, interpreter: Interpreter) -> list[Wheel]:
        """Those that fit. A build or download is repeated only if there is none yet."""
        is_new_lookup = self.target.kind == "requirement"
        if is_new_lookup or not (self._is_final or _fitting(self.wheels, interpreter)):
            return _fitting(self._obtain(interpreter), interpreter)
        return _fitting(self.wheels, interpreter)

    def _obtain(self, interpreter: Interpreter) -> list[Wheel]:
        self._is_final = self.target.kind in ("wheel", "wheels") or (
            self.target.kind == "project" and bool(self.config.build.command)
        )
        try:
            built = obtain(self.target, interpreter, self.config.build, self.tools, self.scratch)
        except CheckFailedError as failure:
            self.results.append(replace(failure.result, python=interpreter.label))
            return []
        self.results += built.results
        paths = [self._add(path) for path in built.wheels]
        return [wheel for wheel in self.wheels if wheel.path in paths]

    def _add(self, original: Path) -> Path:
        path, artifact = snapshot(original, self.tools.cache)
        if artifact not in self.artifacts:
            self.artifacts.append(artifact)
            try:
                self.wheels.append(open_wheel(path))
            except CheckFailedError as failure:
                self.results.append(replace(failure.result, artifact=path.name))
        return path


def smoke(target: Target, config: Config, progress: Progress = silent) -> Report:
    """Build or fetch the target's wheels, and test those that fit each configured Python."""
    options = _checked(target, config).smoke
    interpreters = _interpreters(config)
    results: list[Result] = []
    tested: list[Wheel] = []
    with _open_stock(target, config, progress) as stock:
        for request, interpreter in interpreters.items():
            repeat = Repeat(target, request, options)
            wheels = stock.wheels_for(interpreter)
            if not wheels and stock.wheels:
                results.append(_nothing_fits(stock.wheels, interpreter))
            for wheel in wheels:
                plan = make_plan(wheel, options, target.home)
                results += [
                    _located(result, wheel, interpreter, repeat)
                    for result in run_trial(wheel, interpreter, plan, repeat, stock.tools)
                ]
            tested += wheels
    if len(stock.wheels) > 1:
        first = next(iter(interpreters.values()))
        results += [_skipped(wheel, first) for wheel in stock.wheels if wheel not in tested]
    partial = bool(options.tags or options.filter)
    return conclude(stock.artifacts, [*stock.results, *results], config, partial=partial)


def plan_smoke(target: Target, config: Config, progress: Progress = silent) -> Plan | Report:
    """The tests that `smoke` would run, or a failed report if there is no wheel to test."""
    options = _checked(target, config).smoke
    interpreter = next(iter(_interpreters(config).values()))
    with _open_stock(target, config, progress) as stock:
        if wheels := stock.wheels_for(interpreter) or stock.wheels:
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


def _interpreters(config: Config) -> dict[str | None, Interpreter]:
    requests: tuple[str | None, ...] = config.smoke.python or (None,)
    return {request: find_interpreter(request) for request in requests}


@contextmanager
def _open_stock(target: Target, config: Config, progress: Progress) -> Iterator[_Stock]:
    tools = Tools(Cache(), find_index(config.smoke), progress)
    with tools.cache.in_use(progress), tools.cache.scratch() as scratch:
        yield _Stock(target, config, tools, scratch)


def _fitting(wheels: list[Wheel], interpreter: Interpreter) -> list[Wheel]:
    return [wheel for wheel in wheels if not interpreter.misfit(wheel)]


def _located(result: Result, wheel: Wheel, interpreter: Interpreter, repeat: Repeat) -> Result:
    command = result.command or (repeat.command() if result.status is Status.FAIL else "")
    return replace(result, artifact=wheel.path.name, python=interpreter.label, command=command)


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
