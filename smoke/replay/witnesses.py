"""From a difference to a witness: a short program that passes before, and fails now."""

import builtins
import re
from collections.abc import Sequence
from keyword import iskeyword
from textwrap import indent

from tftool.smoke.replay.cases import (
    SECONDS_FOR_A_WITNESS,
    TOO_SLOW,
    BothReleases,
    CaseOutcome,
    CaseStep,
    ReplayCase,
    Replayer,
    variables_in,
)
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.differences import (
    CallDifference,
    DifferenceGroup,
    DifferenceKind,
)
from tftool.smoke.replay.search import Search
from tftool.smoke.replay.shrinking import narrowed, shrink
from tftool.smoke.testing.budget import Budget
from tftool.tasks import in_parallel

Shown = tuple[DifferenceGroup, CallDifference, str | None]
"""A group, the difference that stands for it, and its witness.

The witness is None if it could not be run, and "" if it is not safe to hand out.
"""

_TRIES_FOR_A_GROUP, _REPEATS = 3, 5
_IN_A_NEW_FOLDER = """import os, tempfile; os.chdir(tempfile.mkdtemp())
os.environ['HOME'] = os.environ['USERPROFILE'] = tempfile.tempdir = os.getcwd()"""
_MAY_RAISE = "try:\n{}\nexcept Exception:\n    pass"
_REFUSED = """try:
    {call}
except Exception as error:
    assert {error!r} in [each.__name__ for each in type(error).__mro__], error
else:
    raise AssertionError('It is no longer refused.')"""
_COUNTED = """import itertools, sys
work = itertools.count()
def count(frame, event, argument):
    assert next(work) < {most}, 'It takes too much work.'
    return count if frame.f_code.co_name in {functions!r} else None
for trace in (lambda *event: None if next(work) < {first_time} else 1 / 0, count):
    work = itertools.count()
    sys.settrace(trace)
    {call}
    sys.settrace(None)"""


def unconfirmed(groups: Sequence[DifferenceGroup]) -> list[Shown]:
    """Show each group by its first difference, where no witness can be run."""
    return [(group, narrowed(group.differences[0]), None) for group in groups]


