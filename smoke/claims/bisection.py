"""What the searches for a lower and for an upper bound share."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tftool.known_packages import likely_modules
from tftool.smoke.claims.problems import Problem, Problems
from tftool.smoke.claims.trials import Trial
from tftool.wheels.archive.modules import top_level_modules

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Bound:
    """Where one dependency's versions stop working."""

    name: str
    operator: Literal[">=", "<"]
    works: Version
    fails: Version
    problems: Problems
    """What fails without the bound."""
    pins: Sequence[str] = ()
    """The pins with which those problems were seen."""
    is_exact: bool = True
    """Whether no version that can be installed lies between the two."""

    @property
    def limit(self) -> str:
        """The new part of the requirement, such as `<82`."""
        version = self.works if self.operator == ">=" else self.fails
        return self.operator + re.sub(r"(\.0)+$", "", version.public)

    @property
    def line(self) -> str:
        return self.name + self.limit

    @property
    def proof(self) -> str:
        return f"{self.name} {self.works} works and {self.fails} fails"

    def rewrite(self, declared: Sequence[Requirement]) -> str:
        """Return the wheel's requirement with this bound, or a new one if it has none."""
        if not declared:
            return self.line
        line, kept = Requirement(str(declared[0])), [self.limit]
        for each in declared[0].specifier:
            if each.operator == "~=":
                series = ".".join(map(str, Version(each.version).release[:-1]))
                kept += [f"=={series}.*", *([f">={each.version}"] if self.operator == "<" else [])]
            elif each.operator[0] != self.operator[0]:
                kept.append(str(each))
        line.specifier = SpecifierSet(",".join(kept))
        return str(line)


def bisect(items: Sequence[Item], is_past: Callable[[Item], bool | None]) -> tuple[Item, Item]:
    """Return the last item before a change and the first one past it.

    The first item is known to be before it, and the last to be past it. `is_past` answers None for
    an item that cannot be tried.
    """
    remaining = list(items)
    while len(remaining) > 2:
        middle = len(remaining) // 2
        answer = is_past(remaining[middle])
        if answer is None:
            del remaining[middle]
        else:
            remaining = remaining[: middle + 1] if answer else remaining[middle:]
    return remaining[0], remaining[-1]


def likeliest_first(names: Iterable[str], problem: Problem, trial: Trial) -> list[str]:
    """Sort first the packages that the error names, and then those that its output names last."""
    cause, output = (text.lower().replace("/", ".") for text in (problem.message, problem.detail))

    def distance(name: str) -> tuple[bool, int]:
        installed = trial.venv.distributions.get(name)
        modules = top_level_modules(installed.modules, name) if installed else []
        words = {word.lower() for word in (*likely_modules(name), *modules)}
        pattern = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, words))})\b")
        last_mention = max((each.start() for each in pattern.finditer(output)), default=-1)
        return not pattern.search(cause), -last_mention

    return sorted(names, key=distance)
