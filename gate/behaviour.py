"""The changes of behaviour that `notes build --previous` lists for whoever writes the notes."""

from functools import partial
from itertools import groupby

from tftool.errors import MachineError, UsageError
from tftool.gate.stages.pytest_suites import tree_at_tag
from tftool.smoke.replay.checks import CRASH, RESULT
from tftool.smoke.replay.run import replay
from tftool.smoke.testing.previous import find_previous_suite, run_previous_tests
from tftool.smoke.testing.task import PytestTask
from tftool.text import some
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.targets import Release


def describe_changes(
    old: Release, new: Release, interpreter: Interpreter, context: RunContext, *, into: list[str]
) -> None:
    """Add a line for each change that the old release's tests, or a replay of calls, show."""
    for wheel in new.wheels_for(interpreter):
        task = PytestTask(
            wheel=wheel,
            interpreter=interpreter,
            release=new,
            run=context,
            get_previous=lambda: old,
            is_asked_for=False,
            tree_at_tag=partial(tree_at_tag, target=new.target, context=context),
        )
        try:
            found = run_previous_tests(task, find_previous_suite(task))
        except (MachineError, UsageError) as error:  # the notes can be built all the same
            into.append(f"warning: The previous release's tests did not run. {error}")
            return
        for _, (first, *more) in groupby(found.changes, key=lambda failure: failure.group):
            tests = some([each.id for each in (first, *more)])
            into.append(f"Behaviour changed: {first.steady_message}\n  Seen in {tests}")
        into += [f"warning: Changes of behaviour may be missed. {gap}" for gap in found.gaps]
        if context.config.replay.enabled or (
            context.config.replay.enabled is None and not wheel.is_large
        ):
            results = replay(task, entry_naming=lambda name: "").results
            changes = (each for each in results if each.id in (CRASH.id, RESULT.id))
            into += [f"Behaviour changed: {each.message}" for each in changes]
