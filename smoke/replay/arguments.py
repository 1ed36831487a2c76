"""Varying what the calls of a case are given."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from tftool.smoke.replay.cases import CaseStep, ReplayCase, class_of, variables_in
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.known import CallParameter, KnownCalls
from tftool.smoke.replay.nearby import NearbyValues, as_text
from tftool.smoke.replay.samples import samples_of
from tftool.smoke.replay.spans import Span, spans_in, without_argument

_OF_ANY_KIND = (
    *("None", "True", "False", "0", "1", "3", "-1", "1.5", "''", "'a'", "b''"),
    *("[]", "[1]", "()", "{}", "{'a': 1}", "object()", "(lambda *args: True)"),
)
_WITHOUT_LENGTH = "type('Items', (), {{'__iter__': lambda self: iter({})}})()"
# Each has a statement to put before the call, and a template for the argument.
_OTHER_CALLABLES = (
    ("import functools", "functools.partial({})"),
    ("", "(lambda *args, **options: iter(({})(*args, **options)))"),
    ("", "(lambda *args, **options: (({})(*args, **options), None)[1])"),
)
_OTHER_TEXTS = (
    ("class Text(str): pass", "Text({})"),
    ("import pathlib", "pathlib.Path({})"),
    ("", "str.encode({})"),
    ("import uuid", "uuid.UUID(int=len({}))"),
)
_OTHER_CONTAINERS = (("import types", "types.MappingProxyType({})"), ("", "frozenset({})"))
_OTHER_NUMBERS = (
    ("import decimal", "decimal.Decimal('{}')"),
    ("class Number(int): pass", "Number({})"),
)
_NEVER_VARIED = re.compile(r"pickle\.|\w+\.__exit__|import os; os\.makedirs")
MOST_STEPS = 30


class ArgumentVariations:
    """Each public method varies a case at or near a step, or returns None where it cannot."""

    def __init__(self, known: KnownCalls, changes: Changes, chance: random.Random) -> None:
        self._chance, self._known, self._nearby = chance, known, NearbyValues(changes, chance)
        self._optional = lru_cache(maxsize=20_000)(self._find_optional)
        self.seen: Sequence[str] = ()
        """The names, texts and numbers that the changed lines worked with in this case."""

    def _choose_span(self, case: ReplayCase, index: int) -> tuple[int, Span] | None:
        """Choose what to vary: in a step, in what it uses, or where a value is that was seen."""
        chance, step = self._chance, case.steps[index]
        if self.seen and chance.random() < 0.5:
            spans = [(n, s) for n, each in enumerate(case.steps) for s in _spans_to_vary(each)]
            if seen := [(n, span) for n, span in spans if self._was_seen(case.steps[n], span)]:
                return chance.choice(seen)
        inputs = [n for n, each in enumerate(case.steps[:index]) if _is_input(each, step)]
        has_files = any(case.steps[n].writes_a_file for n in inputs)
        if inputs and (chance.random() < (0.7 if has_files else 0.4) or not _spans_to_vary(step)):
            index = chance.choice(inputs)
        if not (own := _spans_to_vary(case.steps[index])):
            return None
        weights = [3 if isinstance(each.value, str | bytes) else 1 for each in own]
        return index, chance.choices(own, weights)[0]

    def _was_seen(self, step: CaseStep, span: Span) -> bool:
        name = span.keyword or self._known.parameter(step, span).name
        return (name.isidentifier() and name in self.seen) or bool(self._parts_seen(span))

    def _parts_seen(self, span: Span) -> list[str]:
        """Return the parts of a literal that a changed line worked with."""
        if type(span.value) in (int, float):
            return [each for each in self.seen if each == str(span.value)]
        text = as_text(span.value) if isinstance(span.value, str | bytes) else ""
        return [each for each in self.seen if each and each in text]

    def change_text(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Change the part of a text that a changed line worked with, or make a slip in it."""
        if not (chosen := self._choose_span(case, index)):
            return None
        (index, span), chance = chosen, self._chance
        if not (isinstance(span.value, str | bytes) and span.value):
            return None
        whole, step = as_text(span.value), case.steps[index]
        word = chance.choice(re.findall(r"\w+", whole) or [whole])
        part = chance.choice([*self._parts_seen(span) * 2, whole, word])
        is_a_slip = part == whole or chance.random() < 0.5
        change = self._nearby.with_a_slip if is_a_slip else self._nearby.with_another_part
        code = span.replaced(step.code, change(span.value, part))
        case = case.with_step(index, step._replace(code=code))
        return case if is_a_slip else replace(case, has_spliced_text=True)

    def drop_entry(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Leave a key or a line out of a file or a text, which shows what is no longer optional."""
        if not (chosen := self._choose_span(case, index)):
            return None
        index, span = chosen
        text = isinstance(span.value, str | bytes) and self._nearby.without_an_entry(span.value)
        step = case.steps[index]
        return (
            case.with_step(index, step._replace(code=span.replaced(step.code, text)))
            if text
            else None
        )

    def change_value(self, case: ReplayCase, index: int) -> ReplayCase | None:
        if not (chosen := self._choose_span(case, index)):
            return None
        (index, span), chance = chosen, self._chance
        step = case.steps[index]
        if _is_a_function(step.code[span.start : span.end], case) and chance.random() < 0.5:
            return self._in_disguise(case, index, span)
        if step.code.startswith("import "):
            code = span.replaced(step.code, self._nearby.near(span, "", ()) or "''")
            return case.with_step(index, step._replace(code=code))
        parameter, luck = self._known.parameter(step, span), chance.random()
        source, known = (
            step.code[span.start : span.end],
            self._known.values[step.subject, parameter.name],
        )
        if isinstance(span.value, str) and parameter.kind and chance.random() < 0.3:
            # What other functions take under this name, such as a URL, is likely to fit here too.
            known = [e for e in self._known.values[parameter.name] if isinstance(e, str)] or known
        is_last = span.argument is not None and span.end == len(step.code) - 1
        if (isinstance(span.argument, str) or (is_last and parameter.default)) and luck < 0.1:
            return case.with_step(index, step._replace(code=without_argument(step.code, span)))
        text = self._nearby.near(span, source, known) if luck < 0.75 else None
        is_usual = text is not None
        is_spliced = is_usual and isinstance(span.value, str | bytes)
        if text is None:
            others = [f"iter({source})", _WITHOUT_LENGTH.format(source), f"tuple({source})"]
            others = others * 2 if source.startswith(("data_", "[", "(")) else []
            others += [f"{source} + 0.5"] * 4 if type(span.value) is int else []
            others += samples_of(parameter.annotation) * 3
            if known and span.argument is not None:
                others += [ascii(chance.choice(known)) for _ in range(8)]
            text = chance.choice([*_OF_ANY_KIND, "None", "None", *others])
            text = ascii(span.value + 0.5) if text == f"{source} + 0.5" else text
            is_usual = span.argument is not None and self._known.is_usual(text, step, parameter)
        code = span.replaced(step.code, text)
        if text.startswith("iter(data_") and chance.random() < 0.5:
            code = re.sub(r"\bdata_\d+\b", r"iter(\g<0>)", step.code)
        case = case.with_step(index, step._replace(code=code), is_usual=is_usual)
        return replace(case, has_spliced_text=True) if is_spliced else case

    def add_keyword(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Pass an optional argument to any call, since one that ran no changed line may matter."""
        chance = self._chance
        if not (calls := [n for n, each in enumerate(case.steps) if self._optional(each)]):
            return None
        step = case.steps[index := chance.choice(calls)]
        optional = self._optional(step)
        [parameter] = chance.choices(optional, [1 + 4 * (e.name in self.seen) for e in optional])
        known = (
            self._known.values[step.subject, parameter.name] or self._known.values[parameter.name]
        )
        classes = self._known.classes[parameter.name]
        objects = [s.variable for s in case.steps[:index] if class_of(s.variable) in classes]
        # If the default is None, what another function takes under that name is usual here too.
        alike = [chance.choice(objects)] if objects else []
        alike += [ascii(chance.choice(known))] if known else []
        texts = alike * 4 + samples_of(parameter.annotation)
        for span in spans_in(parameter.default)[:1]:
            texts += [self._nearby.near(span, parameter.default, known) or "None"] * 3
        text = chance.choice([*texts, "None", "None", chance.choice(_OF_ANY_KIND)])
        is_usual = self._known.is_usual(text, step, parameter) or (
            text in alike and text != "None" and parameter.default == "None"
        )
        return case.with_step(index, _with_keyword(step, parameter.name, text), is_usual=is_usual)

    def _find_optional(self, step: CaseStep) -> list[CallParameter]:
        given = {self._known.parameter(step, span).name for span in spans_in(step.code)}
        parameters = list(self._known.parameters_of(step))
        if parameters and parameters[-1].kind == "VAR_KEYWORD":
            # Its options are what the tests pass it, or pass elsewhere and the change mentions.
            mentioned = (each for each in self._nearby.names if self._known.values[each])
            names = {*self._known.keywords[step.subject], *mentioned} - {e.name for e in parameters}
            parameters += [
                CallParameter(name, "KEYWORD_ONLY", "None", "") for name in sorted(names)
            ]
        return [
            each
            for each in parameters
            if each.default and each.name not in given and not each.name.startswith("_")
        ]

    def borrow_argument(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Give a call an object that another test gives the same function."""
        calls = [n for n, each in enumerate(case.steps) if self._known.objects.get(each.subject)]
        if not calls or len(case.steps) >= MOST_STEPS:
            return None
        step = case.steps[index := self._chance.choice(calls)]
        argument = self._chance.choice(self._known.objects[step.subject])
        own = {each.variable for each in argument.steps}

        def renamed(code: str) -> str:
            ending = f"{len(case.steps):02}0"
            return re.sub(r"\w+", lambda name: name[0] + ending * (name[0] in own), code)

        arguments = (each for each in spans_in(step.code) if each.argument is not None)
        spans = [e for e in arguments if self._known.parameter(step, e).name == argument.parameter]
        if spans and self._known.parameters_of(step):
            step = step._replace(code=spans[0].replaced(step.code, renamed(argument.code)))
        elif any(each.name == argument.parameter for each in self._optional(step)):
            step = _with_keyword(step, argument.parameter, renamed(argument.code))
        else:
            return None
        before = (CaseStep(renamed(e.variable), renamed(e.code), e.subject) for e in argument.steps)
        return case.with_step(index, *before, step)

    def disguise(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Put another type in the place of a class or an argument, where users may do the same."""
        step = case.steps[index]
        if (
            found := re.match(r"([\w.]+\.([A-Z]\w*))\(", step.code)
        ) and self._chance.random() < 0.3:
            subclass = CaseStep("", f"class {found[2]}({found[1]}): pass")
            step = step._replace(code=step.code[found.start(2) :])
            return case.with_step(index, subclass, step) if step.subject == found[1] else None
        chosen = self._choose_span(case, index)
        return self._in_disguise(case, *chosen) if chosen else None

    def _in_disguise(self, case: ReplayCase, index: int, span: Span) -> ReplayCase | None:
        step = case.steps[index]
        if not (step.subject or step.variable.startswith("data_")):
            return None
        source = step.code[span.start : span.end]
        if _is_a_function(source, case):
            start, template = self._chance.choice(_OTHER_CALLABLES)
        elif isinstance(span.value, str):
            start, template = self._chance.choice(_OTHER_TEXTS)
        elif type(span.value) in (int, float):
            start, template = self._chance.choice(_OTHER_NUMBERS)
        elif source.startswith("data_"):
            start, template = self._chance.choice(_OTHER_CONTAINERS)
        else:
            return None
        step = step._replace(code=span.replaced(step.code, template.format(source)))
        before = [CaseStep("", start)] if start else []
        return case.with_step(index, *before, step, is_usual=False)

    def name_argument(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Pass an argument by keyword to a test's function, which the wheel may have wrapped.

        A function without parameters gets one for that.
        """
        step = case.steps[index]
        pattern = rf"(?m)^(?:async )?def {re.escape(step.code.partition('(')[0])}\(([^*/]*?)\)"
        heads = ((n, re.search(pattern, each.code)) for n, each in enumerate(case.steps))
        number, head = next((each for each in heads if each[1]), (0, None))
        if not head or number == index:
            return None
        by_position = [each for each in spans_in(step.code) if isinstance(each.argument, int)]
        names = re.findall(r"(?:^|, )(\w+)", head[1])
        if 0 < len(by_position) <= len(names):
            start, name = by_position[-1].start, names[len(by_position) - 1]
            code = f"{step.code[:start]}{name}={step.code[start:]}"
            return case.with_step(index, step._replace(code=code))
        if names:
            return None
        code = f"{head.string[: head.end(1)]}option{head.string[head.end(1) :]}"
        case = case.with_step(number, case.steps[number]._replace(code=code))
        return case.with_step(index, _with_keyword(step, "option", "1"))


def _spans_to_vary(step: CaseStep) -> Sequence[Span]:
    """Return what may be varied in a step. Of a file or a variable, that is only the value."""
    spans = () if _NEVER_VARIED.match(step.code) else spans_in(step.code)
    return spans[-1:] if step.code.startswith("import ") else spans


def _is_a_function(source: str, case: ReplayCase) -> bool:
    is_defined = any(each.code.startswith(f"def {source}(") for each in case.steps)
    return is_defined or source.startswith("lambda")


def _is_input(earlier: CaseStep, step: CaseStep) -> bool:
    return earlier.writes_a_file or earlier.variable in variables_in(step.code)


def _with_keyword(step: CaseStep, name: str, text: str) -> CaseStep:
    start = step.code[:-1] + ("" if step.code.endswith("()") else ", ")
    return step._replace(code=f"{start}{name}={text})")
