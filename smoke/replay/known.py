"""What the real cases pass to each function, and do with each kind of object."""

import ast
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from tftool.smoke.replay.cases import CaseStep, ReplayCase, class_of, needed_by, variables_in
from tftool.smoke.replay.samples import samples_of
from tftool.smoke.replay.spans import NO_LITERAL, Span, literal, spans_in

_MOST_VALUES, _MOST_STEPS_FOR_AN_OBJECT = 200, 6


class CallParameter(msgspec.Struct, frozen=True):
    """A parameter of a public function in the previous release."""

    name: str
    kind: str
    default: str
    annotation: str


class PassedObject(NamedTuple):
    """What a real case passed for a parameter, and the steps that made it."""

    parameter: str
    code: str
    steps: Sequence[CaseStep]


class KnownCalls:
    """It learns from the real cases."""

    def __init__(
        self, seeds: Sequence[ReplayCase], parameters: Mapping[str, Sequence[CallParameter]]
    ) -> None:
        self.cases, self.parameters = seeds, dict(parameters)
        self.values: dict[object, list[Any]] = defaultdict(list)
        """The literals that were passed, by function and parameter, and by the parameter alone."""
        self.objects: dict[str, list[PassedObject]] = defaultdict(list)
        """The arguments that are no literals, by function."""
        self.keywords: dict[str, set[str]] = defaultdict(set)
        """The keywords that were passed, by function."""
        self.classes: dict[str, set[str]] = defaultdict(set)
        """The classes of the objects that were passed, by parameter."""
        self.uses: dict[str, list[CaseStep]] = defaultdict(list)
        """The steps that need no more than one object, by the object's class."""
        for case in seeds:
            self._learn(case)

    def parameters_of(self, step: CaseStep) -> Sequence[CallParameter]:
        """Return the parameters of what a step calls. `len(table)` does not call its subject."""
        is_own_call = step.code.partition("(")[0].endswith(step.subject.rpartition(".")[2])
        return (
            self.parameters.get(step.subject, ()) if is_own_call and step.code.endswith(")") else ()
        )

    def parameter(self, step: CaseStep, span: Span) -> CallParameter:
        """Return the parameter that takes an argument, or one that stands for its place."""
        for position, each in enumerate(self.parameters_of(step)):
            if span.argument in (position, each.name):
                return each
        return CallParameter(str(span.argument), "", "", "")

    def is_usual(self, code: str, step: CaseStep, parameter: CallParameter) -> bool:
        """Return whether the tests, the default or the annotation have a value of that type."""
        samples = samples_of(parameter.annotation)
        if code in samples:
            return True
        if code.startswith("iter("):
            return any(each.startswith("iter(") for each in samples)
        if (value := literal(code)) is NO_LITERAL:
            return False
        seen = self.values[step.subject, parameter.name]
        usual = (*seen, *map(literal, (parameter.default, *samples)))
        return any(type(each) is type(value) for each in usual)

    def _learn(self, case: ReplayCase) -> None:
        data = {
            each.variable: each.code for each in case.steps if each.variable.startswith("data_")
        }
        for number, step in (each for each in enumerate(case.steps) if each[1].subject):
            self._learn_objects(case, number)
            code = re.sub(r"\bdata_\d+\b", lambda found: data.get(found[0], found[0]), step.code)
            for span in spans_in(code):
                name = self.parameter(step, span).name
                if isinstance(span.node, ast.Name) and variables_in(span.node.id):
                    self.classes[name].add(class_of(span.node.id))
                for key in ((step.subject, name), name) if span.value is not NO_LITERAL else ():
                    if len(known := self.values[key]) < _MOST_VALUES:
                        known += [] if span.value in known[-5:] else [span.value]
            if len(used := set(variables_in(code))) == 1:
                uses = self.uses[class_of(min(used))]
                uses += [step._replace(code=code)] if len(uses) < 10 * _MOST_VALUES else []

    def _learn_objects(self, case: ReplayCase, index: int) -> None:
        step = case.steps[index]
        for span in (each for each in spans_in(step.code) if each.argument is not None):
            if isinstance(span.argument, str):
                self.keywords[step.subject].add(span.argument)
            known = self.objects[step.subject]
            if span.value is NO_LITERAL and len(known) < _MOST_VALUES:
                source = CaseStep("", step.code[span.start : span.end])
                *steps, _ = needed_by([*case.steps[:index], source], [index])
                if len(steps) <= _MOST_STEPS_FOR_AN_OBJECT:
                    known.append(PassedObject(self.parameter(step, span).name, source.code, steps))
