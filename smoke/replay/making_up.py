"""Making up calls of the changed public functions that no test or example calls."""

import random
import re
from collections.abc import Iterator, Sequence

import msgspec

from tftool.smoke.replay.cases import CaseStep, ReplayCase, Replayer, class_of, needed_by
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.known import CallParameter, KnownCalls
from tftool.smoke.replay.samples import samples_of

_MOST_FUNCTIONS, _TRIES, _MOST_STEPS_FOR_A_RECEIVER = 150, 12, 8
_GUESSES = "str | int | list | dict | float | bytes | bool | Callable | None"
_SAMPLES_BY_NAME = {
    "ur[il]": "'https://user:secret@example.com:8080/a/b?c=1#d'",
    "path|route": "'/one/two'",
    "file_?name": "'one.txt'",
}


class _Callee(msgspec.Struct, frozen=True):
    """A public function or class of the previous release, and perhaps a method of that class."""

    module: str
    path: str
    parameters: list[CallParameter]
    method: str = ""
    takes_self: bool = False
    method_parameters: list[CallParameter] = []

    @property
    def name(self) -> str:
        return f"{self.path}.{self.method}".rstrip(".")


def made_up_cases(
    changes: Changes, seeds: Sequence[ReplayCase], known: KnownCalls, old: Replayer, seconds: float
) -> list[ReplayCase]:
    """Return a few tries at each function. `known` learns their parameters."""
    called = {each.subject for case in seeds for each in case.steps}
    names = {each.rpartition(".")[2] for each in called}
    # A method's name may be called on another class, so only the probe can tell.
    wanted = [(module, name) for module, name in changes.ways_in if name not in names]
    answers = old.ask("describing", wanted[:_MOST_FUNCTIONS], seconds).values()
    cases: list[ReplayCase] = []
    for text in dict.fromkeys(each.value for each in answers if each.value):
        callee = msgspec.json.decode(text, type=_Callee)
        if callee.name not in called:
            known.parameters.setdefault(callee.path, callee.parameters)
            known.parameters.setdefault(callee.name, callee.method_parameters)
            cases += (ReplayCase(each, is_made_up=True) for each in _tries(callee, seeds, known))
    return list(dict.fromkeys(cases))


def _tries(
    callee: _Callee, seeds: Sequence[ReplayCase], known: KnownCalls
) -> Iterator[tuple[CaseStep, ...]]:
    chance, start = random.Random(0), CaseStep("", f"import {callee.module}")
    kind = re.sub(r"[\W\d_]", "", callee.path.rpartition(".")[2]).lower()
    real = _receiver(kind, seeds) if callee.takes_self else ()
    is_a_class = callee.method or callee.path.rpartition(".")[2][0].isupper()
    variable = f"{kind if is_a_class else 'result'}_1"
    for number in range(_TRIES):
        code = f"{callee.path}({_arguments(callee.parameters, known, number, chance)})"
        steps = real or (start, CaseStep(variable, code, callee.path))
        if callee.method:
            owner = steps[-1].variable if callee.takes_self else callee.path
            arguments = _arguments(callee.method_parameters, known, number, chance)
            call = CaseStep("result_99", f"{owner}.{callee.method}({arguments})", callee.name)
            steps = (*steps, call) if callee.takes_self else (start, call)
        yield steps


def _receiver(kind: str, seeds: Sequence[ReplayCase]) -> tuple[CaseStep, ...]:
    """Return the steps with which a real case makes an object of a class, if one does."""
    makers = (
        needed_by(case.steps[: number + 1], [number])
        for case in seeds
        for number, step in enumerate(case.steps)
        if class_of(step.variable) == kind
    )
    return next((each for each in makers if len(each) <= _MOST_STEPS_FOR_A_RECEIVER), ())


def _arguments(
    parameters: Sequence[CallParameter], known: KnownCalls, number: int, chance: random.Random
) -> str:
    """Fill the required parameters, and one optional one if there is no other."""
    named = [each for each in parameters if not each.kind.startswith("VAR_")]
    first = [each for each in parameters[:1] if number and each.kind != "VAR_KEYWORD"]
    required = [each for each in named if not each.default] or first
    guesses = samples_of(_GUESSES)
    words = []
    for position, each in enumerate(required):
        choices = [ascii(value) for value in known.values[each.name][:20] if number % 2]
        if not (choices or number % 3):
            choices = [s for name, s in _SAMPLES_BY_NAME.items() if re.search(name, each.name)]
        choices = choices or samples_of(each.annotation)
        if not choices:
            # Without a clue, the first tries give all parameters one type, or the later ones None.
            is_none = position and number % 2
            choices = ["None" if is_none else guesses[number // 2]] if number < 8 else guesses
        keyword = f"{each.name}=" if each.kind == "KEYWORD_ONLY" else ""
        words.append(keyword + chance.choice(choices))
    return ", ".join(words)
