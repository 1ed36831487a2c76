"""Installing each extra, and importing the modules that lacked its packages."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.known_packages import likely_modules
from tftool.policy import OLD, WARN
from tftool.results import Result
from tftool.smoke.claims.loading import subject_of
from tftool.smoke.claims.problems import Problem, Problems, Tested, describe, details, parts_of
from tftool.smoke.claims.trials import Trial, Trials, install_trial
from tftool.smoke.probes.blame import extras_for_users
from tftool.smoke.probes.causes import missing_module
from tftool.smoke.probes.compare import SAME_BEFORE, all_are_old
from tftool.smoke.repeat import claims_command
from tftool.smoke.task import SmokeTask
from tftool.tasks import Value, in_parallel
from tftool.text import some
from tftool.units import format_size, parse_size
from tftool.wheels.archive.modules import parents
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.resolve import Resolved, resolve
from tftool.wheels.envs.spec import WithExtras
from tftool.wheels.envs.venv import Venv

_MAY_NEED_SET_UP = "the module raises another error, which may call for set-up"
_EXTRA = define(
    "claims.extra",
    """With each extra for users, the modules that lacked its packages can be imported.

    Without the extra, such a module can only get a warning. This check settles that warning. It
    fails if the module then lacks a name, or a package that no extra supplies. It also fails if the
    extra breaks the main package.

    An extra is a skip if it cannot be installed here, or is past the limits under
    [tool.tftool.claims].

    Fix: Add what is missing to the extra, or bound the version that breaks it.
    """,
    {OLD: WARN, _MAY_NEED_SET_UP: WARN},
)
_RAISE = "Raise `{}` under [tool.tftool.claims]."
_LACKS_A_NAME = ("ImportError: cannot import name", "AttributeError: module ")

SmokeFindings = Callable[[], Sequence[Result]]
"""Waits for the smoke stage, and returns what it could not load."""


@dataclass(frozen=True)
class ExtrasOutcome:
    """What installing the extras showed."""

    results: list[Result] = field(default_factory=list)
    venvs: list[Venv] = field(default_factory=list)
    cured: dict[str, str] = field(default_factory=dict)
    """For each subject of a smoke test's warning that is now settled, the extra that it needs."""


@dataclass(frozen=True, order=True)
class _Planned:
    """An extra that can be resolved. Those that install quickest sort first."""

    needs_build: bool
    size: int
    extra: str


@dataclass(frozen=True)
class _Installed:
    """One extra in a venv, and how the parts fare there that fail without it."""

    trial: Trial
    tested: Tested

    @property
    def extra(self) -> str:
        return self.trial.task.run.config.smoke.extras[-1]


def check_extras(task: SmokeTask, trials: Trials, smoke: SmokeFindings | None) -> ExtrasOutcome:
    """Install each extra for users that adds something on this Python."""
    chosen = set(map(canonicalize_name, task.run.config.smoke.extras))
    extras = [e for e in extras_for_users(task.wheel) if e not in chosen and _added_by(e, task)]
    budget = task.run.config.claims.budget
    deadline = time.monotonic() + budget

    def for_each(names: list[str], work: Callable[[str], Value]) -> list[Value | Result]:
        def in_time(extra: str) -> Value | Result:
            if time.monotonic() > deadline:
                return _EXTRA.skipped(
                    extra,
                    f"The budget of {budget:g} s for extras had ended.",
                    hint=_RAISE.format("budget"),
                )
            return work(extra)

        return in_parallel(in_time, names)

    plans = for_each(extras, lambda each: _plan(each, task))
    quickest_first = sorted(each for each in plans if isinstance(each, _Planned))
    tried = for_each([each.extra for each in quickest_first], lambda e: _install(e, task))
    skips = [each for each in (*plans, *tried) if isinstance(each, Result)]
    if not (venvs := [each for each in tried if isinstance(each, Trial)]):
        return ExtrasOutcome(skips)

    def load_in_each(parts: Collection[str]) -> list[_Installed]:
        return in_parallel(lambda each: _Installed(each, each.load(parts)), venvs)

    installed, plain = load_in_each(()), Tested()
    # Loading everything without the extras takes long, and the smoke stage may show it needless.
    if smoke is None or any(e.tested.failures or _may_cure(e.trial, smoke()) for e in installed):
        plain = trials.run_if_possible(task) or Tested()
        installed = load_in_each(plain.failures) if plain.failures else installed
    results = [_judge(each, installed, plain, task) for each in installed]
    cured = dict(_cured(installed, plain.failures))
    return ExtrasOutcome([*results, *skips], [each.venv for each in venvs], cured)


def _may_cure(trial: Trial, findings: Sequence[Result]) -> bool:
    missing = {missing_module(each.detail) for each in findings} - {""}
    return any("ImportError" in each.message for each in findings) or any(
        _supplies(trial, trial.versions, module) for module in missing
    )


def _added_by(extra: str, task: SmokeTask) -> list[str]:
    needs = task.interpreter.needs
    added = (each for each in task.wheel.requirements if needs(each, [extra]) and not needs(each))
    return [canonicalize_name(each.name) for each in added]


