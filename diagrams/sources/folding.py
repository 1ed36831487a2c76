"""Choosing the boxes and arrows of a page from more than it can show."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass

from tftool.wheels.archive.modules import parents

MOST_BOXES, MOST_ARROWS = 22, 36

_FEW_BOXES = 10
_DOMINANT_SHARE = 0.4
_MOST_BACKWARD = 6

Link = tuple[str, str]


class Tree:
    """Modules under their packages. A package's own code is its child `__init__`."""

    def __init__(self, modules: Iterable[str]) -> None:
        modules = sorted(modules)
        packages = {parent for module in modules for parent in parents(module)}
        self.leaf = {m: f"{m}.__init__" if m in packages else m for m in modules}
        self.sizes = Counter(
            each for leaf in self.leaf.values() for each in ("", *parents(leaf), leaf)
        )
        self.children: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self.sizes.keys() - {""}):
            self.children[name.rpartition(".")[0]].append(name)

    def is_package(self, name: str) -> bool:
        return name in self.children

    def frontier(self, root: str, depth: int | None) -> list[str]:
        """The boxes for a page. Without a depth, packages are opened while that tells more."""
        boxes = list(self.children[root])
        for _ in range((depth or 1) - 1):
            boxes = [each for box in boxes for each in self.children.get(box, [box])]
        while depth is None and (packages := [box for box in boxes if self.is_package(box)]):
            largest = max(packages, key=self.sizes.__getitem__)
            inside = self.children[largest]
            does_fit = len(boxes) < _FEW_BOXES and len(boxes) + len(inside) <= MOST_BOXES
            is_dominant = self.sizes[largest] > max(_DOMINANT_SHARE * self.sizes[root], MOST_BOXES)
            if not (does_fit or is_dominant or len(boxes) == 1):
                break
            boxes = sorted({*boxes, *inside} - {largest})
        return boxes


@dataclass(frozen=True)
class Arrows:
    shown: list[Link]
    backward: set[Link]
    """All that close a cycle, shown or not."""
    implied: set[Link]
    """Those that are left out because a longer way leads there too."""

    def why_hidden(self, hidden: Set[Link]) -> str:
        reasons = {
            "that a longer way implies": hidden & self.implied,
            "that close a cycle": hidden & self.backward,
            "of the lightest": hidden - self.implied - self.backward,
        }
        return ", ".join(f"{len(links)} {reason}" for reason, links in reasons.items() if links)


def choose_arrows(
    weights: Mapping[Link, int], pinned: Collection[Link] = (), limit: int | None = None
) -> Arrows:
    """Every box keeps an arrow. Past `limit`, the light go, and then those that others imply."""
    backward = _closing_cycles(weights)
    by_weight = sorted(weights, key=lambda link: (link in pinned, weights[link], link))
    # Beyond two arrows a box, a page is a tangle well before it is full.
    limit = limit or min(
        MOST_ARROWS, max(20, 2 * len({end for link in weights for end in link}) - 6)
    )
    forward = [link for link in by_weight if link not in backward]
    strong = {*forward[-limit * 5 // 4 :], *{link[0]: link for link in forward}.values()}
    reached = {end for link in strong for end in link}
    strong.update({link[1]: link for link in forward if link[1] not in reached}.values())
    forward = [link for link in forward if link in strong or len(weights) < 2 * MOST_ARROWS]
    against = [link for link in by_weight if link in backward]
    shown = {*forward, *against[-max(_MOST_BACKWARD, limit - len(forward)) :]}
    implied = set()
    for link in forward:
        if (
            len(shown) > limit
            and link not in pinned
            and link[1] in _reachable(link[0], shown - backward - {link})
        ):
            shown.remove(link)
            implied.add(link)
    degrees = Counter(end for link in shown for end in link)
    for link in by_weight:
        if len(shown) > MOST_ARROWS and link in shown and all(degrees[end] > 1 for end in link):
            shown.remove(link)
            degrees.subtract(link)
    return Arrows(sorted(shown), backward, implied)


def _reachable(start: str, links: Iterable[Link]) -> set[str]:
    successors = defaultdict(list)
    for source, target in links:
        successors[source].append(target)
    seen: set[str] = set()
    pending = [start]
    while pending:
        fresh = set(successors[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


def _closing_cycles(weights: Mapping[Link, int]) -> set[Link]:
    """The heaviest links set the direction, and one that would then close a cycle is against it."""
    below: dict[str, set[str]] = defaultdict(set)
    against = set()
    for source, target in sorted(weights, key=lambda link: (-weights[link], link)):
        if source in below[target]:
            against.add((source, target))
        elif target not in below[source]:
            gained = below[target] | {target}
            for name, reached in below.items():
                if name == source or source in reached:
                    reached |= gained
    return against
