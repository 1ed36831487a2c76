"""Choosing the few differences to report, and gathering the facts by which each is judged."""

import re
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from operator import attrgetter
from pathlib import Path

from tftool.checks import Check
from tftool.policy import NEW, Facts, deciding_row, judge
from tftool.results import Result, Status
from tftool.smoke.replay import checks
from tftool.smoke.replay.cases import TOO_MUCH_WORK, TOO_SLOW, CaseStep, StepOutcome
from tftool.smoke.replay.changes import LINES_IN_A_FILE
from tftool.smoke.replay.differences import (
    CallDifference,
    DifferenceGroup,
    DifferenceKind,
    group_by_cause,
    is_about_a_name,
)
from tftool.smoke.replay.search import Search
from tftool.smoke.replay.spans import literal, spans_in
from tftool.smoke.replay.witnesses import Shown, program_of
from tftool.text import plural, shorten

MOST_FINDINGS = 10
_MOST_GROUPS_TRIED, _FOR_A_FUNCTION, _MOST_UNUSUAL = 30, 2, 3
_MOST_IN_COMMON = 60
_MISSING_FILE = re.compile(r"!FileNotFoundError: \[\w+ \d\] [^:]+: (.*)")
_NOT_ASKED_FOR = "Neither the notes nor a test asks for the change."
_NO_WITNESS = (
    "There is no witness, since the call may act outside its own folder. "
    "Restore the behaviour, or add a test for the change."
)
_REASONS = {
    checks.TEST_ASKS: "A test asks for the change.",
    checks.NOTES_NAME_IT: "The notes name the function, and no test asks for the change.",
    checks.TEST_REMOVED: "The test that made such a call was removed, so the change may be meant.",
    checks.UNUSUAL: "No test or annotation has an argument of that kind.",
    checks.NEAR_ASKED: "A test asks for a change in the same function, but not for this one.",
    checks.MADE_UP: "No test or example calls the function.",
    checks.UNFINISHED: "Not all the changed tests ran, so one of them may ask for the change.",
    checks.REFUSES: f"{_NOT_ASKED_FOR} The wheel raises on purpose, so it may be meant.",
    checks.NO_PATCH: f"{_NOT_ASKED_FOR} It would fail a patch release.",
    checks.NO_VALUE: f"{_NOT_ASKED_FOR} No result has changed, so it does not block.",
    checks.UNREAD: f"{_NOT_ASKED_FOR} No test looks at that, so it may not be meant for users.",
    checks.NO_SUCH_FILE: "No test makes that call, and the path that it is given does not exist.",
    checks.ONLY_DATA: f"{_NOT_ASKED_FOR} It ran no changed function, so it does not block.",
    checks.NOT_CONFIRMED: f"{_NOT_ASKED_FOR} It was seen only inside a test.",
    checks.PICKLE: "The previous release wrote the pickle. Users who stored one cannot use it.",
    checks.LOST_NAME: "It uses something that the release no longer has.",
}


