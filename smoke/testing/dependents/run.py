"""The stage `downstream`: each dependent with the new wheel, and with the previous release."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace

from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.config import DownstreamConfig
from tftool.outcome import Outcome
from tftool.policy import NEW, WARN
from tftool.progress import step
from tftool.results import Attachment, Result, Status
from tftool.smoke.sandboxing.origins import packages_of
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.smoke.testing.dependents.fetch import Dependent, UnavailableError, fetch, short_name
from tftool.smoke.testing.dependents.loading import PYTEST_GROUP, load_dependent, report_loading
from tftool.smoke.testing.dependents.names import NAME, check_names
from tftool.smoke.testing.dependents.tests import run_tests_of
from tftool.smoke.testing.environment import SUITE_INSTALL_SECONDS
from tftool.smoke.testing.task import PytestTask
from tftool.tasks import in_parallel
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError, plain_names
from tftool.wheels.envs.pool import shared_venv
from tftool.wheels.envs.spec import VenvSpec, WithExtras
from tftool.wheels.envs.venv import Venv
from tftool.wheels.source.roles import roles_of_wheel

_PINNED = "the dependent's pin excludes the wheel, so that its users will not get this release"
_INSTALL = define(
    "downstream.install",
    """A dependent can be installed with the new wheel, and its requirements admit that wheel.

    You named the dependent, so it fails if it cannot be fetched, built or installed. One whose pin
    excludes the wheel is tested all the same.

    Fix: Correct its name, or the requirement that rules it out. Or name another release of it.
    """,
    {_PINNED: WARN},
)


@dataclass(frozen=True, kw_only=True)
class _Row:
    """What is known of one dependent."""

    title: str
    results: Sequence[Result]
    before: str = ""
    after: str = "not installed"
    dependent: Dependent | None = None


def check_dependents(task: PytestTask) -> Outcome:
    """Load the dependents side by side, and then run their tests, one suite at a time."""
    config = task.run.config
    packages = packages_of(task.wheel, roles_of_wheel(task.wheel, config.modules))
    rows = in_parallel(lambda each: _load_one(each, packages, task), config.downstream)
    rows = [_with_tests(row, packages, task) for row in rows]

    old = task.previous_wheel()
    headings = (
        "Dependent",
        f"With {old.version}" if old else "Before",
        f"With {task.wheel.version}",
    )
    cells = [(row.title, row.before or "not tried", row.after, _verdict(row)) for row in rows]
    table = Attachment("table", "Dependents", rows=((*headings, "Verdict"), *cells))
    return Outcome(tuple(result for row in rows for result in row.results), attachments=(table,))


def _verdict(row: _Row) -> str:
    if any(result.status is Status.FAIL for result in row.results):
        return "broken" if row.before or row.dependent else "not tested"
    if any(r.id != _INSTALL.id and r.status is Status.WARN for r in row.results):
        return "unknown"
    has_evidence = any(r.status is Status.PASS and r.id != _INSTALL.id for r in row.results)
    return "works" if has_evidence else "not tested"


def _with_tests(row: _Row, packages: Sequence[str], task: PytestTask) -> _Row:
    if not row.dependent:
        return row
    tests = run_tests_of(row.dependent, packages, task)
    return replace(
        row,
        results=[*row.results, *tests.results],
        before="; ".join(filter(None, [row.before, tests.before])),
        after=f"{row.after}; {tests.after}",
    )


def _load_one(config: DownstreamConfig, packages: Sequence[str], task: PytestTask) -> _Row:
    try:
        dependent = fetch(config, task.interpreter, task.run)
    except UnavailableError as error:
        name, message = short_name(config.requirement), f"It cannot be fetched: {error}"
        return _Row(title=name, results=[_INSTALL.found(name, message, detail=error.detail)])
    title = f"{dependent.name} {dependent.wheel.version}"
    try:
        with step(task.run.progress, f"Load {title}"):
            return _load_with_both(dependent, packages, task)
    except NotInstallableError as error:
        message, before = f"It cannot be installed with the wheel: {error}", ""
        with suppress(NotInstallableError):
            if old := task.previous_wheel():
                with _installed(dependent, old, task):
                    message, before = f"{message} It installs with {old.version}.", "installs"
        result = _INSTALL.found(dependent.name, message, {NEW: before}, detail=error.detail)
        return _Row(title=title, results=[result], before=before)


def _load_with_both(dependent: Dependent, packages: Sequence[str], task: PytestTask) -> _Row:
    name, first = dependent.name, next(iter(packages), None)
    with ExitStack() as cleanup:
        now = cleanup.enter_context(_installed(dependent, task.wheel, task))
        loaded, before = load_dependent(dependent, now, first), None
        if old := task.previous_wheel():
            with suppress(NotInstallableError):
                before = cleanup.enter_context(_installed(dependent, old, task, like=now.venv))
        loaded_before = load_dependent(dependent, before, first) if before else None
        if regressed := loaded.regressions_from(loaded_before):
            # A busy machine can make a module time out once.
            repeated = load_dependent(dependent, now.with_new_home(), first)
            again = repeated.regressions_from(loaded_before)
            regressed = {part: each for part, each in regressed.items() if part in again}
        results = [
            _check_pin(dependent, task),
            *report_loading(name, loaded, loaded_before, regressed, packages),
        ]
        if old and before:
            were = packages_of(old, roles_of_wheel(old, task.run.config.modules))
            results += check_names(dependent, were, now=now, before=before)
        else:
            results.append(NAME.skipped(name, "There is no previous release to compare with."))
    command = task.command_for(dependent=dependent.config.requirement)
    return _Row(
        title=f"{name} {dependent.wheel.version}",
        results=[
            replace(r, detail=now.scrub(r.detail), command=command if r.hint else "")
            for r in results
        ],
        before=loaded_before.summary if loaded_before else "",
        after=loaded.summary,
        dependent=dependent,
    )


def _installed(
    dependent: Dependent, wheel: Wheel, task: PytestTask, *, like: Venv | None = None
) -> AbstractContextManager[Sandbox]:
    """Install a dependent with one release of the wheel, at the versions of `like` if possible."""
    run = dependent.run
    wheels = [
        WithExtras(wheel, run.config.smoke.extras),
        WithExtras(dependent.wheel, dependent.release.target.extras),
    ]
    is_plug_in = any(each.group == PYTEST_GROUP for each in dependent.wheel.entry_points)
    hosts = ["pytest"] if is_plug_in else []
    spec = VenvSpec(wheels, task.interpreter, hosts, is_forced=True)
    return open_sandbox(
        shared_venv(spec, run, like=like, timeout=SUITE_INSTALL_SECONDS), wheel, run
    )


def _check_pin(dependent: Dependent, task: PytestTask) -> Result:
    wheel = task.wheel
    for each in dependent.wheel.requirements:
        is_ours = canonicalize_name(each.name) in (wheel.name, *plain_names(wheel))
        applies = is_ours and task.interpreter.needs(each, dependent.wheel.extras)
        if applies and not each.specifier.contains(wheel.version, prereleases=True):
            pin = f"{each.name}{each.specifier}"
            message = f"It requires {pin}, which excludes {wheel.version}. It was tested anyway."
            return _INSTALL.found(dependent.name, message, {_PINNED: True})
    return _INSTALL.passed(dependent.name, f"Version {dependent.wheel.version} was installed.")
