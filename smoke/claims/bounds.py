"""The work of `tftool bounds`: the requirement lines that are true, found by bisection."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import structs
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.config import Config
from tftool.errors import UsageError
from tftool.outcome import Outcome
from tftool.progress import Progress, silent
from tftool.results import Attachment, Report, Result
from tftool.smoke.claims import chosen_tests
from tftool.smoke.claims.bisection import Bound
from tftool.smoke.claims.lower import LowerSearch, is_wheels_fault
from tftool.smoke.claims.lowest import BOUND, DEPENDENCYS_FAULT, advice
from tftool.smoke.claims.problems import Problems, Tested, describe, details
from tftool.smoke.claims.pythons import admitted_pythons
from tftool.smoke.claims.trials import Trial, Trials, install_trial
from tftool.smoke.claims.upper import find_upper_bounds
from tftool.smoke.claims.versions import direct_requirements
from tftool.smoke.run import nothing_fits, prepare_settings
from tftool.smoke.task import SmokeTask
from tftool.text import some, suggest
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.interpreters import find_interpreters
from tftool.wheels.envs.pythons import Pythons
from tftool.wheels.envs.spec import refuse_unknown_extras
from tftool.wheels.envs.venv import as_pins
from tftool.wheels.fitting import obtain_for_pythons
from tftool.wheels.targets import Target

TESTS: dict[str, Callable[[Trial], Tested]] = {
    "imports": Trial.load,
    "bats": chosen_tests.run_bats,
    "pytest": chosen_tests.run_pytest,
}
"""What can be run to tell whether a set of versions works."""
_ONLY_IN_TESTS = (
    " The error is raised outside the wheel's code, so the line may belong with the tests' "
    "requirements, and not with the wheel's."
)


def find_bounds(
    target: Target,
    config: Config,
    *,
    dependencies: Sequence[str] = (),
    test: str = "imports",
    progress: Progress = silent,
) -> Report:
    """Find the bounds that a target's wheel lacks. With `dependencies`, look only at those."""
    config = structs.replace(prepare_settings(target, config), previous=None)
    asked_for = find_interpreters(config.smoke.python)
    with open_context(
        config, progress, home=target.home, more_links=target.sibling_folders
    ) as context:
        release, chosen = obtain_for_pythons(
            target, asked_for, context, for_install=True, with_sdist=test == "pytest"
        )
        outcome, interpreter = release.outcome, max(chosen, key=lambda each: each.version)
        if release.wheels and not release.wheels_for(interpreter):
            outcome += nothing_fits(release.wheels, interpreter)
        for wheel in {each.name: each for each in release.wheels_for(interpreter)}.values():
            task = SmokeTask(
                wheel=wheel,
                interpreter=interpreter,
                release=release,
                run=context,
                get_previous=lambda: None,
            )
            wheels = [each for each in release.wheels if each.name == wheel.name]
            pythons = Pythons(progress, may_fetch=config.claims.fetch_pythons)
            oldest = admitted_pythons(task, wheels, chosen, pythons)[0]
            only = list(map(canonicalize_name, dependencies))
            outcome += _search(task, oldest, Trials(TESTS[test]), only)
    return Report(
        artifacts=outcome.artifacts,
        results=outcome.results,
        strict=config.strict,
        attachments=outcome.attachments,
    )


def _search(newest: SmokeTask, oldest: SmokeTask, trials: Trials, only: Sequence[str]) -> Outcome:
    """Look for upper bounds on the main Python, and then for lower bounds on the oldest."""
    name, direct = newest.wheel.name, direct_requirements(oldest)
    refuse_unknown_extras(newest.wheel, newest.run.config.smoke)
    try:
        known = {*install_trial(newest).versions, *direct}
        for unknown in (each for each in only if each not in known):
            raise UsageError(f"{name} does not depend on {unknown}.", suggest(unknown, known))
        if list(trials.run(newest).failures) == [chosen_tests.NO_TEST]:
            raise UsageError(
                "No test ran, so there is nothing to judge by.", "Check your selection."
            )
        upper = find_upper_bounds(newest, trials, only)
    except NotInstallableError as error:
        message, hint = f"It does not install: {error}", "Correct its requirements, or the index."
        return Outcome((BOUND.found(name, message, hint=hint, detail=error.detail),))
    found = [(each, newest) for each in upper.bounds]
    results = list(_unexplained(upper.unexplained, "newest", name))
    if not (upper.bounds or upper.unexplained):
        message = f"It works with its newest dependencies on Python {newest.interpreter.label}."
        results.append(BOUND.passed(name, message))

    names = [each for each in direct if each in (only or direct)]
    try:
        if names and not upper.unexplained:
            lower = LowerSearch(oldest, trials, limits=[each.line for each in upper.bounds]).run(
                names
            )
            results += _unexplained(lower.unexplained, "lowest", name)
            found += [(each, oldest) for each in {b.name: b for b in lower.bounds}.values()]
            if broken := lower.tested.certain_problems:
                results += _unexplained(broken, "lowest", name)
            elif lower.working:
                pins, label = as_pins(lower.working), oldest.interpreter.label
                results.append(
                    BOUND.passed(name, f"It works with {some(pins, 20)} on Python {label}.")
                )
    except NotInstallableError as error:
        reason = f"Its lowest dependencies cannot be installed here: {error}"
        results.append(BOUND.found(name, reason, detail=error.detail))
    lines = _lines(found)
    findings = (_result(lines[bound.name], bound, task) for bound, task in found)
    return Outcome((*findings, *results), attachments=_table(lines, [bound for bound, _ in found]))


def _result(line: str, bound: Bound, task: SmokeTask) -> Result:
    is_fault = bound.operator == "<" or is_wheels_fault(bound.problems)
    remark = "" if is_fault else " That is the dependency's own failure."
    is_in_tests = all("::" in part and not each.place for part, each in bound.problems.items())
    pins = bound.pins or [f"{bound.name}>={bound.fails}"]
    return BOUND.found(
        bound.name,
        f"With {some(pins)}, {describe(bound.problems)}{remark}",
        {DEPENDENCYS_FAULT: not is_fault},
        hint=advice(line, bound, task) + (_ONLY_IN_TESTS if is_in_tests else ""),
        detail=details(bound.problems),
        python=task.interpreter.label,
    )


def _unexplained(problems: Problems, which: str, name: str) -> Iterator[Result]:
    if problems:
        yield BOUND.found(
            name,
            f"With its {which} dependencies, {describe(problems)} No bound cures that.",
            hint="The fault may be the wheel's own, or a dependency may be undeclared.",
            detail=details(problems),
        )


def _lines(found: Sequence[tuple[Bound, SmokeTask]]) -> dict[str, str]:
    """Return one line for each dependency. It has both bounds, if both were found."""
    lines: dict[str, str] = {}
    for bound, task in found:
        declared = direct_requirements(task).get(bound.name, [])
        so_far = [Requirement(lines[bound.name])] if bound.name in lines else declared
        lines[bound.name] = bound.rewrite(so_far)
    return lines


def _table(lines: dict[str, str], bounds: Sequence[Bound]) -> tuple[Attachment, ...]:
    rows = [
        (line, "; ".join(each.proof for each in bounds if each.name == name))
        for name, line in lines.items()
    ]
    return (Attachment("table", "Bounds", rows=(("Write", "Proof"), *rows)),) if rows else ()