@dataclass
class Findings:
    """Turns what a search found into results."""

    search: Search
    is_patch: bool
    entry_naming: Callable[[str], str]
    """Returns the entry of the notes that names a function, or ""."""
    has_unfinished_tests: bool = False
    attributes: Container[str] = ()
    """Those that the tests or the examples read."""

    def results(
        self, confirm: Callable[[Sequence[DifferenceGroup]], Iterable[Shown]]
    ) -> list[Result]:
        """Return the gravest findings. `confirm` says which groups to show, and by what."""
        groups = self._ranked_groups()
        shown = confirm(groups[:_MOST_GROUPS_TRIED])
        results = [self._result(*each) for each in shown]
        results = _first_of_each(_first_of_each(results, attrgetter("message")), _place_of)
        asked = [each for each in results if each.status is Status.PASS]
        others = [each for each in results if each.status is not Status.PASS]
        doubts = _REASONS[checks.UNUSUAL], _REASONS[checks.MADE_UP]
        unusual = [each for each in others if each.reason in doubts]
        others = [each for each in others if each not in unusual[_MOST_UNUSUAL:]]
        others.sort(key=lambda each: each.status is not Status.FAIL)
        if more := len(others[MOST_FINDINGS:] + unusual[_MOST_UNUSUAL:]) + len(
            groups[_MOST_GROUPS_TRIED:]
        ):
            reason = f"The report leaves out up to {plural(more, 'lesser difference')}."
            asked.append(checks.CALLS.skipped("more differences", reason))
        return [*others[:MOST_FINDINGS], *asked]

    @cached_property
    def _groups(self) -> list[DifferenceGroup]:
        return group_by_cause(self.search.differences, self.search.runs)

    @cached_property
    def _functions_asked_about(self) -> set[str]:
        asked = (d for d in self.search.differences if d.case.is_asked_for)
        return {name for each in asked for name in self._functions(each)}

    def _functions(self, difference: CallDifference) -> set[str]:
        found = map(self.search.changes.function_at.get, difference.lines)
        return {each.name for each in found if each}

    def _ranked_groups(self) -> list[DifferenceGroup]:
        """The gravest come first, but each function's first comes before another's third."""
        ranks = {id(each): self._rank(each) for each in self._groups}
        turns: Counter[object] = Counter()

        def in_turn(group: DifferenceGroup) -> tuple[object, ...]:
            gravity, *rest = ranks[id(group)]
            turns[key := (group.differences[0].subject, group.differences[0].kind)] += 1
            return gravity, turns[key] > _FOR_A_FUNCTION, *rest

        return sorted(sorted(self._groups, key=lambda each: ranks[id(each)]), key=in_turn)

    def _rank(self, group: DifferenceGroup) -> tuple[int, ...]:
        first = group.differences[0]
        check, facts = self._judged(group, first, is_confirmed=True)
        gravity = list(Status).index(judge(check.policy, facts))
        return gravity, not first.case.is_usual, first.kind, bool(first.expression), first.case.size

    def _judged(
        self, group: DifferenceGroup, shown: CallDifference, *, is_confirmed: bool
    ) -> tuple[Check, Facts]:
        real = [each.case for each in group.differences if not each.case.is_varied]
        refuses = shown.now.is_deliberate and not (self.is_patch and real)
        if shown.case.is_example:
            lost = is_about_a_name(shown.now, shown.case.steps[shown.index].code)
            return checks.EXAMPLE, {checks.LOST_NAME: lost, checks.REFUSES: refuses}
        if shown.kind is DifferenceKind.COSTS:
            return checks.COST, {}
        is_removed = real and all(each.is_of_a_removed_test for each in real)
        is_a_crash = shown.kind is DifferenceKind.RAISES
        facts = {
            checks.TEST_ASKS: group.is_asked_for,
            checks.NOTES_NAME_IT: self._entry(group, shown),
            checks.TEST_REMOVED: is_removed and (shown.now.is_deliberate or not is_a_crash),
            checks.PICKLE: shown.case.stored == "pickle",
            checks.MADE_UP: shown.case.is_made_up,
            checks.NOT_CONFIRMED: not is_confirmed,
        }
        if is_a_crash:
            usual = (each for each in group.differences if each.case.is_usual)
            return checks.CRASH, facts | {
                checks.UNUSUAL: not shown.case.is_usual,
                checks.REFUSES: refuses,
                checks.NO_SUCH_FILE: not real and all(map(_misses_an_argument, usual)),
            }
        return checks.RESULT, facts | {
            checks.NO_PATCH: not self.is_patch,
            checks.ONLY_DATA: not (shown.lines or self.search.changes.has_compiled),
            checks.UNFINISHED: self.has_unfinished_tests,
            checks.NO_VALUE: shown.kind is not DifferenceKind.RETURNS,
            checks.UNREAD: all(map(self._is_unread, group.differences)),
            checks.NEAR_ASKED: self._functions(shown) & self._functions_asked_about,
        }

    def _is_unread(self, difference: CallDifference) -> bool:
        if " is " in difference.expression:  # two objects that now share a list always count
            return difference.was.value == "True"
        names = re.findall(r"_\d+\.(\w+)", difference.expression)
        return any(each not in self.attributes for each in names)

    def _entry(self, group: DifferenceGroup, shown: CallDifference) -> str:
        function = self.search.changes.function_at.get(group.line or -1)
        names = [shown.subject, shown.case.steps[shown.index].subject]
        names += [function.name] if function else []
        return next(filter(None, map(self.entry_naming, filter(None, names))), "")

    def _result(self, group: DifferenceGroup, shown: CallDifference, witness: str | None) -> Result:
        check, facts = self._judged(group, shown, is_confirmed=witness is not None)
        function = self.search.changes.function_at.get(group.line or -1)
        file, line = (
            (function.path, (group.line or 0) % LINES_IN_A_FILE) if function else ("", None)
        )
        result = check.found(
            shown.subject,
            _message(shown),
            {**facts, NEW: True},
            witness=witness or "",
            group=_message(shown),
            hint="" if witness else _NO_WITNESS,
            detail=shorten(self._entry(group, shown)) if checks.NOTES_NAME_IT in facts else "",
            file=file,
            line=line,
        )
        if facts.get(checks.ONLY_DATA) and len(data := self.search.changes.data_files) == 1:
            result = replace(result, file=data[0])
        default = _NOT_ASKED_FOR if checks.TEST_ASKS in facts else ""
        return replace(result, reason=_REASONS.get(deciding_row(check.policy, facts), default))


