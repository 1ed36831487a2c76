"""Making cases that lie near a real one."""

import random
import re
from collections.abc import Callable, Sequence

from tftool.smoke.replay.arguments import MOST_STEPS, ArgumentVariations
from tftool.smoke.replay.cases import CaseStep, ReplayCase, class_of, variables_in
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.definitions import Definitions
from tftool.smoke.replay.known import KnownCalls

_COPIES = {"copy": "copy.copy({})", "deepcopy": "copy.deepcopy({})"}
_COPIES |= {"reduce": "pickle.loads(pickle.dumps({}))"}


class Variations:
    """It varies arguments, definitions, and the steps themselves."""

    def __init__(self, known: KnownCalls, changes: Changes) -> None:
        self._chance, self._known = random.Random(0), known
        self._arguments = arguments = ArgumentVariations(known, changes, self._chance)
        self._ways: dict[Callable[[ReplayCase, int], ReplayCase | None], int] = {
            arguments.change_value: 34,
            arguments.change_text: 14,
            arguments.add_keyword: 18,
            Definitions(known.cases, self._chance).vary: 12,
            self._add_use: 8,
            arguments.borrow_argument: 5,
            arguments.disguise: 5,
            arguments.drop_entry: 4,
            self._repeat_or_drop: 3,
            arguments.name_argument: 2,
            self._add_copy: 2,
        }

    def of(self, case: ReplayCase, indexes: Sequence[int], seen: Sequence[str] = ()) -> ReplayCase:
        """Return a case with a few changes, mostly at `indexes` or in what was `seen`."""
        self._arguments.seen = seen
        for _ in range(self._chance.choice((1, 1, 1, 2, 2, 3))):
            is_anywhere = self._chance.random() < 0.4 or not indexes
            index = self._chance.choice(range(len(case.steps)) if is_anywhere else indexes)
            index = min(index, len(case.steps) - 1)  # a step may have been dropped
            [way] = self._chance.choices(list(self._ways), weights=list(self._ways.values()))
            case = way(case, index) or self._arguments.change_value(case, index) or case
        return case

    def _repeat_or_drop(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Make a call twice, or leave out one whose value no later step uses."""
        step, later = case.steps[index], case.steps[index + 1 :]
        if not step.subject or len(case.steps) >= MOST_STEPS:
            return None
        is_used = any(step.variable in variables_in(each.code) for each in later)
        may_drop = step.variable and later and not is_used and self._chance.random() < 0.5
        other = step.variable and f"{class_of(step.variable)}_{200 + len(case.steps)}"
        return case.with_step(index, *([] if may_drop else [step._replace(variable=other), step]))

    def _add_use(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Do to an object what another test does to one of its class."""
        variable = self._object_at(case, index)
        uses = self._known.uses.get(class_of(variable))
        if not uses or len(case.steps) >= MOST_STEPS:
            return None
        use = self._chance.choice(uses)
        code = re.sub(rf"\b{variables_in(use.code)[0]}\b", variable, use.code)
        name = use.variable and f"{class_of(use.variable)}_{100 + len(case.steps)}"
        return case.with_step(index, case.steps[index], CaseStep(name, code, use.subject))

    def _add_copy(self, case: ReplayCase, index: int) -> ReplayCase | None:
        step = case.steps[index]
        if not (variable := self._object_at(case, index)) or not step.subject:
            return None
        maker = next(each for each in case.steps if each.variable == variable)
        method, template = self._chance.choice(sorted(_COPIES.items()))
        copy = CaseStep(variable, template.format(variable), f"{maker.subject}.__{method}__")
        start = CaseStep("", f"import {template.partition('.')[0]}")
        return case.with_step(index, step, start, copy) if maker.subject else None

    def _object_at(self, case: ReplayCase, index: int) -> str:
        step, made = case.steps[index], {each.variable for each in case.steps[: index + 1]}
        names = (each for each in (*variables_in(step.code), step.variable) if each in made)
        objects = [each for each in names if each and not each.startswith(("data_", "result_"))]
        return self._chance.choice(objects) if objects else ""
