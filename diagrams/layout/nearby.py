"""Find what lies near a place on the page, without looking at everything on it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from tftool.diagrams.geometry import Box, Point, bounds

_SQUARE = 128
_MOST_SQUARES = 2000
"""What covers more squares than this counts as near everything."""


class NearbyIndex:
    """This files each id under the squares of a grid that its box or its route touches.

    An id that moves is simply added again, so a caller must check what it is given.
    """

    def __init__(self) -> None:
        self._by_square: dict[tuple[int, int], set[str]] = defaultdict(set)
        self._everywhere: set[str] = set()
        self._all: set[str] = set()

    def add(self, id: str, box: Box) -> None:
        """Record that the id may be found in this box."""
        self._all.add(id)
        if _is_huge(box):
            self._everywhere.add(id)
            return
        for square in _squares(box):
            self._by_square[square].add(id)

    def add_route(self, id: str, route: Sequence[Point]) -> None:
        """Record that the id may be found along this route."""
        for piece in _pieces(route):
            self.add(id, piece)

    def near(self, box: Box) -> set[str]:
        """Return the ids of all that may touch the box."""
        if _is_huge(box):
            return set(self._all)
        return self._everywhere.union(*(self._by_square.get(each, ()) for each in _squares(box)))

    def near_route(self, route: Sequence[Point]) -> set[str]:
        """Return the ids of all that may touch the route."""
        return {id for piece in _pieces(route) for id in self.near(piece)}


def _is_huge(box: Box) -> bool:
    return (box.width / _SQUARE + 1) * (box.height / _SQUARE + 1) > _MOST_SQUARES


def _squares(box: Box) -> Iterator[tuple[int, int]]:
    columns = range(int(box.x // _SQUARE), int(box.right // _SQUARE) + 1)
    rows = range(int(box.y // _SQUARE), int(box.bottom // _SQUARE) + 1)
    return product(columns, rows)


def _pieces(route: Sequence[Point]) -> Iterator[Box]:
    """Yield boxes that cover the route closely, even where it runs diagonally."""
    for start, end in pairwise(route):
        whole = bounds([start, end])
        count = 1 if _is_huge(whole) else math.ceil(min(whole.width, whole.height) / _SQUARE) or 1
        width, height = whole.width / count, whole.height / count
        for index in range(count):
            x = start.x + (end.x - start.x) * (index + 0.5) / count
            y = start.y + (end.y - start.y) * (index + 0.5) / count
            yield Box(x - width / 2, y - height / 2, width, height)
