"""Making cases that lie near a real one."""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from keyword import iskeyword
from typing import Any, NamedTuple

import msgspec

from tftool.smoke.replay.cases import CaseStep, ReplayCase, needed_by, variables_in
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.spans import (
    NO_LITERAL,
    Span,
    length_of,
    literal,
    spans_in,
    with_items,
    without_argument,
)

_TOKEN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_NOT_ASCII = ("é", "\u200d", "\u0301", "\u0661", "\U00017000")
"""A letter, a joiner, an accent, a digit, and a character that has no name."""
_AWKWARD = (*" \n\t\a./\\:,;-_'\"#$%&*+?@=!|~^()[]{}<>0aA", "\r\n", *_NOT_ASCII)
_NUMBERS = (0, 1, -1, 2, 3, 10, 100, 1000, 0.5)
_OF_ANY_KIND = ("None", "True", "False", "0", "1", "3", "1.5", "''", "'a'", "b''", "[]", "()", "{}")
_WITHOUT_LENGTH = "type('Items', (), {{'__iter__': lambda self: iter({})}})()"
_COPIES = {"copy": "copy.copy({})", "deepcopy": "copy.deepcopy({})"}
_COPIES |= {"reduce": "pickle.loads(pickle.dumps({}))"}
# Each has a statement to put before the call, and a template for the argument.
_OTHER_CALLABLES = (
    ("import functools", "functools.partial({})"),
    ("", "(lambda *args, **options: iter(({})(*args, **options)))"),
)
_OTHER_TEXTS = (
    ("class Text(str): pass", "Text({})"),
    ("import pathlib", "pathlib.Path({})"),
    ("", "{}.encode()"),
)
_OTHER_CONTAINERS = (("import types", "types.MappingProxyType({})"), ("", "frozenset({})"))
_LONGEST_TEXT, _MOST_STEPS, _MOST_VALUES, _MOST_BORROWED_STEPS = 2000, 30, 200, 6


class CallParameter(msgspec.Struct, frozen=True):
    """A parameter of a public function in the previous release."""

    name: str
    kind: str
    default: str
    annotation: str


class _Argument(NamedTuple):
    """What a real case passed for a parameter, and the steps that made it."""

    parameter: str
    code: str
    steps: Sequence[CaseStep]


