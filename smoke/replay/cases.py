"""A case is a small program that calls the wheel. This runs cases on both releases."""

import json
import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec

from tftool.config import ModulesConfig
from tftool.process import Child
from tftool.smoke.probes.asking import Attempt, Question, ask
from tftool.smoke.replay.changes import Changes
from tftool.smoke.sandboxing.forks import await_server, start_server
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.tasks import in_parallel
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.roles import roles_of_wheel

TOO_MUCH_WORK, TOO_SLOW = "!too much work", "!too slow"
"""The values of a step that was stopped, as `smoke/guest/replaying.py` gives them."""
MOST_WORK = 400_000
_SECONDS_FOR_A_STEP, SECONDS_FOR_A_WITNESS, _MOST_CRASHES = 2, 8, 12
_FOR_DJANGO = """import django.conf
if not django.conf.settings.configured:
    apps = ['django.contrib.auth', 'django.contrib.contenttypes', {package!r}]
    django.conf.settings.configure(INSTALLED_APPS=apps, SECRET_KEY='-')
    django.setup()
"""


class CaseStep(NamedTuple):
    """One statement, or an expression with the variable that takes its value."""

    variable: str
    code: str
    subject: str = ""
    """The public name of what it calls in the wheel, if anything."""

    @property
    def writes_a_file(self) -> bool:
        """Whether it is one that `smoke/guest/surroundings.py` wrote for a file."""
        return self.code.startswith("import pathlib; ")


@dataclass(frozen=True)
class ReplayCase:
    """A program that stands alone."""

    steps: tuple[CaseStep, ...]
    is_usual: bool = True
    """Whether each argument is of a kind that the tests or the annotations have there."""
    is_varied: bool = False
    is_example: bool = False
    is_made_up: bool = False
    """Whether no test or example names the function that it calls last."""
    is_asked_for: bool = False
    """Whether it comes from a test that fails on the previous release and passes on this one."""
    is_of_a_removed_test: bool = False
    """Whether only tests make it that this release no longer has."""
    has_spliced_text: bool = False
    """Such a text is seldom one that a user would write."""
    stored: Literal["", "files", "pickle"] = ""
    """What it starts with that the previous release wrote."""

    @property
    def size(self) -> int:
        return sum(len(each.code) + 10 for each in self.steps)

    def with_step(self, index: int, *steps: CaseStep, is_usual: bool = True) -> "ReplayCase":
        """Return a variation in which some steps, or none, take the place of one."""
        all_steps = (*self.steps[:index], *steps, *self.steps[index + 1 :])
        return replace(
            self,
            steps=all_steps,
            is_usual=is_usual and self.is_usual,
            is_varied=True,
            is_asked_for=False,
            is_of_a_removed_test=False,
        )


def variables_in(code: str) -> list[str]:
    """Return the names in some code that look like a step's variable."""
    return re.findall(r"(?<![\w.'])[^\W\d_]+_\d+\b", code)


def needed_by(steps: Sequence[CaseStep], kept: Collection[int]) -> tuple[CaseStep, ...]:
    """Keep some steps, and those that give a value to a name which they use."""
    names, needed = set[str](), []
    for number, step in reversed(list(enumerate(steps))):
        head = step.variable or re.sub(r"(?s)^from \S+|(=|\b(?:class|def) \w+).*", r"\1", step.code)
        if number in kept or "import *" in head or names.intersection(re.findall(r"\w+", head)):
            names.update(re.findall(r"\w+", step.code))
            needed.append(step)
    return tuple(needed[::-1])


def class_of(variable: str) -> str:
    """Return the start of a variable's name, which is that of its class in small letters."""
    return variable.rpartition("_")[0]


class StepOutcome(msgspec.Struct, frozen=True):
    """What one step did."""

    value: str
    """A literal, `<Type>` for another object, or `!Type: message` for an exception."""
    warnings: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    """The lines of changed functions that it ran."""
    work: int = 0
    """The number of those lines and of all calls."""
    place: str = ""
    line: int = 0
    """The wheel's last function in the traceback, and the line in it."""
    is_deliberate: bool = False
    """Whether the exception comes from a `raise` there."""
    bases: tuple[str, ...] = ()
    has_written: bool = False
    """Whether it changed a file in its folder."""

    @property
    def has_failed(self) -> bool:
        return self.value.startswith("!")


class CaseOutcome(msgspec.Struct, frozen=True):
    """What a case did on one release."""

    steps: tuple[StepOutcome, ...] = ()
    answers: dict[str, str] = {}
    """Expressions about its variables, with what each gave afterwards."""
    looking: StepOutcome = StepOutcome("None")
    """What it took to get those answers."""
    jumps: frozenset[int] = frozenset()
    """A number for each pair of lines in changed functions that ran one after the other."""
    seen: dict[int, list[str]] = {}
    """The names, texts and numbers that some changed lines worked with."""
    seconds: float = 0
    inner_calls: tuple[tuple[str, str], ...] = ()
    """The code and the subject of calls that changed public functions got from inside."""
    restoring: tuple[str, ...] = ()
    """The statements that write again the files which a real case left."""
    pickles: dict[str, str] = {}
    """A bytes literal for each of its variables whose class provides for pickling."""
    writes_files: bool = False
    reaches_outside: bool = False
    """Whether it tried to change what is outside its folder. Both are noted for witnesses only."""
    uses_chance: bool = False
    """Whether it drew from the module `random`."""
    crash: str = ""
    """How Python ended, if it did."""