def _misses_an_argument(difference: CallDifference) -> bool:
    """Return whether a call fails for a path that it was given, and not for a file of the wheel."""
    if not (found := _MISSING_FILE.fullmatch(difference.now.value)):
        return False
    values = (span.value for step in difference.case.steps for span in spans_in(step.code))
    given = {Path(each) for each in values if isinstance(each, str)}
    return Path(str(literal(found[1])).removeprefix("$SCRATCH/")) in given


def _first_of_each(results: list[Result], key: Callable[[Result], Hashable]) -> list[Result]:
    first: dict[Hashable, Result] = {}
    return [each for each in results if first.setdefault(key(each), each) is each]


def _place_of(result: Result) -> Hashable:
    """One changed line may alter a function's results in several ways."""
    if result.id != checks.RESULT.id or not result.line:
        return id(result)
    return result.subject, result.file, result.line, result.status


def _message(difference: CallDifference) -> str:
    (lines, call), was, now = program_of(difference), difference.was, difference.now
    call = re.sub(r"\[item for _, item in zip\(range\(20\), (.*)\)\]", r"list(\1)", call)
    call = shorten(call.replace(".__array__().ravel()[:64].tolist()", ""), 120)
    if difference.case.stored == "files":
        call = f"With the files that the previous release left, {call}"
    elif files := [each for each in lines if CaseStep("", each).writes_a_file]:
        call = f"After {shorten(files[-1].partition('; pathlib.')[2], 80)}, {call}"
    elif lines and re.fullmatch(r"[\w.]+\(.*\)", lines[-1]):
        call = f"After {shorten(lines[-1], 80)}, {call}"
    if difference.kind is DifferenceKind.COSTS:
        work = "over " * (now.value == TOO_MUCH_WORK) + f"{now.work:,}"
        return f"{call} took {was.work:,} steps, and now takes {work}."
    if difference.kind is DifferenceKind.WARNS:
        return f"{call} now gives a {min(set(now.warnings) - set(was.warnings))}."
    # Two long texts are shown from where they part.
    pairs = zip(was.value, now.value, strict=False)
    common = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    if common > _MOST_IN_COMMON and difference.kind is DifferenceKind.RETURNS:
        was, now = (StepOutcome(f"…{each.value[common - 20 :]}") for each in (was, now))
    before = "ran" if difference.case.is_example else _describe(was, "gave", "raised")
    return f"{call} {before}, and now {_describe(now, 'gives', 'raises')}".rstrip(".") + "."


def _describe(outcome: StepOutcome, gives: str, raises: str) -> str:
    text = shorten(outcome.value.removeprefix("!").removesuffix(": "), 120)
    if outcome.value == TOO_SLOW:
        return "does not end"
    if outcome.has_failed:
        return f"{raises} {text}" if outcome.place != "Python" else f"ends Python: {text}"
    if text in ("<list>", "<tuple>", "<dict>", "<set>"):
        return f"{gives} a {text[1:-1]} that holds objects, or is very long"
    return f"{gives} an object of type {text[1:-1]}" if text.startswith("<") else f"{gives} {text}"