class Variations:
    """It learns from the real cases which arguments there are, and varies one thing at a time."""

    def __init__(
        self,
        seeds: Iterable[ReplayCase],
        parameters: Mapping[str, Sequence[CallParameter]],
        changes: Changes,
    ) -> None:
        self._chance, self._parameters = random.Random(0), parameters
        self._values: dict[object, list[Any]] = defaultdict(list)
        """The literals that were passed, by function and parameter, and by the parameter alone."""
        self._uses: dict[str, list[CaseStep]] = defaultdict(list)
        """The steps that need no more than one object, by the object's class."""
        self._classes: dict[str, set[str]] = defaultdict(set)
        """The classes of the objects that were passed, by parameter."""
        self._optional = lru_cache(maxsize=20_000)(self._find_optional)
        self._objects: dict[str, list[_Argument]] = defaultdict(list)
        """The arguments that are no literals, by function."""
        self._keywords: dict[str, dict[str, None]] = defaultdict(dict)
        """The keywords that were passed, by function."""
        self._ways: dict[Callable[[ReplayCase, int], ReplayCase | None], int] = {
            self._change_value: 54,
            self._add_keyword: 21,
            self._add_use: 10,
            self._borrow_argument: 7,
            self._disguise: 4,
            self._repeat_or_drop: 2,
            self._add_copy: 2,
        }
        for case in seeds:
            self._learn(case)
        constants = [*changes.constants * 3, *changes.nearby_constants]
        self._numbers = [each for each in constants if isinstance(each, int | float)]
        texts = [_as_text(each) for each in constants if isinstance(each, str | bytes)]
        short = [each for each in texts if 0 < len(each) <= 20]
        self._names = [each for each in dict.fromkeys(short) if _is_a_name(each)]
        self._words = [*short * 3, *(word for t in texts for word in _TOKEN.findall(t[:200]))]

    def of(self, case: ReplayCase, indexes: Sequence[int]) -> ReplayCase:
        """Return a case with a few changes. `indexes` are the steps that matter most."""
        for _ in range(self._chance.choice((1, 1, 1, 2, 2, 3))):
            is_anywhere = self._chance.random() < 0.4 or not indexes
            index = self._chance.choice(range(len(case.steps)) if is_anywhere else indexes)
            index = min(index, len(case.steps) - 1)  # a step may have been dropped
            [way] = self._chance.choices(list(self._ways), weights=list(self._ways.values()))
            case = way(case, index) or self._change_value(case, index) or case
        return case

    def _learn(self, case: ReplayCase) -> None:
        data = {
            each.variable: each.code for each in case.steps if each.variable.startswith("data_")
        }
        for number, step in (each for each in enumerate(case.steps) if each[1].subject):
            self._learn_objects(case, number)
            code = re.sub(r"\bdata_\d+\b", lambda found: data.get(found[0], found[0]), step.code)
            for span in spans_in(code):
                name = self._parameter(step, span).name
                if isinstance(span.node, ast.Name) and variables_in(span.node.id):
                    self._classes[name].add(_class_of(span.node.id))
                for key in ((step.subject, name), name) if span.value is not NO_LITERAL else ():
                    if len(known := self._values[key]) < _MOST_VALUES:
                        known += [] if span.value in known[-5:] else [span.value]
            if len(used := set(variables_in(code))) == 1:
                uses = self._uses[_class_of(min(used))]
                uses += [step._replace(code=code)] if len(uses) < 10 * _MOST_VALUES else []

    def _learn_objects(self, case: ReplayCase, index: int) -> None:
        step = case.steps[index]
        for span in (each for each in spans_in(step.code) if each.argument is not None):
            if isinstance(span.argument, str):
                self._keywords[step.subject][span.argument] = None
            if (
                span.value is NO_LITERAL
                and len(known := self._objects[step.subject]) < _MOST_VALUES
            ):
                source = CaseStep("", step.code[span.start : span.end])
                *steps, _ = needed_by([*case.steps[:index], source], [index])
                if len(steps) <= _MOST_BORROWED_STEPS:
                    known.append(_Argument(self._parameter(step, span).name, source.code, steps))

    def _parameters_of(self, step: CaseStep) -> Sequence[CallParameter]:
        """A step such as `len(table)` has a subject too, and does not call it."""
        is_own_call = step.code.partition("(")[0].endswith(step.subject.rpartition(".")[2])
        return (
            self._parameters.get(step.subject, ())
            if is_own_call and step.code.endswith(")")
            else ()
        )

    def _parameter(self, step: CaseStep, span: Span) -> CallParameter:
        for position, each in enumerate(self._parameters_of(step)):
            if span.argument in (position, each.name):
                return each
        return CallParameter(str(span.argument), "", "", "")

    def _is_usual(self, code: str, step: CaseStep, parameter: CallParameter) -> bool:
        """Return whether the tests, the default or the annotation have a value of that type."""
        if code.startswith("iter("):
            return "Iterable" in parameter.annotation
        if (value := literal(code)) is NO_LITERAL:
            return False
        seen = (*self._values[step.subject, parameter.name], literal(parameter.default))
        words = "None|Optional" if value is None else type(value).__name__
        in_annotation = rf"(?i)(^|\| |class '|Union\[|Optional\[|^typing\.)({words})\b"
        is_seen = any(type(each) is type(value) for each in seen)
        return is_seen or bool(re.search(in_annotation, parameter.annotation))

    # The ways to vary a case. Each returns None where it does not apply.

    def _change_value(self, case: ReplayCase, index: int) -> ReplayCase | None:
        chance, step = self._chance, case.steps[index]
        inputs = [
            n for n, each in enumerate(case.steps) if each.variable in variables_in(step.code)
        ]
        inputs += [n for n, each in enumerate(case.steps[:index]) if each.writes_a_file]
        if inputs and (chance.random() < 0.4 or not spans_in(step.code)):
            step = case.steps[index := chance.choice(inputs)]
        if not (spans := spans_in(step.code)) or re.match(r"pickle\.|\w+\.__exit__", step.code):
            return None
        if step.code.startswith("import "):  # of a file or a variable, only the value is varied
            code = spans[-1].replaced(step.code, self._near(spans[-1], "", ()) or "''")
            return case.with_step(index, step._replace(code=code))
        [span] = chance.choices(
            spans, [3 if isinstance(s.value, str | bytes) else 1 for s in spans]
        )
        parameter, luck = self._parameter(step, span), chance.random()
        source, known = step.code[span.start : span.end], self._values[step.subject, parameter.name]
        is_last = span.argument is not None and span.end == len(step.code) - 1
        if (isinstance(span.argument, str) or (is_last and parameter.default)) and luck < 0.1:
            return case.with_step(index, step._replace(code=without_argument(step.code, span)))
        text = self._near(span, source, known) if luck < 0.75 else None
        is_usual = text is not None
        if text is None:
            others = [f"iter({source})", _WITHOUT_LENGTH.format(source), f"tuple({source})"]
            others = others * 2 if source.startswith(("data_", "[", "(")) else []
            others += [f"{source} + 0.5"] * 4 if type(span.value) is int else []
            if known and span.argument is not None:
                others += [ascii(chance.choice(known)) for _ in range(8)]
            text = chance.choice([*_OF_ANY_KIND, "None", "None", *others])
            text = ascii(span.value + 0.5) if text == f"{source} + 0.5" else text
            is_usual = span.argument is not None and self._is_usual(text, step, parameter)
        code = span.replaced(step.code, text)
        if text.startswith("iter(data_") and chance.random() < 0.5:
            code = re.sub(r"\bdata_\d+\b", r"iter(\g<0>)", step.code)
        return case.with_step(index, step._replace(code=code), is_usual=is_usual)

    def _add_keyword(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Pass an optional argument to any call, since one that ran no changed line may matter."""
        chance = self._chance
        if not (calls := [n for n, each in enumerate(case.steps) if self._optional(each)]):
            return None
        step = case.steps[index := chance.choice(calls)]
        parameter = chance.choice(self._optional(step))
        known = self._values[step.subject, parameter.name] or self._values[parameter.name]
        classes = self._classes[parameter.name]
        objects = [s.variable for s in case.steps[:index] if _class_of(s.variable) in classes]
        # If the default is None, what another function takes under that name is usual here too.
        alike = [chance.choice(objects)] if objects else []
        alike += [ascii(chance.choice(known))] if known else []
        texts = alike * 4
        for span in spans_in(parameter.default)[:1]:
            texts += [self._near(span, parameter.default, known) or "None"] * 3
        text = chance.choice([*texts, "None", "None", chance.choice(_OF_ANY_KIND)])
        is_usual = self._is_usual(text, step, parameter) or (
            text in alike and text != "None" and parameter.default == "None"
        )
        return case.with_step(index, _with_keyword(step, parameter.name, text), is_usual=is_usual)

    def _find_optional(self, step: CaseStep) -> list[CallParameter]:
        given = {self._parameter(step, span).name for span in spans_in(step.code)}
        parameters = list(self._parameters_of(step))
        if parameters and parameters[-1].kind == "VAR_KEYWORD":
            # Its options are what the tests pass it, or pass elsewhere and the change mentions.
            mentioned = (each for each in self._names if self._values[each])
            names = {*self._keywords[step.subject], *mentioned} - {e.name for e in parameters}
            parameters += [
                CallParameter(name, "KEYWORD_ONLY", "None", "") for name in sorted(names)
            ]
        return [
            each
            for each in parameters
            if each.default and each.name not in given and not each.name.startswith("_")
        ]

    def _borrow_argument(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Give a call an object that another test gives the same function."""
        calls = [n for n, each in enumerate(case.steps) if self._objects.get(each.subject)]
        if not calls or len(case.steps) >= _MOST_STEPS:
            return None
        step = case.steps[index := self._chance.choice(calls)]
        argument = self._chance.choice(self._objects[step.subject])
        own = {each.variable for each in argument.steps}

        def renamed(code: str) -> str:
            ending = f"{len(case.steps):02}0"
            return re.sub(r"\w+", lambda name: name[0] + ending * (name[0] in own), code)

        arguments = (each for each in spans_in(step.code) if each.argument is not None)
        spans = [e for e in arguments if self._parameter(step, e).name == argument.parameter]
        if spans and self._parameters_of(step):
            step = step._replace(code=spans[0].replaced(step.code, renamed(argument.code)))
        elif any(each.name == argument.parameter for each in self._optional(step)):
            step = _with_keyword(step, argument.parameter, renamed(argument.code))
        else:
            return None
        before = (CaseStep(renamed(e.variable), renamed(e.code), e.subject) for e in argument.steps)
        return case.with_step(index, *before, step)

    def _disguise(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Put another type in the place of a class or an argument, where users may do the same."""
        step = case.steps[index]
        if (
            found := re.match(r"([\w.]+\.([A-Z]\w*))\(", step.code)
        ) and self._chance.random() < 0.3:
            subclass = CaseStep("", f"class {found[2]}({found[1]}): pass")
            step = step._replace(code=step.code[found.start(2) :])
            return case.with_step(index, subclass, step) if step.subject == found[1] else None
        spans = [each for each in spans_in(step.code) if each.argument is not None]
        if not (spans and step.subject):
            return None
        span = self._chance.choice(spans)
        source = step.code[span.start : span.end]
        is_function = any(each.code.startswith(f"def {source}(") for each in case.steps)
        if isinstance(span.node, ast.Lambda) or is_function:
            start, template = self._chance.choice(_OTHER_CALLABLES)
        elif isinstance(span.value, str):
            start, template = self._chance.choice(_OTHER_TEXTS)
        elif source.startswith("data_"):
            start, template = self._chance.choice(_OTHER_CONTAINERS)
        else:
            return None
        step = step._replace(code=span.replaced(step.code, template.format(source)))
        before = [CaseStep("", start)] if start else []
        return case.with_step(index, *before, step, is_usual=False)

    def _repeat_or_drop(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Make a call twice, or leave out one whose value no later step uses."""
        step, later = case.steps[index], case.steps[index + 1 :]
        if not step.subject or len(case.steps) >= _MOST_STEPS:
            return None
        is_used = any(step.variable in variables_in(each.code) for each in later)
        may_drop = step.variable and later and not is_used and self._chance.random() < 0.5
        return case.with_step(index, *([] if may_drop else [step, step]))

    def _add_use(self, case: ReplayCase, index: int) -> ReplayCase | None:
        """Do to an object what another test does to one of its class."""
        variable = self._object_at(case, index)
        uses = self._uses.get(_class_of(variable))
        if not uses or len(case.steps) >= _MOST_STEPS:
            return None
        use = self._chance.choice(uses)
        code = re.sub(rf"\b{variables_in(use.code)[0]}\b", variable, use.code)
        name = use.variable and f"{_class_of(use.variable)}_{100 + len(case.steps)}"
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

    def _near(self, span: Span, source: str, known: Sequence[Any]) -> str | None:
        """Return a value of the same kind, if that can be varied."""
        chance, value = self._chance, span.value
        if isinstance(value, bool):
            return ascii(not value)
        if isinstance(value, int | float):
            steps = [
                value + 1,
                value - 1,
                -value,
                value * 2,
                value | 1 << chance.randrange(16) if isinstance(value, int) else value / 3,
            ]
            return ascii(type(value)(chance.choice([*_NUMBERS, *steps, *self._numbers[:10]])))
        if isinstance(value, str | bytes):
            others = [_as_text(each) for each in known if isinstance(each, str | bytes)]
            text = self._near_text(_as_text(value), others or [_as_text(value)])[:_LONGEST_TEXT]
            return ascii(text if isinstance(value, str) else text.encode("latin-1", "ignore"))
        if isinstance(span.node, ast.Lambda):
            head = source[: len(source) - len(ast.unparse(span.node.body))]
            return (
                f"{head}({source.removeprefix(head)}, None)[1]"  # a callback that returns nothing
            )
        if items := list(range(length_of(span))):
            one = chance.choice(items)
            choices = (items[:0], [one], [*items, one], items[::-1], items[:one] + items[one + 1 :])
            return with_items(span, chance.choice(choices))
        return None

    def _near_text(self, text: str, others: Sequence[str]) -> str:
        chance, tokens = self._chance, _TOKEN.findall(text)
        start = chance.choice([0, len(tokens), *[chance.randint(0, len(tokens))] * 4])
        end = chance.choice([start, start, start + 1, start + 1, start + 3, len(tokens)])
        other = _TOKEN.findall(chance.choice(others))
        cut = chance.randint(0, len(other))
        word = chance.choice(self._words or _AWKWARD)
        middle = chance.choice(
            [
                "",
                *[word] * 3,
                f"{word} {chance.choice(self._words or _AWKWARD)}",
                *[chance.choice(_AWKWARD if text.isascii() else _NOT_ASCII + _AWKWARD[:5])] * 3,
                "".join(other[cut : cut + chance.choice((1, 2, 4, 100))]),
                "".join(tokens[start:end] * 2),
                "".join(tokens[start:end]).swapcase(),
            ]
        )
        if chance.random() < (0.2 if text.isidentifier() else 0.05):
            return word if text.isidentifier() else middle
        return "".join([*tokens[:start], middle, *tokens[end:]])


def _with_keyword(step: CaseStep, name: str, text: str) -> CaseStep:
    start = step.code[:-1] + ("" if step.code.endswith("()") else ", ")
    return step._replace(code=f"{start}{name}={text})")


def _is_a_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not iskeyword(text)


def _class_of(variable: str) -> str:
    return variable.rpartition("_")[0]


def _as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")
