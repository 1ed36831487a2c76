"""The gate's check of the lower bounds: which of them are false, and whether that blocks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from packaging.utils import canonicalize_version

from tftool.checks import define
from tftool.errors import MachineError
from tftool.policy import FAIL, NEW, OLD, WARN
from tftool.results import Result
from tftool.smoke.claims.bisection import Bound
from tftool.smoke.claims.lower import LowerBounds, LowerSearch, is_wheels_fault
from tftool.smoke.claims.problems import Problems, describe, details, parts_of
from tftool.smoke.claims.trials import INSTALL_SECONDS, Trials
from tftool.smoke.claims.versions import (
    direct_requirements,
    has_lower_bound,
    install_lowest,
    lowest_versions,
)
from tftool.smoke.probes.compare import SAME_BEFORE, all_are_old
from tftool.smoke.repeat import bounds_command
from tftool.smoke.task import SmokeTask
from tftool.text import some
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.resolve import resolve
from tftool.wheels.envs.spec import WithExtras
from tftool.wheels.envs.venv import as_pins

_NO_BOUND = "a bound is missing, and the previous release did not work with its own lowest versions"
_UNTRACED = (
    "the failure was not traced to one dependency, and may be as old as the previous release"
)
DEPENDENCYS_FAULT = "`tftool bounds` finds an old version that does not import by itself"
UNTESTED = "the gate cannot get lowest versions that install and import by themselves"
BOUND = define(
    "claims.bound",
    """The wheel works with the lowest versions of its dependencies that it admits.

    An installer keeps a version that a user already has, if the wheel admits it. So the gate
    installs the lowest direct dependencies on the oldest Python, and repeats the import and script
    checks. If something fails, it finds the line to write. The subject is the dependency.

    A version that cannot be installed here, or that does not import by itself, is passed over.
    `tftool bounds` reports the same check, and looks for upper bounds too.

    Fix: Write the requirement that the result gives, or that `tftool bounds` finds.
    """,
    {
        NEW: FAIL,
        OLD: WARN,
        _NO_BOUND: WARN,
        _UNTRACED: WARN,
        DEPENDENCYS_FAULT: WARN,
        UNTESTED: WARN,
    },
)
_WORKED_BEFORE = "The previous release works with its own lowest versions."


def check_lowest(task: SmokeTask, trials: Trials, *, has_smoke: bool) -> list[Result]:
    """Test the lowest direct dependencies. `has_smoke` says that the newest are tested already."""
    name, names = task.wheel.name, list(direct_requirements(task))
    if not names:
        return [BOUND.skipped(name, "Without extras, it requires no other package.", no_gap=True)]
    try:
        _require_the_index(task, names)
        if has_smoke and _lowest_are_newest(task, names):
            reason = "No older version of a dependency can be installed here."
            return [BOUND.skipped(name, reason, no_gap=True)]
        found = LowerSearch(task, trials, budget=task.run.config.claims.budget).run(names)
    except NotInstallableError as error:
        reason = f"Its lowest dependencies cannot be installed here: {error}"
        return [BOUND.found(name, reason, {UNTESTED: True}, detail=error.detail)]
    results = list(_judge(found, task, trials))
    if all(not is_wheels_fault(each.problems) for each in found.bounds) and not found.unexplained:
        results.append(_summary(found, task))
    return results


def advice(line: str, bound: Bound, task: SmokeTask) -> str:
    """Give the requirement to write, and the two versions that prove one of its bounds."""
    return f"Write `{line}`: {bound.proof} on Python {task.interpreter.label}."


def _require_the_index(task: SmokeTask, names: Sequence[str]) -> None:
    """Offline, uv takes the lowest version in its cache for the lowest that there is."""
    if task.run.index.offline and not task.run.index.is_local:
        direct, lowest = direct_requirements(task), lowest_versions(task, names)
        for name in names:
            stated = {each.version for r in direct[name] for each in r.specifier}
            if canonicalize_version(lowest[name]) not in map(canonicalize_version, stated):
                raise MachineError(f"Offline, the lowest version of {name} cannot be found.")


def _lowest_are_newest(task: SmokeTask, names: Sequence[str]) -> bool:
    with suppress(NotInstallableError):
        wanted = WithExtras(task.wheel, task.run.config.smoke.extras)
        lowest = lowest_versions(task, names)
        newest = resolve(wanted, task.interpreter, task.run, timeout=INSTALL_SECONDS)
        return all(newest[name].version == lowest[name] for name in names)
    return False


def _summary(found: LowerBounds, task: SmokeTask) -> Result:
    name, pins = task.wheel.name, as_pins(found.working)
    if broken := found.tested.certain_problems:
        return BOUND.skipped(name, f"{describe(broken)} That is so with the newest ones too.")
    message = f"It works with {some(pins)} on Python {task.interpreter.label}."
    return BOUND.passed(name, message, detail="\n".join(pins))


def _judge(found: LowerBounds, task: SmokeTask, trials: Trials) -> Iterator[Result]:
    direct = direct_requirements(task)
    passed_over = [each.line for each in found.bounds if not is_wheels_fault(each.problems)]
    command = bounds_command(task.target, task.run.config, python=task.interpreter.request)
    # A dependency that was raised twice is reported with its last bound.
    faults = {each.name: each for each in found.bounds if is_wheels_fault(each.problems)}
    for name, bound in ({each.name: each for each in found.bounds} | faults).items():
        if name not in faults:
            reason = f"Versions before {bound.works} were passed over: they fail by themselves."
            yield BOUND.skipped(name, reason, detail=details(bound.problems))
            continue
        if has_lower_bound(direct[name]):
            is_old = all_are_old(
                bound.problems, trials.run_if_possible(task.previous(), bound.pins)
            )
            claim, facts = f"`{direct[name][0]}` is false.", {OLD: is_old}
            remark = SAME_BEFORE if is_old else ""
        else:
            is_new = _worked_before(task, trials, passed_over)
            claim, facts = "It has no lower bound.", {NEW: is_new, _NO_BOUND: True}
            remark = _WORKED_BEFORE if is_new else ""
        if bound.is_exact and found.working:
            hint = advice(bound.rewrite(direct[name]), bound, task)
        else:
            hint = f"`{command}` finds the line to write."
        yield BOUND.found(
            name,
            f"{claim} With {some(bound.pins)}, {describe(bound.problems)} {remark}".rstrip(),
            facts,
            hint=hint,
            detail=details(bound.problems),
            parts=parts_of(bound.problems),
            command=f"{command} --dependency {name}",
        )
    if found.unexplained:
        yield _unexplained(found.unexplained, task, trials, passed_over, command)


def _unexplained(
    problems: Problems, task: SmokeTask, trials: Trials, passed_over: Sequence[str], command: str
) -> Result:
    message, detail = f"With its lowest dependencies, {describe(problems)}", details(problems)
    if not is_wheels_fault(problems):
        message += " That is a dependency's own failure, so the bounds were not tested."
        return BOUND.found(task.wheel.name, message, {UNTESTED: True}, detail=detail)
    is_new = _worked_before(task, trials, passed_over)
    is_declared = all(map(has_lower_bound, direct_requirements(task).values()))
    return BOUND.found(
        task.wheel.name,
        f"{message} {_WORKED_BEFORE}" if is_new else message,
        {NEW: is_new, _UNTRACED: not is_declared or task.previous_wheel()},
        hint=f"`{command}` looks for the cause with no limit on time.",
        detail=detail,
        parts=parts_of(problems),
        command=command,
    )


def _worked_before(task: SmokeTask, trials: Trials, passed_over: Sequence[str]) -> bool:
    with suppress(NotInstallableError):
        if old := task.previous():
            trial = install_lowest(old, list(direct_requirements(old)), passed_over)
            problems = LowerSearch(old, trials).problems_in(trial)
            return bool(trials.test(trial).passed) and not problems
    return False
