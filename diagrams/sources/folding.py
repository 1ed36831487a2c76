"""Choose which boxes and arrows a page shows, when there are more than it has room for."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import median

from tftool.diagrams.graph import reachable
from tftool.wheels.archive.modules import parents

MOST_BOXES = 22
MOST_ARROWS = 36

_FEW_BOXES = 10
_DOMINANT_SHARE = 0.4
_MOST_BACKWARD = 6

Link = tuple[str, str]
"""The source and the target of an arrow."""


class ModuleTree:
    """This is a tree of modules under their packages. Its root has the empty name.

    A package's own code is its child `__init__`, so that every module is a leaf.
    """

    def __init__(self, modules: Iterable[str]) -> None:
        modules = sorted(modules)
        packages = {parent for module in modules for parent in parents(module)}
        self.leaf = {m: f"{m}.__init__" if m in packages else m for m in modules}
        """The name in the tree of each module."""
        self.sizes = Counter(
            each for leaf in self.leaf.values() for each in ("", *parents(leaf), leaf)
        )
        """The number of modules at or below each name."""
        self.children: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.sizes.keys() - {""}):
            self.children[name.rpartition(".")[0]].append(name)

    def is_package(self, name: str) -> bool:
        """Return whether this name has modules below it."""
        return name in self.children

    def boxes_under(self, root: str, depth: int | None) -> list[str]:
        """Return the modules and packages that get a box on the page of `root`.

        With a depth, each package above that level is replaced by its submodules. Without one, the
        largest package is replaced by its submodules. That repeats while the page has few boxes,
        or while one package is far larger than the others.
        """
        boxes = list(self.children[root])
        if depth is not None:
            for _ in range(depth - 1):
                boxes = [each for box in boxes for each in self.children.get(box, [box])]
            return boxes
        while packages := [box for box in boxes if self.is_package(box)]:
            largest = max(packages, key=lambda package: self.sizes[package])
            inside = self.children[largest]
            has_room = len(boxes) < _FEW_BOXES and len(boxes) + len(inside) <= MOST_BOXES
            is_dominant = self.sizes[largest] > max(_DOMINANT_SHARE * self.sizes[root], MOST_BOXES)
            if not (has_room or is_dominant or len(boxes) == 1):
                break
            boxes = sorted({*boxes, *inside} - {largest})
        return boxes

    def boxes_of_projects(self) -> list[str]:
        """Return the boxes for a tree whose top level has projects. Each gets at least one.

        Packages are replaced by their submodules from the largest down, until one does not fit.
        So a small package never gets more detail than a large one.
        """
        boxes = {self._below_single_children(box) for box in self.boxes_under("", depth=2)}
        while packages := sorted(filter(self.is_package, boxes)):
            largest = max(packages, key=lambda package: self.sizes[package])
            inside = set(map(self._below_single_children, self.children[largest]))
            if len(boxes) + len(inside) - 1 > MOST_BOXES:
                break
            boxes = (boxes | inside) - {largest}
        return sorted(boxes)

    def _below_single_children(self, name: str) -> str:
        """Skip the packages that hold only one thing, as a namespace does."""
        while len(inside := self.children.get(name, [])) == 1:
            name = inside[0]
        return name


@dataclass(frozen=True)
class ArrowChoice:
    """This says which arrows a page shows, and why it leaves out the others."""

    candidates: set[Link]
    shown: list[Link]
    backward: set[Link]
    """Every arrow that closes a cycle, whether it is shown or not."""
    implied: set[Link]
    """The arrows that are left out because a chain of other arrows joins the same two boxes."""

    def notes(self) -> list[str]:
        """Return a note that counts the hidden arrows by reason, if there are any."""
        hidden = self.candidates.difference(self.shown)
        reasons = {
            "that a longer way implies": hidden & self.implied,
            "that close a cycle": hidden & self.backward,
            "of the lightest": hidden - self.implied - self.backward,
        }
        counts = ", ".join(f"{len(links)} {reason}" for reason, links in reasons.items() if links)
        return [f"Of {len(self.candidates)} arrows, left out: {counts}."] if hidden else []


def choose_arrows(
    weights: Mapping[Link, int], pinned: Collection[Link] = (), limit: int | None = None
) -> ArrowChoice:
    """Choose about `limit` arrows to show, so that every box keeps at least one.

    The lightest arrows are dropped first, and then those that a chain of others implies. A
    `pinned` arrow counts as heavier than any other. Neither it nor a heavy one is ever dropped as
    implied, since a reader would think that the two boxes have little to do with each other.
    """
    if not limit:
        # With more than two arrows for each box, a page is a tangle well before it is full.
        box_count = len({end for link in weights for end in link})
        limit = min(MOST_ARROWS, max(20, 2 * box_count - 6))
    backward = _closing_cycles(weights)
    lightest_first = sorted(weights, key=lambda link: (link in pinned, weights[link], link))

    # Start from the heavy arrows in each direction.
    forward = [link for link in lightest_first if link not in backward]
    if len(weights) >= 2 * MOST_ARROWS:
        forward = _heaviest(forward, count=math.ceil(limit * 5 / 4))
    against = [link for link in lightest_first if link in backward]
    backward_count = max(_MOST_BACKWARD, limit - len(forward))
    shown = {*forward, *against[-backward_count:]}

    # Drop the arrows that a chain of others implies.
    implied = set()
    typical = median(weights.values()) if weights else 0
    heavy = {link for link in lightest_first[-limit:] if weights[link] > typical}
    successors = defaultdict(set)
    for source, target in forward:
        successors[source].add(target)
    for link in forward:
        if len(shown) <= limit:
            break
        source, target = link
        is_kept = link in pinned or link in heavy
        other_ways = successors[source] - {target}
        if not is_kept and target in reachable(other_ways, successors.__getitem__):
            successors[source].remove(target)
            shown.remove(link)
            implied.add(link)

    # If the page is still too full, drop light arrows whose boxes both have another one.
    # The only arrow to a box goes last, since nothing would seem to use that box.
    degrees = Counter(end for link in shown for end in link)
    heaviest_to = {link[1]: link for link in lightest_first if link in shown}
    for link in sorted(lightest_first, key=lambda link: heaviest_to.get(link[1]) == link):
        if len(shown) > MOST_ARROWS and link in shown and all(degrees[end] > 1 for end in link):
            shown.remove(link)
            degrees.subtract(link)
    return ArrowChoice(set(weights), shown=sorted(shown), backward=backward, implied=implied)


def _heaviest(lightest_first: list[Link], count: int) -> list[Link]:
    """Return the `count` heaviest links, and enough others that every box has one."""
    chosen = set(lightest_first[-count:])
    # In each of these dictionaries, a heavier link overwrites a lighter one.
    heaviest_from = {source: (source, target) for source, target in lightest_first}
    heaviest_to = {target: (source, target) for source, target in lightest_first}
    chosen.update(heaviest_from.values())
    connected = {end for link in chosen for end in link}
    chosen.update(link for target, link in heaviest_to.items() if target not in connected)
    return [link for link in lightest_first if link in chosen]


def _closing_cycles(weights: Mapping[Link, int]) -> set[Link]:
    """Return the links that close a cycle, when the links are added from the heaviest down."""
    leads_to: dict[str, set[str]] = defaultdict(set)
    against = set()
    for source, target in sorted(weights, key=lambda link: (-weights[link], link)):
        if source in leads_to[target]:
            against.add((source, target))
        elif target not in leads_to[source]:
            gained = leads_to[target] | {target}
            for name, reached in leads_to.items():
                if name == source or source in reached:
                    reached |= gained
    return against
