"""The cases that are worth varying, and which of them to vary next."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from tftool.smoke.replay.cases import ReplayCase

_CASES_FOR_A_BLOCK, _CASES_IN_A_ROUND, _SECONDS_TO_VARY = 500, 2500, 0.001
_NO_LINE = 0


@dataclass(frozen=True, eq=False)
class Parent:
    """A case, and what it did on the new release."""

    case: ReplayCase
    lines: Sequence[Collection[int]]
    """Those that each step ran."""
    seen: Mapping[int, Sequence[str]]
    work: int
    seconds: float


@dataclass(frozen=True)
class Aim:
    """A case to vary, for the sake of some changed lines."""

    parent: Parent
    lines: frozenset[int]

    @property
    def indexes(self) -> list[int]:
        """The steps that ran those lines."""
        return [n for n, ran in enumerate(self.parent.lines) if not self.lines.isdisjoint(ran)]

    @property
    def seen(self) -> list[str]:
        """The names, texts and numbers that those lines worked with."""
        return [text for line in sorted(self.lines) for text in self.parent.seen.get(line, ())]


class Parents:
    """The changed lines that the same cases run are a block, and each block gets an equal share.

    So a line that only one test reaches is not drowned by those that all the tests run.
    """

    def __init__(self) -> None:
        self._of_line: dict[int, list[Parent]] = defaultdict(list)
        self._chance = random.Random(0)

    def __bool__(self) -> bool:
        return bool(self._of_line)

    def add(self, parent: Parent, changed_lines: Iterable[int]) -> None:
        """Keep a case for each changed line that it ran. Those that ran none are a block too."""
        for line in [*changed_lines] or [_NO_LINE]:
            self._of_line[line].append(parent)

    def by_count(self) -> list[Aim]:
        """Return a round with as many calls for each block. It is the same in every run."""

        def weigh(parents: Sequence[Parent]) -> list[float]:
            weights = [1 / (200 + each.work + 2 * each.case.size) for each in parents]
            total = sum(weights)
            return [each / total for each in weights]

        return self._choose(weigh)

    def by_the_clock(self, seconds: float) -> list[Aim]:
        """Return a round with as much time for each block, and for each of its cases."""
        aims = self._choose(lambda all: [1 / (len(all) * _time_of(each)) for each in all])
        totals = accumulate(_time_of(each.parent) for each in aims)
        return aims[: 1 + sum(total < seconds for total in totals)]

    def _choose(self, weigh: Callable[[Sequence[Parent]], list[float]]) -> list[Aim]:
        blocks: dict[tuple[Parent, ...], frozenset[int]] = defaultdict(frozenset)
        for line, parents in sorted(self._of_line.items()):
            blocks[tuple(parents)] |= {line}
        pairs = [(parent, lines) for parents, lines in blocks.items() for parent in parents]
        weights = list(chain.from_iterable(map(weigh, blocks)))
        count = min(_CASES_IN_A_ROUND, _CASES_FOR_A_BLOCK * (len(blocks) + 1))
        return [Aim(*each) for each in self._chance.choices(pairs, weights, k=count)]


def _time_of(parent: Parent) -> float:
    return parent.seconds + _SECONDS_TO_VARY
