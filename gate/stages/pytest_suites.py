"""The two stages that run pytest: `tests` and `downstream`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tftool.config import Config
from tftool.errors import MachineError
from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.smoke import jobs_of
from tftool.gate.workspace.members import GateMember, ProjectSet
from tftool.git import Git
from tftool.outcome import Outcome, skipped_stage
from tftool.release_notes.sources.history import versions_in_tags
from tftool.results import Result, Status
from tftool.smoke.testing.dependents.run import check_dependents
from tftool.smoke.testing.dependents.tests import DEPENDENT_TEST
from tftool.smoke.testing.environment import SuiteInstaller
from tftool.smoke.testing.own import NOT_ASKED_FOR, SUITE, run_as_own, run_own_tests
from tftool.smoke.testing.previous import (
    PREVIOUS_TEST,
    find_previous_suite,
    install_previous_suite,
    run_previous_tests,
)
from tftool.smoke.testing.suite import find_suite
from tftool.smoke.testing.task import PytestTask
from tftool.smoke.testing.tree import SourceTree, tree_of_checkout, tree_of_tag
from tftool.tasks import Jobs
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import find_interpreters
from tftool.wheels.targets import Release, Target

_NOTHING_FITS = "No wheel fits the chosen Pythons on this machine."
NO_TEST_RAN = SUITE.found("tests", "Tests were asked for, and none passed.")


def run_tests(inputs: StageInputs) -> Outcome:
    """Run the project's tests and the previous release's, on each wheel and Python."""

    def both_suites(task: PytestTask) -> Outcome:
        with Jobs() as jobs:
            found = jobs.start(find_previous_suite, task)

            def install_next(own: SuiteInstaller) -> None:
                jobs.start(lambda: install_previous_suite(task, found.result(), own))

            own = run_own_tests(replace(task, while_it_runs=install_next), found.result)
            return own.outcome + Outcome(
                tuple(run_previous_tests(task, found.result(), own).results)
            )

    outcome = sum(
        (_run(both_suites, each, inputs.projects) for each in tasks_of(inputs)), Outcome()
    )
    return outcome if outcome.results else skipped_stage("tests", _NOTHING_FITS)


def run_tests_of_root(
    root: GateMember, projects: ProjectSet, releases: Sequence[Release], context: RunContext
) -> Outcome:
    """Run the tests of a workspace's root, which has no wheel, with all the members installed."""
    context = context.with_siblings([wheel for each in releases for wheel in each.wheels])
    config, outcome = root.config.tests, Outcome()

    def root_suite(wheels: Sequence[Wheel], task: PytestTask) -> Outcome:
        suite = find_suite(tree_of_checkout(projects.home, context), task.wheel, config)
        if suite:
            return run_as_own(replace(suite, companions=tuple(wheels[1:])), task).outcome
        absent = SUITE.found("workspace", "No tests were found in the workspace's root.")
        return Outcome((absent,) if config.paths else ())

    for interpreter in find_interpreters(root.config.smoke.python):
        if wheels := [wheel for each in releases for wheel in each.wheels_for(interpreter)[:1]]:
            task = PytestTask(
                wheel=wheels[0],
                interpreter=interpreter,
                release=Release(root.target, artifacts=[a for r in releases for a in r.artifacts]),
                run=context,
                get_previous=lambda: None,
                is_asked_for=bool(config.enabled),
            )
            outcome += _run(partial(root_suite, wheels), task, projects)
    return outcome


def _run(work: Callable[[PytestTask], Outcome], task: PytestTask, projects: ProjectSet) -> Outcome:
    try:
        outcome = work(task)
    except MachineError as error:
        if task.is_asked_for:
            raise
        # A machine that cannot get pytest can still do the rest of the gate.
        message = f"The tests could not run. {error}"
        outcome = Outcome((SUITE.found(task.wheel.name, message, {NOT_ASKED_FOR: True}),))

    def is_about_a_member(result: Result) -> bool:
        """A member's tests are no gap in the root's suite, since the member runs them."""
        is_a_folder = result.id == SUITE.id and result.subject.endswith("/")
        return is_a_folder and projects.has_member_at(task.target.home / result.subject)

    results = tuple(each for each in outcome.results if not is_about_a_member(each))
    return _located(replace(outcome, results=results), task)


def require_a_passing_test(outcome: Outcome) -> Outcome:
    """Fail a run in which tests were asked for, and none passed or failed."""
    has_verdict = any(
        (each.stage == "tests" and each.status is Status.FAIL)
        or (each.id in (SUITE.id, PREVIOUS_TEST.id) and each.status is Status.PASS)
        for each in outcome.results
    )
    return Outcome(() if has_verdict else (NO_TEST_RAN,))


def run_downstream(inputs: StageInputs) -> Outcome:
    """Check the dependents with the first wheel that fits."""
    if not (task := next(tasks_of(replace(inputs, shard=None)), None)):
        return skipped_stage("downstream", _NOTHING_FITS)
    return _located(check_dependents(task), task)


def unmatched_selections(outcome: Outcome, config: Config) -> Outcome:
    """Fail each value of `--select` that no suite has, once every suite has run."""
    has_looked = any(each.id in (SUITE.id, DEPENDENT_TEST.id) for each in outcome.results)
    wanted = config.tests.select if has_looked else ()
    hint = "Give a node id as pytest prints it, with the path from the project's folder."
    return Outcome(
        tuple(
            SUITE.found(each, "It was selected, and no suite has such a test.", hint=hint)
            for each in wanted
            if each not in outcome.matched_selections
        )
    )


def tree_at_tag(old: Wheel, *, target: Target, context: RunContext) -> SourceTree | None:
    """Return the project's files at the tag of an earlier wheel, if the checkout has that tag."""
    names = Git(target.home).maybe("tag").split() if target.owns(old) else []
    tags = versions_in_tags(names, old.name, context.config.notes.tag_prefix)
    tag = next((tag for tag, version in tags.items() if version == old.version), None)
    return tree_of_tag(target.home, tag, context) if tag else None


def tasks_of(inputs: StageInputs) -> Iterator[PytestTask]:
    """Yield a task for each wheel that this machine can test, on each Python."""
    for wheel, interpreter, share in jobs_of(inputs):
        yield PytestTask(
            wheel=wheel,
            interpreter=interpreter,
            release=inputs.release,
            run=inputs.context,
            # Without the previous release a verdict would differ, so its error is not caught.
            get_previous=lambda: found.release if (found := inputs.previous()) else None,
            share=share,
            is_asked_for=bool(inputs.config.tests.enabled),
            tree_at_tag=partial(tree_at_tag, target=inputs.release.target, context=inputs.context),
        )


def _located(outcome: Outcome, task: PytestTask) -> Outcome:
    return replace(
        outcome,
        results=tuple(map(task.located, outcome.results)),
        matched_selections=tuple(task.matched_selections),
    )
