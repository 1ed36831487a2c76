"""The stage `diff`: compare with the previous release, and weigh what it finds."""

from dataclasses import replace

from tftool.gate.stages.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.wheels.compare.previous import NOT_GIVEN
from tftool.wheels.compare.run import compare

_NOTES_BREAK = "notes.break"
"""A waiver may give this id in place of a break's own."""


def compare_with_previous(inputs: StageInputs) -> Outcome:
    """Compare the release with the previous one, and decide which of the breaks block."""
    if not (previous := inputs.previous()):
        return skipped_stage("diff", NOT_GIVEN)
    old = previous.release
    errors = [replace(e, message=f"In the previous release: {e.message}") for e in old.errors]
    problems = Outcome((*errors, *previous.warnings))
    if not old.wheels:
        return problems if problems.results else skipped_stage("diff", previous.why_none)

    # What several wheels share is reported for the first, and running can settle it only here.
    wheels = sorted(inputs.release.wheels, key=lambda wheel: not inputs.can_run(wheel))
    comparison = compare(
        old, replace(inputs.release, wheels=wheels), inputs.config, inputs.context.progress
    )
    results = comparison.results
    if comparison.possible_breaks or any(
        each.old_api.sources.compiled or each.old.entry_points for each in comparison.pairs
    ):
        from tftool.gate.stages.breaks import weigh_comparison

        results = weigh_comparison(comparison, old, inputs)
    return problems + Outcome(tuple(results), silent_checks=(*comparison.checks, _NOTES_BREAK))
