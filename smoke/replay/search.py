"""Looking for differences: first the real cases, then variations that reach the changed lines."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tftool.progress import Advance
from tftool.smoke.replay.cases import (
    MOST_WORK,
    TOO_SLOW,
    BothReleases,
    CaseOutcome,
    CaseStep,
    ReplayCase,
    needed_by,
    variables_in,
)
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.differences import CallDifference, Comparer, DifferenceKind, question
from tftool.smoke.replay.known import CallParameter, KnownCalls
from tftool.smoke.replay.making_up import made_up_cases
from tftool.smoke.replay.parents import Aim, Parent, Parents
from tftool.smoke.replay.variations import Variations
from tftool.smoke.testing.budget import Budget

_MOST_ROUNDS, _ROUNDS_WITHOUT_NEWS, _SEEDS_FOR_A_ROUND = 24, 3, 30
_WORK_IN_A_ROUND = 5_000_000
_PARENTS_OF_A_PATH = 4
_MOST_DIFFERENCES_OF_A_PATH = 20
_MOST_OF_A_QUESTION, _MOST_INNER_CALLS, _MOST_STORED = 100, 30, 3


@dataclass
class Search:
    """It is bounded by counts, so each run that the budget does not end finds the same."""

    changes: Changes
    comparer: Comparer
    differences: list[CallDifference] = field(default_factory=list)
    runs: Counter[int] = field(default_factory=Counter)
    """How many cases ran each changed line."""
    compared: int = 0
    is_complete: bool = True
    import_error: str = ""
    """Why a case could not import the previous release."""
    _parents: Parents = field(default_factory=Parents)
    _jumps: set[int] = field(default_factory=set)
    _counts: Counter[Hashable] = field(default_factory=Counter)
    _inner_cases: list[ReplayCase] = field(default_factory=list)
    """They call a function directly that a real case calls only through another."""
    _stored_cases: list[ReplayCase] = field(default_factory=list)
    """They start with what a real case left behind on the previous release."""
    _novel: set[ReplayCase] = field(default_factory=set)
    """What only the new release accepts would differ in every case that it is put into."""
    _known: set[str] = field(default_factory=set)
    """The questions whose answers have differed often enough."""
    _tried: set[int] = field(default_factory=set)

    def run(
        self,
        seeds: Sequence[ReplayCase],
        parameters: Mapping[str, Sequence[CallParameter]],
        releases: BothReleases,
        budget: Budget,
        advance: Advance,
    ) -> None:
        """Run the real cases, and then rounds of variations until those show nothing new."""
        share = budget.share(0.4)
        self._run(sorted(seeds, key=self._distance), releases, share)
        self.is_complete = bool(share.left)
        inner = list(self._inner_cases)
        self._run([*inner, *self._stored_cases], releases, budget)
        real = [each for each in (*seeds, *inner) if each not in self._novel]
        calls = KnownCalls(real, parameters)
        made_up = made_up_cases(self.changes, real, calls, releases.old, budget.left / 8)
        self._run(made_up, releases, share := budget.share(0.2))
        self.is_complete &= bool(share.left)
        more_rounds = (len(seeds) + len(made_up)) // _SEEDS_FOR_A_ROUND
        patience = _ROUNDS_WITHOUT_NEWS + min(more_rounds, _MOST_ROUNDS // 3)
        self._vary(Variations(calls, self.changes), patience, releases, budget, advance)
        self.is_complete &= bool(budget.left)

    def _vary(
        self,
        variations: Variations,
        patience: int,
        releases: BothReleases,
        budget: Budget,
        advance: Advance,
    ) -> None:
        """Run rounds until `patience` of them in a row show nothing new."""
        quiet = 0
        for number in range(_MOST_ROUNDS):
            if not (budget.left and self._parents) or (self.is_complete and quiet == patience):
                break
            advance(number, _MOST_ROUNDS)
            known = self._knowledge
            if self.is_complete:
                share = budget.share(0.4)
                self._run(self._new_cases(self._parents.by_count(), variations), releases, share)
                self.is_complete = bool(share.left)
            else:  # such a run need not repeat itself, so it can keep slow cases to their share
                aims = self._parents.by_the_clock(budget.seconds / 8)
                self._run(self._new_cases(aims, variations), releases, budget)
            quiet = quiet + 1 if self._knowledge == known else 0

    def _distance(self, case: ReplayCase) -> tuple[bool, bool, bool]:
        """If the time is short, it goes to the cases that name changed code."""
        words = {word for step in case.steps for word in step.subject.split(".")[1:]}
        return not case.is_asked_for, case.is_example, words.isdisjoint(self.changes.words)

    @property
    def _knowledge(self) -> tuple[int, int]:
        return len(self._jumps), len({each.sort for each in self.differences})

    def _run(self, cases: Sequence[ReplayCase], releases: BothReleases, budget: Budget) -> None:
        self._tried.update(hash(each.steps) for each in cases)
        for case, was, now in releases.run(cases, budget.left) if cases else ():
            self.note(case, was, now)

    def note(self, case: ReplayCase, was: CaseOutcome, now: CaseOutcome) -> None:
        """Take in what one case did."""
        if was.steps and was.steps[0].has_failed and case.steps[0].code.startswith("import "):
            self.import_error = was.steps[0].value.removeprefix("!")
            return
        if case.is_made_up and any(each.has_failed for each in was.steps[-1:]):
            return  # its arguments do not fit
        self.compared += 1
        changed = self.changes.function_at
        lines = {n for step in (*now.steps, now.looking) for n in step.lines if n in changed}
        self.runs.update(lines)
        found = self.comparer.difference(case, was, now, () if case.is_asked_for else self._known)
        if found:
            self._keep_difference(found)
        if case.stored:
            # Files that both releases read alike can be varied, as those of a test are.
            plain = replace(case, stored="", is_varied=True)
            if case.stored == "files" and not self.comparer.difference(plain, was, now):
                self._keep_parent(plain, was, now, lines)
            return
        pairs = zip(was.steps, now.steps, strict=False)
        if not case.is_varied and any(a.has_failed and not b.has_failed for a, b in pairs):
            self._novel.add(case)
        self._keep_inner_calls(case, was)
        # A release that writes another format must still read the earlier one.
        if not (case.is_varied or case.is_example or (found and not found.expression)):
            self._keep_stored(replace(case, is_asked_for=False, is_of_a_removed_test=False), was)
        # A case that differs already would only lead to the same difference again.
        is_spent = found and not found.expression and found.kind is not DifferenceKind.WARNS
        is_new = not now.jumps <= self._jumps
        self._jumps |= now.jumps
        is_promising = not case.is_varied or (is_new and case.is_usual)
        if is_promising and was.steps and now.steps and not (is_spent or case.is_example):
            self._keep_parent(case, was, now, lines)

    def _has_room(self, key: Hashable, most: int) -> bool:
        """Count one more of a kind, and return whether there are still few enough."""
        self._counts[key] += 1
        return self._counts[key] <= most

    def _keep_difference(self, found: CallDifference) -> None:
        asked = question(found.expression)
        if asked and not self._has_room(("question", asked), _MOST_OF_A_QUESTION):
            self._known.add(asked)
        path = "difference", found.sort, found.lines, found.subject, found.case.is_usual
        if self._has_room(path, _MOST_DIFFERENCES_OF_A_PATH) or found.case.is_asked_for:
            self.differences.append(found)

    def _keep_parent(
        self, case: ReplayCase, was: CaseOutcome, now: CaseOutcome, lines: set[int]
    ) -> None:
        work = sum(step.work for step in (*now.steps, *was.steps, now.looking))
        path = "parent", now.jumps, tuple(each.subject for each in case.steps[-2:])
        if work > MOST_WORK or any(step.value == TOO_SLOW for step in was.steps):
            return
        if not self._has_room(path, _PARENTS_OF_A_PATH * (1 if now.jumps else 5)):
            return
        if lines or now.jumps or self.changes.has_more:
            ran, seconds = [step.lines for step in now.steps], max(was.seconds, now.seconds)
            self._parents.add(Parent(case, ran, now.seen, work, seconds), lines)

    def _keep_inner_calls(self, case: ReplayCase, was: CaseOutcome) -> None:
        direct = {each.subject for each in case.steps if each.code.endswith(")")}
        for code, subject in () if case.is_example else was.inner_calls:
            if subject not in direct and self._has_room(("inner", subject), _MOST_INNER_CALLS):
                start = CaseStep("", f"import {subject.partition('.')[0]}")
                steps = case.steps if variables_in(code.partition("(")[0]) else (start,)
                call = CaseStep("result_999", code, subject)
                is_named = any(each.subject == subject for each in case.steps)
                self._inner_cases.append(ReplayCase((*steps, call), is_made_up=not is_named))

    def _keep_stored(self, case: ReplayCase, was: CaseOutcome) -> None:
        """Make cases that give the new release the files and the pickles of the previous one."""
        given = {each.code for each in case.steps}
        files = [CaseStep("", code) for code in was.restoring]
        is_written = any(each.writes_a_file and each.code not in given for each in files)
        if is_written and self._has_room(("files", case.steps[-1].subject), _MOST_STORED):
            # The earlier steps may write over the files, so the last call is also made alone.
            for steps in dict.fromkeys([case.steps, needed_by(case.steps, [len(case.steps) - 1])]):
                self._stored_cases.append(replace(case, steps=(*files, *steps), stored="files"))
        for number, step in enumerate(case.steps):
            data = was.pickles.get(step.variable)
            if data and step.subject and self._has_room(("pickle", step.subject), _MOST_STORED):
                loading = step._replace(code=f"pickle.loads({data})")
                steps = *case.steps[:number], CaseStep("", "import pickle"), loading
                steps += case.steps[number + 1 :]
                self._stored_cases.append(replace(case, steps=steps, stored="pickle"))

    @property
    def reached(self) -> set[str]:
        """The changed functions in which a case ran a changed line."""
        return {self.changes.function_at[line].name for line in self.runs}

    def _new_cases(self, aims: Sequence[Aim], variations: Variations) -> list[ReplayCase]:
        cases, work = [], 0
        for aim in aims:
            if work >= _WORK_IN_A_ROUND:
                break
            case = variations.of(aim.parent.case, aim.indexes, aim.seen)
            if hash(case.steps) not in self._tried:
                self._tried.add(hash(case.steps))
                cases.append(case)
                work += aim.parent.work
        return cases
