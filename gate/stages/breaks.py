"""From a comparison to the gate's results: gather the evidence, settle the doubts, and weigh."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from tftool.errors import TftoolError
from tftool.gate.judging.options import lost_options
from tftool.gate.judging.reliance import Reliance
from tftool.gate.judging.settling import ASKED, Breaks, Settled, settle
from tftool.gate.judging.weighing import Evidence, weigh
from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.notes import notes_since
from tftool.gate.stages.pytest_suites import tree_at_tag
from tftool.release_notes.matching.breaks import require_history
from tftool.results import Result, Status
from tftool.smoke.testing.task import trees_of
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.compare.change import Break
from tftool.wheels.compare.rule import WheelPair
from tftool.wheels.compare.rules.api import UNREAD
from tftool.wheels.compare.run import Comparison
from tftool.wheels.targets import Release


def weigh_comparison(comparison: Comparison, old: Release, inputs: StageInputs) -> list[Result]:
    """Return the comparison's results with their verdicts, and those that running adds."""
    weighed = {result: result for result in comparison.results}
    for pair, breaks in _by_project(comparison):
        weighed |= _weigh_project(pair, breaks, old, inputs)
    # The compiled modules that running has compared are no gap any more.
    asked = {r.subject for r in weighed.values() if r.id == ASKED.id and r.status is Status.PASS}
    closed = {(UNREAD.id, project, Status.SKIP) for project in asked}
    return [r for r in weighed.values() if (r.id, r.subject, r.status) not in closed]


def _by_project(comparison: Comparison) -> Iterator[tuple[WheelPair, Breaks]]:
    """Yield the breaks of each project, with the first pair of its wheels."""
    first_pairs = {pair.new.name: pair for pair in reversed(comparison.pairs)}
    for name, pair in sorted(first_pairs.items()):
        breaks = comparison.possible_breaks.items()
        yield pair, {result: each for result, each in breaks if comparison.projects[result] == name}


def _weigh_project(
    pair: WheelPair, breaks: Breaks, old: Release, inputs: StageInputs
) -> dict[Result, Result]:
    """Return each of the comparison's results with its verdict, and what running added."""
    evidence = _gather_evidence(pair, old, inputs)
    blocking = [
        b for result, b in breaks.items() if weigh(result, b, evidence).status is Status.FAIL
    ]
    confirmed, added = settle(
        pair,
        breaks,
        inputs.interpreters,
        inputs.context,
        wants_witness=any(each.api for each in blocking),
    )
    added += lost_options(pair, inputs.interpreters, inputs.context)
    found: dict[Result, Settled] = {result: (result, each) for result, each in breaks.items()}
    found |= confirmed | {result: (result, each) for result, each in added}

    weighed: dict[Result, Result] = {}
    verdicts: dict[Result, Break] = {}
    for original, (result, broken) in found.items():
        verdict = weigh(result, broken, evidence) if broken else result
        api = breaks[original].api if original in breaks else None
        if verdict.reason or verdict.excused_by or not (api and api.is_unlisted):
            weighed[original] = verdict
        if broken:
            verdicts[verdict] = broken
    if any(each.status is Status.FAIL for each in verdicts):
        require_history(evidence.notes(), verdicts, inputs.config)
    return weighed


def _gather_evidence(pair: WheelPair, old: Release, inputs: StageInputs) -> Evidence:
    target, context = inputs.release.target, inputs.context

    @cache
    def old_tree() -> SourceTree | None:
        with suppress(TftoolError):  # the other signs can still be looked for
            from_sdist = next(trees_of(pair.old, old, context), None)
            return from_sdist or tree_at_tag(pair.old, target=target, context=context)
        return None

    @cache
    def new_tree() -> SourceTree | None:
        with suppress(TftoolError):
            checkout = target.source_of(pair.new)
            return next(trees_of(pair.new, inputs.release, context, checkout), None)
        return None

    reliance = Reliance(
        pair,
        old_tree=old_tree,
        new_tree=new_tree,
        dependents=lambda: inputs.needed["downstream"]().results,
    )
    return Evidence(
        old=pair.old.version,
        new=pair.new.version,
        config=inputs.config,
        notes=cache(partial(notes_since, pair.old.version, pair.new, inputs, source=new_tree)),
        sign_of_reliance=cache(reliance.sign),
        sign_of_passing=reliance.sign_of_passing,
        sign_of_accident=reliance.sign_of_accident,
    )
