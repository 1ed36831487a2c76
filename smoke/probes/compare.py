"""The one place that decides whether a failure is new, old or flaky."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from tftool.checks import Check
from tftool.policy import FLAKY, NEW, NO_REFERENCE, OLD, UNKNOWN, Condition
from tftool.results import Result
from tftool.smoke.probes.context import SmokeContext, open_installed
from tftool.smoke.probes.observation import Failure, Observation
from tftool.smoke.task import SmokeTask
from tftool.text import last_lines
from tftool.wheels.envs.install import NotInstallableError

Probe = Callable[[SmokeContext], Observation[Failure]]
"""Tries something on an installed wheel, and says what happened."""

SAME_BEFORE = "The previous release fails in the same way."
REMARKS = {
    FLAKY: "It passed when it was run again.",
    NEW: "It passes on the previous release.",
    OLD: "It fails on the previous release too.",
    UNKNOWN: "On the previous release it does not run, or fails in another way.",
    NO_REFERENCE: "",
}


def history_of(
    part: str,
    failure: Failure,
    reference: Observation[Failure] | None,
    again: Observation[Failure] | None = None,
) -> Condition:
    """Judge a failure by the same probe on a reference, and by a second run on the candidate.

    The reference is mostly the previous release. It may also be another Python, or other versions
    of the dependencies.
    """
    if again and again.works(part):
        return FLAKY
    if reference is None:
        return NO_REFERENCE
    if reference.works(part):
        return NEW
    if not (before := reference.failure_of(part)):
        return UNKNOWN
    # What differs even between two runs, such as a text with a random name, tells no causes apart.
    now, was = failure.cause, before.cause
    repeated = ((again and again.failure_of(part)) or failure).cause
    steady = repeated if repeated.exception == now.exception else now
    fields = zip(now, was, steady, strict=True)
    is_same = all(first == earlier or first != second for first, earlier, second in fields)
    return OLD if is_same else UNKNOWN


def compare(
    failures: Mapping[str, Failure],
    reference: Observation[Failure] | None,
    again: Observation[Failure] | None = None,
) -> dict[str, Condition]:
    """Return the history of each failure."""
    return {part: history_of(part, each, reference, again) for part, each in failures.items()}


def all_are_old(failures: Mapping[str, Failure], reference: Observation[Failure] | None) -> bool:
    """Return whether the reference has each of these failures, with the same cause."""
    return set(compare(failures, reference).values()) == {OLD}


def observe_previous(probe: Probe, task: SmokeTask) -> Observation[Failure] | None:
    """Run a probe on the previous release. Return None if there is none that installs."""
    with suppress(NotInstallableError):
        if old := task.previous():
            with open_installed(old, old.venv()) as context:
                return probe(context)
    return None


def compare_with_previous(check: Check, probe: Probe, context: SmokeContext) -> Iterator[Result]:
    """Run a probe, and yield a result for each part. A failure's history is its one fact.

    The probe is repeated, and run on the previous release, only if something fails.
    """
    now = probe(context)
    yield from map(check.passed, sorted(now.passed))
    if now.failures:
        clean = replace(context, sandbox=context.sandbox.with_new_home())
        again, before = probe(clean), observe_previous(probe, context.task)
        for part, history in compare(now.failures, before, again).items():
            failure = now.failures[part]
            message = f"{failure.message.rstrip('.')}. {REMARKS[history]}".rstrip()
            yield check.found(part, message, {history: True}, detail=last_lines(failure.detail))
