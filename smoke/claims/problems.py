"""What worked and what did not with one choice of Python and dependencies."""

from collections.abc import Mapping
from dataclasses import dataclass

from tftool.policy import NEW
from tftool.smoke.probes.compare import compare
from tftool.smoke.probes.observation import Failure, Observation
from tftool.text import shorten, some


@dataclass(frozen=True, kw_only=True)
class Problem(Failure):
    """A failure of one module, script, entry point or test, and what its output shows."""

    missing: str = ""
    """The module that was not found."""
    is_certain: bool = True
    """Whether it would fail `tftool smoke`, which has nothing to compare with."""
    is_excused: bool = False
    """Whether it may be meant to fail here, even if it works elsewhere."""
    is_in_dependency: bool = False
    """Whether a dependency failed to import itself."""


Problems = Mapping[str, Problem]
"""Problems by the name of the part that failed."""


class Tested(Observation[Problem]):
    """How each part fared in one venv."""

    @property
    def certain_problems(self) -> Problems:
        return {part: each for part, each in self.failures.items() if each.is_certain}

    def works(self, part: str) -> bool:
        """Return whether a part passed. A test file is listed only if it fails to be collected."""
        return part in self.passed or (bool(self.passed) and not self.failures)

    def regressions_from(self, reference: "Tested | None") -> Problems:
        """Return the problems of the parts that work in the reference."""
        histories = compare(self.failures, reference)
        return {part: each for part, each in self.failures.items() if histories[part] == NEW}


def without_excused(problems: Problems) -> Problems:
    """Return the problems that are not meant to occur."""
    return {part: each for part, each in problems.items() if not each.is_excused}


def describe(problems: Problems) -> str:
    """Say what fails, and give the first cause."""
    verb = "fails" if len(problems) == 1 else "fail"
    cause = shorten(next(iter(problems.values())).message, 200).rstrip(".")
    return f"{some(list(problems), 2)} {verb}: {cause}."


def parts_of(problems: Problems) -> tuple[str, ...]:
    """Return each part with its error."""
    return tuple(f"{part}: {shorten(each.message, 200)}" for part, each in problems.items())


def details(problems: Problems) -> str:
    """List the problems if there are several, and give the first one's output."""
    listed = parts_of(problems)
    return "\n".join(
        [*(listed[:30] if len(listed) > 1 else []), next(iter(problems.values())).detail]
    )