class Names(NamedTuple):
    """What there is to import and to read."""

    package: str
    modules: Sequence[str]
    """The public ones."""
    attributes: Collection[str]
    """Those that the tests or the examples read, or whose code has changed."""


class Replayer:
    """Runs cases on one release, confined."""

    def __init__(
        self, sandbox: Sandbox, changes: Changes, names: Names, *, is_previous: bool
    ) -> None:
        self.sandbox, self._watched = sandbox, sandbox.new_folder() / "watched"
        self.first_lines = _setting_up_framework(sandbox, names.package)
        """What every program needs before it."""
        watched: dict[str, tuple[int, list[tuple[int, int]]]] = {}
        for each in changes.functions:
            if place := each.before if is_previous else (each.path, each.span):
                file = str(sandbox.venv.site_packages / place[0])
                watched.setdefault(file, (changes.offsets[each.path], []))[1].append(place[1])
        lines = [] if is_previous else list(changes.function_at)
        orders = [watched, lines, names.modules, sorted(names.attributes)]
        self._watched.write_text(json.dumps(orders))

    def with_another_seed(self) -> "Replayer":
        """Return the same release in a Python that orders its sets in another way."""
        other = copy(self)
        other.sandbox = self.sandbox.with_variables(PYTHONHASHSEED="2")
        return other

    def ask(
        self,
        probe: str,
        questions: Sequence[Question],
        seconds: float,
        *,
        is_search: bool = True,
        is_real: bool = False,
    ) -> dict[Question, Attempt]:
        """Ask a probe that confines itself. After `seconds` it gives empty answers."""
        orders = {
            "watched": str(self._watched),
            "packages": sorted({name.partition(".")[0] for name in self.sandbox.wheel.modules}),
            "sandbox": str(self.sandbox.root),
            "first_lines": self.first_lines,
            "deadline": time.time() + seconds,
            "is_search": is_search,
            "is_real": is_real,
            "most_work": MOST_WORK,
            "seconds": _SECONDS_FOR_A_STEP if is_search else SECONDS_FOR_A_WITNESS,
        }
        sandbox = self.sandbox.with_variables(TFTOOL_REPLAY_ORDERS=json.dumps(orders))
        limit = 2 * SECONDS_FOR_A_WITNESS
        return ask(sandbox, probe, questions, seconds=limit, most_processes=_MOST_CRASHES)

    def run(
        self, cases: Sequence[ReplayCase], seconds: float, *, is_search: bool = True
    ) -> list[CaseOutcome | None]:
        """Run cases one after another in a process. One that did not run gives None."""
        questions = [tuple(step[:2] for step in case.steps) for case in cases]
        distinct, is_real = list(dict.fromkeys(questions)), not any(c.is_varied for c in cases)
        asked = self.ask("replaying", distinct, seconds, is_search=is_search, is_real=is_real)
        return [_outcome(asked.get(each)) for each in questions]


def _setting_up_framework(sandbox: Sandbox, package: str) -> str:
    projects = {sandbox.wheel.name, *(each.name.lower() for each in sandbox.wheel.requirements)}
    is_an_app = "django" in projects and "django" in sandbox.venv.distributions
    return _FOR_DJANGO.format(package=package) if is_an_app else ""


def public_modules(wheel: Wheel, config: ModulesConfig) -> list[str]:
    """Return the modules that a case may import."""
    return list(filter(roles_of_wheel(wheel, config).is_api, wheel.modules))


def _outcome(attempt: Attempt | None) -> CaseOutcome | None:
    if attempt and attempt.has_ended_python:
        return CaseOutcome(crash=attempt.message)
    return (
        msgspec.json.decode(attempt.value, type=CaseOutcome) if attempt and attempt.value else None
    )


@dataclass(frozen=True)
class BothReleases:
    """The previous release and the new one, each ready to run cases."""

    old: Replayer
    new: Replayer

    def run(
        self, cases: Sequence[ReplayCase], seconds: float
    ) -> Iterator[tuple[ReplayCase, CaseOutcome, CaseOutcome]]:
        """Yield each case that ran on both within the time, with what it did on each."""
        both = in_parallel(lambda each: each.run(cases, seconds), [self.old, self.new])
        ran = zip(cases, *both, strict=True)
        return ((case, was, now) for case, was, now in ran if was and now)


@contextmanager
def open_releases(
    old: Sandbox, new: Sandbox, changes: Changes, names: Names
) -> Iterator[BothReleases]:
    """Import the package in each sandbox, so that a process for some cases is only a fork."""
    package = names.package
    sandboxes = [each.with_variables(PYTHONHASHSEED="1") for each in (old, new)]
    with ExitStack() as cleanup:
        servers = [cleanup.enter_context(start_server(each, [package])) for each in sandboxes]

        def replayer(sandbox: Sandbox, server: Child, *, is_previous: bool) -> Replayer:
            sandbox = sandbox.with_forks(on=not await_server(server, sandbox, [package]))
            return Replayer(sandbox, changes, names, is_previous=is_previous)

        yield BothReleases(
            replayer(sandboxes[0], servers[0], is_previous=True),
            replayer(sandboxes[1], servers[1], is_previous=False),
        )
