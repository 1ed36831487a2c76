"""What worked and what did not in one venv, and how two venvs differ."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from tftool.text import shorten, some


@dataclass(frozen=True, kw_only=True)
class Problem:
    """Why one module, script, entry point or test failed."""

    cause: str
    detail: str = ""
    missing: str = ""
    """The module that was not found."""
    is_certain: bool = True
    """Whether it would fail `tftool smoke`, which has nothing to compare with."""
    is_excused: bool = False
    """Whether it may be meant to fail here, even if it works elsewhere."""
    is_in_dependency: bool = False
    """Whether a dependency failed to import itself."""

    @property
    def kind(self) -> str:
        """The cause without its numbers and paths, which differ from venv to venv."""
        return re.sub(r"\S*/\S*|0x[0-9a-f]+|\d+", "", self.cause)


Problems = Mapping[str, Problem]
"""Problems by the name of what failed. Such a name is called a part."""


@dataclass(frozen=True)
class Tested:
    """How each part fared. One whose package failed was not tried, and is in neither field."""

    passed: frozenset[str] = frozenset()
    problems: Problems = field(default_factory=dict)

    @property
    def certain_problems(self) -> Problems:
        return {part: each for part, each in self.problems.items() if each.is_certain}

    def works(self, part: str) -> bool:
        """Return whether a part passed. A test file is listed only if it fails to be collected."""
        return part in self.passed or (bool(self.passed) and not self.problems)

    def regressions_from(self, reference: "Tested") -> Problems:
        """Return the problems of the parts that work in the reference."""
        return {part: each for part, each in self.problems.items() if reference.works(part)}

    def has_all(self, problems: Problems) -> bool:
        """Return whether these problems of another release occur in this one, in the same way."""
        kinds = {each.kind for each in self.problems.values()}
        return all(part not in self.passed and p.kind in kinds for part, p in problems.items())


def without_excused(problems: Problems) -> Problems:
    """Return the problems that are not meant to occur."""
    return {part: each for part, each in problems.items() if not each.is_excused}


def describe(problems: Problems) -> str:
    """Say what fails, and give the first cause."""
    verb = "fails" if len(problems) == 1 else "fail"
    cause = shorten(next(iter(problems.values())).cause, 200).rstrip(".")
    return f"{some(list(problems), 2)} {verb}: {cause}."


def details(problems: Problems) -> str:
    """List the problems if there are several, and give the first one's output."""
    listed = [f"{part}: {shorten(each.cause, 200)}" for part, each in problems.items()]
    return "\n".join(
        [*(listed[:30] if len(listed) > 1 else []), next(iter(problems.values())).detail]
    )