def confirmed(
    groups: Sequence[DifferenceGroup],
    releases: BothReleases,
    search: Search,
    budget: Budget,
) -> list[Shown]:
    """Show each group for which a witness holds. Those of chance or of the clock have none."""
    found: dict[int, Shown] = {}
    for attempt in range(_TRIES_FOR_A_GROUP):
        pending = {
            number: group.differences[len(group.differences) * attempt // _TRIES_FOR_A_GROUP]
            for number, group in enumerate(groups)
            if number not in found and attempt < len(group.differences)
        }
        smallest = list(
            map(narrowed, shrink(list(pending.values()), releases, search.comparer, budget))
        )
        witnesses = [releases.old.first_lines + _witness_of(e, search.changes) for e in smallest]
        good = _holding(list(dict.fromkeys(witnesses)), releases)
        for number, difference, witness in zip(pending, smallest, witnesses, strict=True):
            if witness in good:
                found[number] = groups[number], difference, good[witness]
    return [found[number] for number in sorted(found)]


def program_of(difference: CallDifference) -> tuple[list[str], str]:
    """Return the statements that lead to a difference, and the code that shows it."""
    steps = list(difference.case.steps)
    for number in difference.failed_steps & set(range(len(steps))):
        if number < difference.index or difference.expression:
            steps[number] = CaseStep("", _MAY_RAISE.format(indent(steps[number].code, "    ")))
    if not difference.expression:
        del steps[difference.index + 1 :]
    else:
        steps.append(CaseStep("", difference.expression))
    lines: list[str] = []
    while len(steps) > 1:
        first, *steps = steps
        uses = [
            name for each in steps for name in variables_in(each.code) if name == first.variable
        ]
        is_next = first.variable in variables_in(steps[0].code) and first.code.endswith(")")
        if len(uses) == 1 and (first.variable.startswith("data_") or (is_next and first.subject)):
            name = re.compile(rf"\b{first.variable}\b")
            code = first.code.replace("\\", "\\\\")
            steps = [each._replace(code=name.sub(code, each.code)) for each in steps]
        elif first.code not in lines or first.variable:
            lines.append(f"{first.variable} = {first.code}" if uses else first.code)
    *lines, call = _with_plain_names([*lines, steps[0].code])
    return lines, call


def _with_plain_names(lines: list[str]) -> list[str]:
    """Take the number from a variable's name, where no other name is like it."""
    text = "\0".join(lines)
    for name in re.findall(r"(?:^|\0)([^\W\d_]+_\d+) = ", text):
        plain = name.rpartition("_")[0]
        is_free = not re.search(rf"(?<![\w.]){plain}\b", text) and not iskeyword(plain)
        if is_free and not hasattr(builtins, plain):
            text = re.sub(rf"(?<![\w.']){name}\b", plain, text)
    return text.split("\0")


def _witness_of(difference: CallDifference, changes: Changes) -> str:
    """Return a program that ends well only if the release behaves as the previous one did."""
    (lines, call), was = program_of(difference), difference.was
    if difference.kind is DifferenceKind.RETURNS:
        is_singleton = was.value in ("None", "True", "False")
        call = f"({call})" if re.match(r"\w+ [^(]", call) else call
        call = f"assert {call} {'is' if is_singleton else '=='} {was.value}"
        if was.value.startswith("<"):
            call = f"assert type({program_of(difference)[1]}).__name__ == {was.value[1:-1]!r}"
    elif difference.kind in (DifferenceKind.ACCEPTS, DifferenceKind.OTHER_ERROR):
        call = _REFUSED.format(call=call, error=was.bases[0])
    elif difference.kind is DifferenceKind.WARNS:
        lines.append("import warnings; warnings.simplefilter('error')")
    elif difference.kind is DifferenceKind.COSTS:
        reached = filter(None, map(changes.function_at.get, difference.lines))
        names = sorted({each.name.rpartition(".")[2] for each in reached})
        # The first call may import a module or fill a cache, so only the second is measured.
        call = _COUNTED.format(
            call=call, most=5 * was.work + 500, functions=names, first_time=10**7
        )
    separator = "; " if len(lines) < 3 and "\n" not in "".join([*lines, call]) else "\n"
    return separator.join([*lines, call])


def _holding(witnesses: Sequence[str], releases: BothReleases) -> dict[str, str]:
    """Return the witnesses that pass on the previous release and fail on the new one, each time.

    Each comes with the form in which a user may run it, which is "" if there is no safe one.
    Each runs in a process of its own, then a few times among the others with another hash seed.
    """

    def run(release: Replayer, programs: Sequence[str]) -> list[CaseOutcome | None]:
        cases = [ReplayCase((CaseStep("", each),)) for each in programs]
        return release.run(cases, SECONDS_FOR_A_WITNESS * len(cases), is_search=False)

    def passes(outcome: CaseOutcome | None) -> bool:
        return bool(outcome and outcome.steps and not outcome.steps[0].has_failed)

    hanging: set[str] = set()  # or ending Python, which also takes long to repeat

    def for_users(witness: str) -> str | None:
        [was] = run(releases.old, [witness])
        [now] = run(releases.new, [witness]) if passes(was) else [None]
        if not (was and now) or passes(now):
            return None
        if now.crash or now.steps[0].value == TOO_SLOW:
            hanging.add(witness)
        if was.reaches_outside or now.reaches_outside:
            return ""
        return f"{_IN_A_NEW_FOLDER}\n{witness}" if was.writes_files or now.writes_files else witness

    tried = zip(witnesses, in_parallel(for_users, witnesses), strict=True)
    kept = {each: safe for each, safe in reversed(list(tried)) if safe is not None}
    # A comment makes each run a question of its own.
    repeats = {
        f"{each}  # {number}": each
        for each in kept
        for number in range(1 if each in hanging else _REPEATS)
    }
    both = [releases.old.with_another_seed(), releases.new] if kept else []
    for release, ran in zip(both, in_parallel(lambda r: run(r, list(repeats)), both), strict=True):
        for witness, outcome in zip(repeats.values(), ran, strict=True):
            if outcome and passes(outcome) == (release is releases.new):
                kept.pop(witness, None)
    return kept
