"""Making a difference as small as it can be, so that a reader sees its cause."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from tftool.smoke.replay.cases import (
    TOO_SLOW,
    BothReleases,
    CaseStep,
    ReplayCase,
    StepOutcome,
    needed_by,
)
from tftool.smoke.replay.differences import (
    CallDifference,
    Comparer,
    DifferenceKind,
    is_close,
)
from tftool.smoke.replay.spans import (
    length_of,
    literal,
    spans_in,
    with_items,
    without_argument,
)
from tftool.smoke.testing.budget import Budget

_ROUNDS, _CASES_IN_A_ROUND, _SECONDS_FOR_A_ROUND = 8, 60, 5
_LONGEST_SHOWN_WHOLE, _SHORT_TEXT = 60, 12


def shrink(
    differences: Sequence[CallDifference],
    releases: BothReleases,
    comparer: Comparer,
    budget: Budget,
) -> list[CallDifference]:
    """Return the smallest case that was found for each difference, which still differs so."""
    best, pending = list(differences), set(range(len(differences)))
    for _ in range(_ROUNDS):
        # Each try at a hang takes seconds.
        smaller = {n: _smaller(best[n]) for n in pending if best[n].now.value != TOO_SLOW}
        cases = list(dict.fromkeys(case for each in smaller.values() for case in each))
        if not (cases and budget.left):
            break
        ran = releases.run(cases, min(budget.left, _SECONDS_FOR_A_ROUND))
        found = {case: comparer.difference(case, was, now) for case, was, now in ran}
        pending = set()
        for number, tried in smaller.items():
            alike = (d for d in map(found.get, tried) if d and _is_alike(d, best[number]))
            if smallest := min(alike, key=lambda each: each.case.size, default=None):
                best[number] = smallest
                pending.add(number)
    return best


def _is_alike(smaller: CallDifference, larger: CallDifference) -> bool:
    return smaller.sort == larger.sort and smaller.subject == larger.subject


def _smaller(difference: CallDifference) -> list[ReplayCase]:
    case = difference.case
    steps = case.steps if difference.expression else case.steps[: difference.index + 1]
    # A short text from a test makes more sense to a reader than a piece of it.
    kept = _SHORT_TEXT if case.has_spliced_text else _LONGEST_SHOWN_WHOLE
    # What the previous release stored proves nothing once it is cut short.
    smaller = chain(_fewer(steps, difference.index), () if case.stored else _with_less(steps, kept))
    cases = (replace(case, steps=each) for each in smaller)
    return list(dict.fromkeys(each for each in cases if each.size < case.size))[:_CASES_IN_A_ROUND]


def _fewer(steps: tuple[CaseStep, ...], index: int) -> Iterator[tuple[CaseStep, ...]]:
    yield steps
    yield from (needed_by(steps, each) for each in ({index}, {index, len(steps) - 1}))
    for start, end in _parts(len(steps)):
        kept = {n for n in range(len(steps)) if n == index or not start <= n < end}
        # Without its import a submodule still works here, since an earlier case has imported it.
        code = " ".join(steps[n].code for n in kept)
        kept |= {n for n, e in enumerate(steps) if f"{e.code.removeprefix('import ')}." in code}
        yield tuple(steps[n] for n in sorted(kept))


def _with_less(steps: tuple[CaseStep, ...], longest_text: int) -> Iterator[tuple[CaseStep, ...]]:
    for number, step in reversed(list(enumerate(steps))):
        for code in _shorter(step.code, longest_text):
            yield (*steps[:number], step._replace(code=code), *steps[number + 1 :])


def _shorter(code: str, longest_text: int) -> Iterator[str]:
    for span in spans_in(code):
        if isinstance(span.argument, str):
            yield without_argument(code, span)
        is_of_types = code[span.start - 1] == "[" and isinstance(span.node, ast.Tuple)
        for start, end in _parts(0 if is_of_types else length_of(span)):  # as in `Tuple[int, ...]`
            items = [n for n in range(length_of(span)) if not start <= n < end]
            yield span.replaced(code, with_items(span, items))
        if isinstance(span.value, str | bytes) and len(span.value) > longest_text:
            for start, end in _parts(len(span.value), smallest=len(span.value) // 8):
                yield span.replaced(code, ascii(span.value[:start] + span.value[end:]))  # type: ignore[operator]


def _parts(length: int, smallest: int = 1) -> Iterator[tuple[int, int]]:
    """Yield the halves of a range, then its quarters, and so on."""
    size = length // 2
    while size >= smallest:
        yield from ((start, start + size) for start in range(0, length, size))
        size //= 2


def narrowed(difference: CallDifference) -> CallDifference:
    """Return the first item that differs, in place of a long list or dict."""
    if (
        difference.kind is not DifferenceKind.RETURNS
        or len(difference.was.value) <= _LONGEST_SHOWN_WHOLE
    ):
        return difference
    was, now = literal(difference.was.value), literal(difference.now.value)
    if type(was) is not type(now) or not isinstance(was, dict | list | tuple):
        return difference
    before, after = (
        each if isinstance(each, dict) else dict(enumerate(each)) for each in (was, now)
    )
    keys = [key for key in before if key in after and not is_close(before[key], after[key])]
    if not keys or (len(before) != len(after) and not isinstance(was, dict)):
        return difference
    key = keys[0]
    whole = difference.expression or difference.case.steps[difference.index].variable
    steps = difference.case.steps[: None if difference.expression else difference.index + 1]
    item = replace(
        difference,
        case=replace(difference.case, steps=steps),
        expression=f"{whole}[{key!a}]",
        was=StepOutcome(ascii(before[key])),
        now=StepOutcome(ascii(after[key])),
    )
    return narrowed(item)
