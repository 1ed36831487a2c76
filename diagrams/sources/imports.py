"""`diagram imports`: which packages import which."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from fnmatch import fnmatchcase

from tftool.diagrams.graph import PLAIN_ARROW, Edge, Graph, Group, Kept, Look, Node
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.sources.folding import MOST_BOXES, Link, Tree, choose_arrows
from tftool.diagrams.sources.modules import Imports, imports_of_target
from tftool.errors import UsageError
from tftool.text import plural, some, suggest
from tftool.wheels.archive.modules import parents

MAX_BOXES = 1000

_OWN_PAGE_ABOVE, _MOST_PAGES, _MOST_OUTSIDERS = 8, 16, 4
_PACKAGE, _MODULE = Look("blue", meaning="package"), Look("white", meaning="module")
_OUTSIDE = Look("grey", "dashed", "outside this package")
_ADDED, _REMOVED = Look("green", meaning="added"), Look("red", "dashed", "removed")
_IMPORTS = Look(PLAIN_ARROW.colour, meaning="imports (thicker: more)")
_CYCLE = Look("amber", meaning="closes a cycle")


def graphs(request: DiagramRequest) -> Iterator[Graph]:
    """Draw the target's imports, and mark what changed if there is a previous release."""
    settings = request.settings
    return import_graphs(
        new=imports_of_target(request.target, request),
        old=imports_of_target(settings.previous, request) if settings.previous else None,
        focus=settings.focus,
        depth=settings.depth,
        exclude=settings.exclude,
        kept=request.edited,
    )


def import_graphs(
    new: Imports,
    old: Imports | None,
    focus: str | None,
    depth: int | None,
    exclude: Sequence[str],
    kept: Kept,
) -> Iterator[Graph]:
    """The overview, and then a page for each big package on it."""
    releases = [_without(each, exclude) for each in (new, old) if each]
    tree = Tree({module for release in releases for module in release})
    tops = tree.children.get("", [])
    if not tops:
        raise UsageError(
            f"{new.name} has no Python modules{' that are not excluded' * bool(exclude)}."
        )
    if focus and focus not in tree.sizes:
        raise UsageError(
            f"There is no module {focus!r}.",
            suggest(focus, tree.children.get(focus.rpartition(".")[0], tops)),
        )
    root = focus or (tops[0] if len(tops) == 1 and tree.is_package(tops[0]) else "")
    overview = _Page(tree, releases, root, depth, kept.get("imports", set()))
    first = overview.graph("imports", f"Imports in {root or new.name}")
    big = sorted(
        (node.page for node in first.nodes if node.page), key=lambda name: -tree.sizes[name]
    )
    first.notes += [f"Excluded: {some(exclude, 12)}."] * bool(exclude)
    yield first
    for name in sorted(big[:_MOST_PAGES]):
        page = _Page(tree, releases, name, None, kept.get(name, set()))
        yield page.graph(name, f"Imports in {name}")


def _without(imports: Imports, patterns: Sequence[str]) -> dict[str, frozenset[str]]:
    gone = {
        module
        for module in imports.modules
        if any(fnmatchcase(name, each) for each in patterns for name in (*parents(module), module))
    }
    return {module: used - gone for module, used in imports.modules.items() if module not in gone}


