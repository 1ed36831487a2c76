"""The two stages that run pytest: `tests` and `downstream`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tftool.config import Config
from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.smoke import jobs_of
from tftool.git import Git
from tftool.outcome import Outcome, skipped_stage
from tftool.release_notes.sources.history import versions_in_tags
from tftool.smoke.testing.dependents.run import check_dependents
from tftool.smoke.testing.dependents.tests import DEPENDENT_TEST
from tftool.smoke.testing.own import SUITE, run_own_tests
from tftool.smoke.testing.previous import find_previous_suite, run_previous_tests
from tftool.smoke.testing.task import PytestTask
from tftool.smoke.testing.tree import SourceTree, tree_of_tag
from tftool.tasks import Jobs
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.targets import Target

_NOTHING_FITS = "No wheel fits the chosen Pythons on this machine."


def run_tests(inputs: StageInputs) -> Outcome:
    """Run the project's tests and the previous release's, on each wheel and Python."""
    outcome = Outcome()
    for task in _tasks(inputs):
        with Jobs() as jobs:
            found = jobs.start(find_previous_suite, task)
            own = run_own_tests(task)
            previous = Outcome(tuple(run_previous_tests(task, found.result(), own).results))
        outcome += _located(own.outcome + previous, task)
    return outcome if outcome.results else skipped_stage("tests", _NOTHING_FITS)


def run_downstream(inputs: StageInputs) -> Outcome:
    """Check the dependents with the first wheel that fits."""
    if not (task := next(_tasks(replace(inputs, shard=None)), None)):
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


def _tasks(inputs: StageInputs) -> Iterator[PytestTask]:
    for wheel, interpreter, share in jobs_of(inputs):
        yield PytestTask(
            wheel=wheel,
            interpreter=interpreter,
            release=inputs.release,
            run=inputs.context,
            # Without the previous release a verdict would differ, so its error is not caught.
            get_previous=lambda: found.release if (found := inputs.previous()) else None,
            share=share,
            tree_at_tag=partial(tree_at_tag, target=inputs.release.target, context=inputs.context),
        )


def _located(outcome: Outcome, task: PytestTask) -> Outcome:
    return replace(
        outcome,
        results=tuple(map(task.located, outcome.results)),
        matched_selections=tuple(task.matched_selections),
    )
