"""Turns the steps that tests have taken into small programs that stand alone."""

from __future__ import annotations

import json
import os
import re
from os import getpid, write  # tests may patch `os`

from .surroundings import Files, Surroundings, steps_that_write

_REFERENCE = re.compile("\0(\\d+)\0")
_MOST_EARLIER_USES, _MOST_STEPS, _MOST_VARIABLES = 8, 40, 10
_to_json = json.JSONEncoder().encode


class RecordedStep:
    """One statement. Its code refers to the value of step N as NUL, N, NUL."""

    def __init__(self, code: str, needs: list[int], test: str, subject: str = "") -> None:
        self.code, self.needs, self.test, self.subject = code, needs, test, subject
        self.variable = ""
        """The start of its variable's name. A step that is no expression has none."""
        self.reference = ""
        """What to write for its value, if that is no variable."""
        self.value = "None"
        self.used_by: list[int] = []
        self.paths: set[str] = set()
        """Those in its code, and in the code of the steps that it needs."""
        self.files: Files = {}
        self.environment: dict[str, str] = {}
        self.working_folder = ""
        """These three are as the test had set them up by then."""


class Programs:
    """The steps of one process, and the journal to which their programs go."""

    def __init__(self, folder: str, surroundings: Surroundings) -> None:
        self._pid, self._surroundings = getpid(), surroundings
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        self._journal = os.open(f"{folder}/{self._pid}.calls", flags)
        self._written: set[int] = set()
        self._first_of_test = 0
        self.steps: list[RecordedStep] = []
        self.test = ""

    @property
    def steps_in_test(self) -> int:
        return len(self.steps) - self._first_of_test

    def add(self, code: str, needs: list[int], subject: str = "") -> int:
        """Add a step, and return its number."""
        self.steps.append(step := RecordedStep(code, needs, self.test, subject))
        step.paths = self._surroundings.paths_in(code).union(*(self.steps[n].paths for n in needs))
        self.note_use(needs, len(self.steps) - 1)
        return len(self.steps) - 1

    def note_use(self, needs: list[int], user: int) -> None:
        """Note that a step may change the objects which some others made."""
        for each in set(needs):
            if self.steps[each].variable:
                self.steps[each].used_by.append(user)

    def flush(self) -> None:
        """Write a program for each of the last test's calls that no later program holds."""
        covered: set[int] = set()
        for number in range(len(self.steps) - 1, self._first_of_test - 1, -1):
            if self.steps[number].subject and number not in covered:
                numbers = self._leading_to(number, _MOST_EARLIER_USES)
                if len(numbers) > _MOST_STEPS:
                    numbers = self._leading_to(number, 0)
                if len(numbers) <= _MOST_STEPS:
                    covered.update(numbers)
                    self._write_program(numbers)
        self._first_of_test = len(self.steps)

    def write_line(self, record: dict[str, object]) -> None:
        """Add to the journal, unless this is a process that a test has forked."""
        if self._pid == getpid():
            write(self._journal, _to_json(record).encode() + b"\n")

    def _leading_to(self, last: int, most_uses: int) -> list[int]:
        """Return the steps that made a step's objects, and those that may have changed them."""
        found, pending = {last}, [last]
        while pending and len(found) <= _MOST_STEPS:
            for need in self.steps[pending.pop()].needs:
                maker = self.steps[need]
                recent = maker.used_by[:most_uses] + maker.used_by[-50:] if most_uses else []
                uses = {n for n in recent if self.steps[n].test in (maker.test, self.test)}
                new = {need, *sorted(n for n in uses if n < last)[-most_uses:]} - found
                found |= new
                pending += new
        return sorted(found)

    def _write_program(self, numbers: list[int]) -> None:
        steps = [self.steps[number] for number in numbers]
        lines = [("", code, "", "None") for code in _setting_variables(steps)]
        names: dict[str, str] = {}
        written: Files = {}
        for number, step in zip(numbers, steps):
            lines += [("", code, "", "None") for code in steps_that_write(step.files, written)]
            name = names[str(number)] = step.variable and f"{step.variable}_{len(names)}"
            code = _REFERENCE.sub(lambda found: names[found[1]], step.code)
            lines.append((name, code, step.subject, step.value))
        texts = [line[1] for line in lines]
        codes = self._surroundings.relative(texts, steps[-1].working_folder)
        if not codes or (key := hash((self.test, *codes))) in self._written:
            return
        self._written.add(key)
        # A value with a path in it could not be compared with another run's.
        values = ["<path>" if self._surroundings.paths_in(e[3]) else e[3] for e in lines]
        kept = [n for n, code in enumerate(codes) if "os.makedirs('.'," not in code]
        self.write_line(
            {
                "test": self.test,
                "steps": [(lines[n][0], codes[n], lines[n][2]) for n in kept],
                "values": [values[n] for n in kept],
            }
        )


def _setting_variables(steps: list[RecordedStep]) -> list[str]:
    environment = {name: value for each in steps for name, value in each.environment.items()}
    if len(environment) > _MOST_VARIABLES:
        text = " ".join(each.code for each in steps)
        environment = {name: value for name, value in environment.items() if name in text}
    return [f"import os; os.environ[{name!a}] = {value!a}" for name, value in environment.items()]