class _Page:
    def __init__(
        self,
        tree: Tree,
        releases: list[dict[str, frozenset[str]]],
        root: str,
        depth: int | None,
        kept: Set[str],
    ) -> None:
        """`releases` are the new one and perhaps the old."""
        self._tree, self._root, self._is_pruned = tree, root, depth is None
        self._kept = kept
        self._inside = set(tree.frontier(root, depth) if tree.is_package(root) else [root])
        for package in sorted({p for box in kept & tree.sizes.keys() for p in parents(box)}):
            if self._is_pruned and package in self._inside:
                self._inside ^= {package, *tree.children[package]}
        if depth and len(self._inside) > MAX_BOXES:
            raise UsageError(
                f"That depth gives {len(self._inside):,} boxes, and the limit is {MAX_BOXES:,}."
            )
        box_of = {module: self._box_of(leaf) for module, leaf in tree.leaf.items()}
        self._present = [{box_of[module] for module in release} for release in releases]
        self._users = Counter(box_of[other] for used in releases[0].values() for other in used)
        self._links: list[dict[Link, list[Link]]] = []
        """For each release, the imports behind each arrow."""
        for release in releases:
            links = defaultdict(list)
            for module, used in release.items():
                for other in sorted(used):
                    link = box_of[module], box_of[other]
                    if link[0] != link[1] and not self._inside.isdisjoint(link):
                        links[link].append((module, other))
            self._links.append(dict(links))

    def graph(self, id: str, title: str) -> Graph:
        examples = {link: found for links in reversed(self._links) for link, found in links.items()}
        boxes, left_out = self._choose_boxes(examples)
        weights = {link: len(found) for link, found in examples.items() if boxes.issuperset(link)}
        changed = {link for link in weights if self._change(link, self._links)}
        arrows = choose_arrows(weights, changed)
        heaviest = max(weights.values(), default=1)
        edges = []
        shown = {*arrows.shown, *(link for link in weights if " → ".join(link) in self._kept)}
        for link in sorted(shown):
            lines = [f"{module} → {other}" for module, other in examples[link][:4]]
            is_backward = link in arrows.backward
            edges.append(
                Edge(
                    *link,
                    look=self._change(link, self._links) or (_CYCLE if is_backward else _IMPORTS),
                    width=1 + round(5 * math.log(weights[link]) / math.log(max(heaviest, 20))) / 2,
                    tooltip="\n".join([plural(weights[link], "import"), *lines]),
                    is_backward=is_backward,
                )
            )
        notes = [
            f"Left out, as least connected: {some([self._short(b) for b in left_out], 12)}."
        ] * bool(left_out)
        if hidden := weights.keys() - shown:
            notes.append(f"Of {len(weights)} arrows, left out: {arrows.why_hidden(hidden)}.")
        groups = self._groups(boxes)
        nodes = [self._node(box, {group.id for group in groups}) for box in sorted(boxes)]
        return Graph(id, title, nodes, edges, groups, notes, has_figures=True)

    def _box_of(self, leaf: str) -> str:
        """Outside the page's package, that is the nearest neighbour that holds it."""
        lineage = [*parents(leaf), leaf]
        shared = {*parents(self._root), self._root}
        return next((name for name in lineage if name in self._inside), "") or next(
            name for name in lineage if name not in shared
        )

    def _choose_boxes(self, examples: dict[Link, list[Link]]) -> tuple[set[str], list[str]]:
        traffic = Counter[str]()
        for link, found in examples.items():
            traffic.update(dict.fromkeys(link, len(found)))

        def rank(box: str) -> tuple[bool, float, str]:
            return (
                not self._change(box, self._present),
                -traffic[box] * math.sqrt(self._tree.sizes[box]),
                box,
            )

        # An `__init__` that takes part in nothing says nothing.
        inside = sorted(
            (b for b in self._inside if traffic[b] or not b.endswith(".__init__")), key=rank
        ) or sorted(self._inside)
        outside = sorted(
            traffic.keys() - self._inside, key=lambda box: (-traffic[box], -self._users[box], box)
        )
        room = max(_MOST_OUTSIDERS, MOST_BOXES - 2 * len(inside) - 4)
        count = MOST_BOXES - len(outside[:room]) if self._is_pruned else len(inside)
        chosen = {*inside[:count], *outside[:room]} | ({*self._inside, *outside} & self._kept)
        return chosen, [box for box in (*inside, *outside) if box not in chosen]

    def _groups(self, boxes: set[str]) -> list[Group]:
        """The page's own package needs a frame only where there is something outside it."""
        unframed = {*parents(self._root), *[self._root] * (boxes <= self._inside)}
        names = sorted({name for box in boxes & self._inside for name in parents(box)} - unframed)
        owners = {name: name.rpartition(".")[0] for name in names}
        return [
            Group(name, name, owner if owner in owners else "") for name, owner in owners.items()
        ]

    def _node(self, box: str, groups: set[str]) -> Node:
        owner, _, name = box.rpartition(".")
        size, is_package = self._tree.sizes[box], self._tree.is_package(box)
        detail = plural(size, "module") if is_package else ""
        if box not in self._inside:
            return Node(
                box,
                box.removesuffix(".__init__"),
                detail,
                self._change(box, self._present) or _OUTSIDE,
            )
        return Node(
            box,
            name,
            detail,
            self._change(box, self._present) or (_PACKAGE if is_package else _MODULE),
            group=owner if owner in groups else "",
            tooltip=box,
            page=box if size > _OWN_PAGE_ABOVE else "",
        )

    def _short(self, box: str) -> str:
        return box.removeprefix(f"{self._root}.")

    @staticmethod
    def _change(item: object, releases: Sequence[set[str] | dict[Link, list[Link]]]) -> Look | None:
        if item not in releases[0]:
            return _REMOVED
        return _ADDED if item not in releases[-1] else None
