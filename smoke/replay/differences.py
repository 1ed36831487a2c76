"""How a case behaved differently on two releases, and which differences have one cause."""

import ast
import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum

from tftool.smoke.replay.cases import (
    MOST_WORK,
    TOO_MUCH_WORK,
    TOO_SLOW,
    CaseOutcome,
    ReplayCase,
    StepOutcome,
)

_TIMES_THE_WORK, _LEAST_MORE_WORK = 10, 5000
_TOLERANCE, _ROUNDING_ERROR = 1e-5, 1e-12
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")
_TEXT = re.compile(r"'[^']*'")
_FIRST_WORDS = re.compile(r"( [A-Za-z][a-z]+\b){0,4}")
_LOOKUP_ERRORS = {"AttributeError", "ImportError", "NameError"}
_WRONG_CALL = re.compile(r"!TypeError: .*(unexpected keyword|required keyword).* '(\w+)'")


class DifferenceKind(IntEnum):
    """What differs. The gravest is first."""

    RAISES = 0
    """It returned, and now raises, hangs or ends Python."""
    RETURNS = 1
    COSTS = 2
    OTHER_ERROR = 3
    """It was refused, and now raises an exception that the old `except` would not catch."""
    ACCEPTS = 4
    WARNS = 5


@dataclass(frozen=True)
class CallDifference:
    """The first thing in which the releases differ on a case."""

    case: ReplayCase
    kind: DifferenceKind
    index: int
    """The step."""
    was: StepOutcome
    now: StepOutcome
    lines: frozenset[int]
    """The lines of changed functions that the new release had run by then."""
    expression: str = ""
    """What was asked afterwards, if no step itself differed."""
    last_changed: int | None = None
    """The last step until then that ran one of those lines. A later one may only show it."""
    failed_steps: frozenset[int] = frozenset()
    """Those that raised on the previous release."""

    @property
    def subject(self) -> str:
        index, raises_in_the_wheel = self.index, self.now.has_failed and self.now.place
        if self.last_changed is not None and not (raises_in_the_wheel or self.case.is_example):
            index = self.last_changed
        steps = self.case.steps[index::-1] + self.case.steps[index:]
        return next((each.subject for each in steps if each.subject), "")

    @property
    def sort(self) -> Hashable:
        """Differences of two sorts never have one cause."""
        if self.kind in (DifferenceKind.RAISES, DifferenceKind.OTHER_ERROR):
            if self.now.line and not self.now.is_deliberate:
                return self.now.place, self.now.line
            error, _, message = self.now.value.partition(":")
            start = _FIRST_WORDS.match(message)
            return self.kind, error, self.now.place, start and start[0]
        if self.kind is DifferenceKind.WARNS:
            return self.kind, self.now.warnings
        return self.kind, _shape(self.was), _shape(self.now)