def _with_extra(task: SmokeTask, extra: str) -> SmokeTask:
    extras = (*task.run.config.smoke.extras, extra)
    return replace(task, run=task.run.with_smoke_settings(extras=extras))


def _plan(extra: str, task: SmokeTask) -> _Planned | Result:
    """Learn what an extra adds, or return the skip that says why it will not be installed."""
    config = task.run.config

    def solution(*more: str) -> dict[str, Resolved]:
        wanted = WithExtras(task.wheel, (*config.smoke.extras, *more))
        return resolve(wanted, task.interpreter, task.run, timeout=config.claims.budget)

    limit = parse_size(str(config.claims.max_extra_size))
    try:
        packages = solution(extra)
        if (size := sum(each.size for each in packages.values())) > limit:
            plain = solution()  # what the wheel needs anyway does not count
            size = sum(each.size for name, each in packages.items() if name not in plain)
    except NotInstallableError as error:
        return _not_installable(extra, error)
    if size > limit:
        reason = f"It adds {format_size(size)}, and the limit is {format_size(limit)}."
        return _EXTRA.skipped(extra, reason, hint=_RAISE.format("max-extra-size"))
    return _Planned(any(each.is_source for each in packages.values()), size, extra)


def _install(extra: str, task: SmokeTask) -> Trial | Result:
    try:
        return install_trial(_with_extra(task, extra), timeout=task.run.config.claims.budget)
    except NotInstallableError as error:
        return _not_installable(extra, error)


def _not_installable(extra: str, error: NotInstallableError) -> Result:
    return _EXTRA.skipped(extra, f"It cannot be installed here: {error}", detail=error.detail)


def _supplies(trial: Trial, projects: Collection[str], module: str) -> bool:
    """Return whether one of these installed projects has the module."""
    installed = filter(None, map(trial.venv.distributions.get, projects))
    return any(module in (*parents(name), name) for each in installed for name in each.modules)


def _judge(own: _Installed, all_: list[_Installed], plain: Tested, task: SmokeTask) -> Result:
    added = _added_by(own.extra, task)
    missing = {each.missing for each in plain.failures.values() if each.missing}
    supplied = {module for module in missing if _supplies(own.trial, added, module)}
    waiting = tuple(f"{part}." for part, each in plain.failures.items() if each.missing in supplied)
    # An error that other modules have without any extra, such as for settings, is not this one's.
    usual = {each.cause.text for each in plain.failures.values() if not _is_serious(each)}

    def is_still_broken(part: str, problem: Problem) -> bool:
        has_waited = f"{part}.".startswith(waiting) and problem.cause.text not in usual
        return has_waited and not _needs_another_extra(part, problem, all_, task)

    problems = {
        part: each
        for part, each in own.tested.failures.items()
        if part in plain.passed or is_still_broken(part, each)
    }
    if not problems:
        if still := plain.certain_problems.keys() & own.tested.failures.keys():
            return _EXTRA.skipped(
                own.extra, describe({min(still): own.tested.failures[min(still)]})
            )
        cured = sorted(own.tested.passed & plain.failures.keys())
        return _EXTRA.passed(own.extra, f"With it, {some(cured)} can load." if cured else "")
    serious = {part: each for part, each in problems.items() if _is_serious(each)}
    is_old = bool(serious) and _failed_before(serious, own.trial.task)
    shown = serious or problems
    return _EXTRA.found(
        own.extra,
        f"With this extra, {describe(shown)} {SAME_BEFORE if is_old else ''}".rstrip(),
        {OLD: is_old, _MAY_NEED_SET_UP: not serious},
        detail=details(shown),
        parts=parts_of(shown),
        command=claims_command(task.target, task.run.config),
    )


def _needs_another_extra(
    part: str, problem: Problem, installed: list[_Installed], task: SmokeTask
) -> bool:
    if any(part in each.tested.passed for each in installed):
        return True
    module = problem.missing
    if not module or problem.is_in_dependency:
        return False
    declared = (canonicalize_name(each.name) for each in task.wheel.requirements)
    names = {name.lower() for name in (*parents(module), module)}
    return any(names.intersection(likely_modules(project)) for project in declared) or any(
        _supplies(each.trial, each.trial.versions, module) for each in installed
    )


def _is_serious(problem: Problem) -> bool:
    lacks_something = bool(problem.missing) or problem.message.startswith(_LACKS_A_NAME)
    return (problem.is_certain or lacks_something) and not problem.is_excused


def _failed_before(problems: Problems, task: SmokeTask) -> bool:
    with suppress(NotInstallableError):
        if old := task.previous():
            return all_are_old(problems, install_trial(old).load(problems))
    return False


def _cured(installed: list[_Installed], problems: Problems) -> Iterator[tuple[str, str]]:
    """Yield each part that an extra cures, and each module that only such parts were missing."""
    cures = {part: each.extra for each in reversed(installed) for part in each.tested.passed}
    uncured = {each.missing for part, each in problems.items() if part not in cures}
    for part in sorted(cures.keys() & problems.keys()):
        yield subject_of(part), cures[part]
        if problems[part].missing and problems[part].missing not in uncured:
            yield problems[part].missing, cures[part]
