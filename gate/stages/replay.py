"""The stage `replay`."""

from dataclasses import replace
from functools import cache

from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.notes import notes_since
from tftool.gate.stages.pytest_suites import tasks_of
from tftool.outcome import Outcome, skipped_stage
from tftool.release_notes.matching.mentions import Mentions
from tftool.smoke.replay.run import replay
from tftool.smoke.testing.own import own_trees
from tftool.smoke.testing.task import PytestTask
from tftool.wheels.compare.previous import NOT_GIVEN

_TOO_LARGE = "The wheel is large, so its replay is left to `tftool replay` or `--only replay`."


def run_replay(inputs: StageInputs) -> Outcome:
    """Replay calls on each project of the release, with the first wheel that fits."""
    if not ((previous := inputs.previous()) and previous.release.wheels):
        return skipped_stage("replay", previous.why_none if previous else NOT_GIVEN)
    tasks = {task.wheel.name: task for task in list(tasks_of(replace(inputs, shard=None)))[::-1]}
    outcome = sum((_replay(each, inputs) for each in tasks.values()), Outcome())
    return outcome if tasks else skipped_stage("replay", "No wheel fits the chosen Pythons.")


def _replay(task: PytestTask, inputs: StageInputs) -> Outcome:
    if task.wheel.is_large and not inputs.config.replay.enabled:
        return skipped_stage("replay", _TOO_LARGE)

    @cache
    def notes() -> Mentions:
        since = (task.previous_wheel() or task.wheel).version
        return notes_since(since, task.wheel, inputs, source=lambda: next(own_trees(task), None))

    outcome = replay(task, lambda name: notes().entry_naming(name), shares_venvs=inputs.runs_tests)
    return replace(outcome, results=tuple(map(task.located, outcome.results)))