@dataclass(frozen=True)
class Comparer:
    """Compares what two releases did. A result may differ by holding the release's version."""

    old_version: str
    new_version: str

    def difference(
        self, case: ReplayCase, old: CaseOutcome, new: CaseOutcome, known: Container[str] = ()
    ) -> CallDifference | None:
        """Return the first difference that matters, if there is one.

        One in an answer that is `known` by its `question` would only hide the others.
        """
        found = self._first_difference(case, old, new, known)
        # A release may well ignore what an earlier one stored, but must not fail on it.
        if not found or (case.stored and not found.now.has_failed):
            return None
        is_afterwards = found.expression and not _is_of_a_file(found.expression)
        steps = new.steps[: None if is_afterwards else found.index + 1]
        changed = [n for n, step in enumerate(steps) if step.lines and case.steps[n].subject]
        failed = frozenset(n for n, step in enumerate(old.steps) if step.has_failed)
        return replace(found, last_changed=max(changed, default=None), failed_steps=failed)

    def _first_difference(
        self, case: ReplayCase, old: CaseOutcome, new: CaseOutcome, known: Container[str]
    ) -> CallDifference | None:
        if old.crash or any(each.value in (TOO_MUCH_WORK, TOO_SLOW) for each in old.steps):
            return None
        if new.crash:
            was, now = old.steps[-1], StepOutcome(f"!{new.crash}", place="Python")
            return CallDifference(
                case, DifferenceKind.RAISES, len(old.steps) - 1, was, now, frozenset()
            )
        lines: set[int] = set()
        warning = None
        for index, (was, now) in enumerate(zip(old.steps, new.steps, strict=False)):
            lines.update(now.lines)
            kind = self._kind(was, now, case, case.steps[index].code)
            if kind is DifferenceKind.RAISES and _failed_later(case.steps[index].variable, old):
                return None
            if kind is DifferenceKind.WARNS:
                warning = warning or CallDifference(case, kind, index, was, now, frozenset(lines))
            elif kind is not None and not (old.uses_chance and kind is DifferenceKind.RETURNS):
                return CallDifference(case, kind, index, was, now, frozenset(lines))
            if was.has_failed != now.has_failed and not case.is_example:
                return None  # the later steps start from another state
        for expression, before in (
            old.answers.items() if case.is_usual and not old.uses_chance else ()
        ):
            after = new.answers.get(expression, before)
            if before == after or before.startswith("!") or question(expression) in known:
                continue
            if not self._is_same_answer(expression, before, after):
                index = _step_behind(expression, case, new)
                if not case.steps[index].code.startswith("pickle.dumps("):
                    was, now = StepOutcome(before), StepOutcome(after)
                    ran = frozenset(lines.union(new.looking.lines))
                    if _is_of_a_file(expression):
                        ran = frozenset(n for step in new.steps[: index + 1] for n in step.lines)
                    return CallDifference(
                        case, DifferenceKind.RETURNS, index, was, now, ran, expression
                    )
        return warning

    def _kind(
        self, was: StepOutcome, now: StepOutcome, case: ReplayCase, code: str
    ) -> DifferenceKind | None:
        if now.has_failed and not was.has_failed and now.value != TOO_MUCH_WORK:
            is_for_diff = is_about_a_name(now, code) and not case.is_example
            return None if is_for_diff else DifferenceKind.RAISES
        if case.is_example or not case.is_usual:
            return None
        if now.value == TOO_MUCH_WORK:
            return DifferenceKind.COSTS if was.work * _TIMES_THE_WORK < MOST_WORK else None
        if was.has_failed:
            # What crashed before is free to do anything. It is listed if a test asks for that.
            is_lookup = bool(_LOOKUP_ERRORS & {*was.bases}) and (was.is_deliberate or not was.place)
            is_new_name = is_lookup or is_about_a_name(now, code) or is_about_a_name(was, code)
            is_wanted = was.is_deliberate or case.is_asked_for
            is_still_caught = any(each in now.bases for each in was.bases[:1])
            if not is_wanted or is_still_caught or is_new_name:
                return None
            return DifferenceKind.OTHER_ERROR if now.has_failed else DifferenceKind.ACCEPTS
        # A pickle holds an object's private fields. What counts is that it still loads.
        if not (self._is_same(was.value, now.value) or code.startswith("pickle.dumps(")):
            return DifferenceKind.RETURNS
        if now.work > max(was.work * _TIMES_THE_WORK, was.work + _LEAST_MORE_WORK):
            return DifferenceKind.COSTS
        return DifferenceKind.WARNS if set(now.warnings) - set(was.warnings) else None

    def _is_same_answer(self, expression: str, before: str, after: str) -> bool:
        if expression.endswith(".tolist()"):
            with suppress(ValueError, TypeError, SyntaxError):
                # An array's rounding errors are in proportion to its largest number.
                was, now = ast.literal_eval(before), ast.literal_eval(after)
                if all(type(each) is float for each in was):
                    most = _TOLERANCE * max(map(abs, was))
                    return all(abs(a - b) <= most for a, b in zip(was, now, strict=True))
        return self._is_same(before, after, may_grow=True)

    def _is_same(self, before: str, after: str, *, may_grow: bool = False) -> bool:
        """With `may_grow` a dict may have more keys, as an object's table of options does."""
        # An object and what takes its place are compared by what they answer afterwards.
        if before == after or (before[0] == "<" and after[0] in "<[({"):
            return True
        before, after = _ADDRESS.sub("", before), _ADDRESS.sub("", after)
        if (
            _TEXT.sub(lambda text: text[0].replace(self.old_version, self.new_version), before)
            == after
        ):
            return True
        with suppress(ValueError, SyntaxError, TypeError):
            was, now = ast.literal_eval(before), ast.literal_eval(after)
            if may_grow and was and isinstance(was, dict) and isinstance(now, dict):
                now = {key: value for key, value in now.items() if key in was}
            return is_close(was, now)
        return before == after


def _is_of_a_file(expression: str) -> bool:
    return expression.startswith("open(")


def _step_behind(expression: str, case: ReplayCase, new: CaseOutcome) -> int:
    """Return the step that made the object, or wrote the file, which an expression reads."""
    variables = re.findall(r"\w+", expression)
    makers = [n for n, step in enumerate(case.steps) if step.variable in variables]
    if _is_of_a_file(expression):
        makers = [n for n, step in enumerate(new.steps) if step.has_written]
    reaching = (n for n, step in enumerate(new.steps) if step.lines)
    return max(makers, default=max(reaching, default=len(case.steps) - 1))


def is_about_a_name(outcome: StepOutcome, code: str) -> bool:
    """Return whether a step failed for a name or a parameter that is gone. `diff` judges those."""
    if (found := _WRONG_CALL.match(outcome.value)) and f"{found[2]}=" in code:
        return True
    is_wrong_call = re.match(r"!TypeError: [\w.<>]+\(\) (missing|takes|got) ", outcome.value)
    is_withdrawn = outcome.place == "__getattr__" and outcome.is_deliberate
    return (not outcome.place or is_withdrawn) and bool(
        _LOOKUP_ERRORS & {*outcome.bases} or is_wrong_call
    )


def question(expression: str) -> str:
    """Return what an expression asks, without the number of its variable."""
    return re.sub(r"_\d+\b", "", expression)


def _shape(outcome: StepOutcome) -> str:
    """An answer that turns from yes to no has another cause than one that turns from no to yes."""
    if outcome.value in ("None", "True", "False"):
        return outcome.value
    return outcome.value[0] if outcome.value[0] in "!<" else ""


def _failed_later(variable: str, outcome: CaseOutcome) -> bool:
    """Return whether a step gave an iterator that raised only when it was used."""
    return outcome.answers.get(f"[item for _, item in zip(range(20), {variable})]", "")[:1] == "!"


def is_close(before: object, after: object) -> bool:
    """Compare plain data, and the floats in it within a tolerance."""
    match before, after:
        case (float(), float()):
            return math.isclose(before, after, rel_tol=_TOLERANCE, abs_tol=_ROUNDING_ERROR)
        case (list(first), list(second)) | (tuple(first), tuple(second)):
            return len(first) == len(second) and all(map(is_close, first, second))
        case (dict(first), dict(second)) if first.keys() == second.keys():
            return all(is_close(value, second[key]) for key, value in first.items())
    return before == after


@dataclass(frozen=True)
class DifferenceGroup:
    """Differences that seem to have one cause."""

    differences: Sequence[CallDifference]
    """The most telling comes first."""
    line: int | None
    """The changed line that goes with them most closely."""

    @property
    def is_asked_for(self) -> bool:
        return any(each.case.is_asked_for for each in self.differences)


def group_by_cause(
    differences: Sequence[CallDifference], runs: Mapping[int, int]
) -> list[DifferenceGroup]:
    """Group differences by their sort and a changed line. `runs` counts the cases of each line."""
    # An example that fails is the finding for its cause.
    of_examples = {each.sort for each in differences if each.case.is_example}
    differences = [d for d in differences if d.case.is_example or d.sort not in of_examples]
    by_sort: dict[Hashable, list[CallDifference]] = defaultdict(list)
    for each in sorted(differences, key=_most_telling_first):
        by_sort[each.subject if each.case.is_example else each.sort].append(each)
    return [group for each in by_sort.values() for group in _by_line(each, runs)]


def _most_telling_first(difference: CallDifference) -> tuple[int, ...]:
    case = difference.case
    return not case.is_usual, case.is_made_up, difference.kind, case.has_spliced_text, case.size


def _by_line(
    differences: list[CallDifference], runs: Mapping[int, int]
) -> Iterator[DifferenceGroup]:
    is_one_cause = differences[0].kind in (
        DifferenceKind.RAISES,
        DifferenceKind.OTHER_ERROR,
        DifferenceKind.WARNS,
    )
    while counts := Counter(n for each in differences for n in each.lines if n in runs):
        # Ochiai's measure: the best line is run by many cases that differ, and by few others.
        line = max(sorted(counts), key=lambda line: counts[line] / math.sqrt(runs[line]))
        yield DifferenceGroup(
            [each for each in differences if is_one_cause or line in each.lines], line
        )
        differences = [each for each in differences if not (is_one_cause or line in each.lines)]
    rest: dict[str, list[CallDifference]] = defaultdict(list)
    for each in differences:  # one attribute may be reached from many objects
        name = re.findall(r"\.(\w+)", each.expression or each.subject)[-1:]
        rest["" if is_one_cause else "".join(name) or each.subject].append(each)
    yield from (DifferenceGroup(each, None) for each in rest.values())
