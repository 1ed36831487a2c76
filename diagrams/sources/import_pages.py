"""Make one page of an import diagram."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Sequence, Set
from dataclasses import replace

from tftool.diagrams.graph import PLAIN_ARROW, Appearance, Edge, Graph, Group, Node
from tftool.diagrams.sources.folding import MOST_BOXES, Link, ModuleTree, choose_arrows
from tftool.diagrams.sources.modules import ImportCounts
from tftool.errors import UsageError
from tftool.text import plural, some
from tftool.wheels.archive.modules import parents

MAX_BOXES = 1000

_OWN_PAGE_ABOVE = 8
"""A package with more modules than this gets a page of its own."""
_ALWAYS_ROOM_FOR_ARROWS = 20
_MOST_OUTSIDERS = 4
"""A full page shows this many boxes from outside its package."""

_PACKAGE = Appearance("blue", meaning="package")
_MODULE = Appearance("white", meaning="module")
_OUTSIDE = Appearance("grey", line="dashed", meaning="outside this package")
_ADDED = Appearance("green", meaning="added")
_REMOVED = Appearance("red", line="dashed", meaning="removed")
_IMPORTS = Appearance(PLAIN_ARROW.colour, meaning="imports (thicker: more)")
_CYCLE = Appearance("amber", meaning="closes a cycle")


def without_project(name: str) -> str:
    """Return a module's name without that of its project. A project keeps its own."""
    return name.partition(".")[2] or name


class ImportsPage:
    """This makes the graph of one package: the boxes inside it, and its neighbours outside."""

    def __init__(
        self,
        tree: ModuleTree,
        releases: list[ImportCounts],
        *,
        root: str,
        depth: int | None,
        edited: Set[str],
    ) -> None:
        """Sort the imports into boxes. `releases` has the new release, and perhaps the old one."""
        self._tree = tree
        self._root = root
        self._newest = releases[0]
        self._is_pruned = depth is None
        self._edited = edited
        self._inside = self._boxes_inside(depth)

        box_of = {module: self._box_of(leaf) for module, leaf in tree.leaf.items()}
        self._boxes_by_release = [{box_of[module] for module in release} for release in releases]
        self._links_by_release = [self._links(release, box_of) for release in releases]
        self._times_imported = Counter(
            box_of[other] for used in releases[0].values() for other in used
        )

    def shown_name(self, name: str) -> str:
        """Return a module's name as a reader knows it."""
        return name

    def graph(self, *, id: str, title: str) -> Graph:
        """Return the graph, with notes on the boxes and arrows that it leaves out."""
        imports: dict[Link, list[Link]] = {}
        for links in reversed(self._links_by_release):  # the new release overwrites the old
            imports |= links
        boxes, left_out = self._choose_boxes(imports)

        weights = {link: len(found) for link, found in imports.items() if boxes.issuperset(link)}
        if len(weights) > _ALWAYS_ROOM_FOR_ARROWS:
            # Between single modules every count is 1, which cannot rank the arrows of a full page.
            weights = {link: self._uses(imports[link]) for link in weights}
        changed = {link for link in weights if _change_look(link, self._links_by_release)}
        arrows = choose_arrows(weights, pinned=changed)
        edited = [link for link in weights if " → ".join(link) in self._edited]
        arrows = replace(arrows, shown=sorted({*arrows.shown, *edited}))
        heaviest = max(weights.values(), default=1)
        edges = [
            self._edge(
                link,
                imports[link],
                width=_width(weights[link], heaviest),
                is_backward=link in arrows.backward,
            )
            for link in arrows.shown
        ]

        notes = []
        if left_out:
            inside = f"{self.shown_name(self._root)}."
            names = [self.shown_name(box).removeprefix(inside) for box in left_out]
            notes.append(f"Left out, as least connected: {some(names, 12)}.")
        notes += arrows.notes()

        groups = self._groups(boxes)
        group_ids = {group.id for group in groups}
        nodes = [self._node(box, group_ids) for box in sorted(boxes)]
        return Graph(
            id=id,
            title=title,
            nodes=nodes,
            edges=edges,
            groups=groups,
            notes=notes,
            details_may_drift=True,
        )

    def _uses(self, imports: list[Link]) -> int:
        return sum(self._newest.get(module, {}).get(other, 1) for module, other in imports)

    def _boxes_inside(self, depth: int | None) -> set[str]:
        tree = self._tree
        inside = set(
            tree.boxes_under(self._root, depth) if tree.is_package(self._root) else [self._root]
        )
        if self._is_pruned:
            inside = self._opened_around_edits(inside)
        if depth and len(inside) > MAX_BOXES:
            raise UsageError(
                f"That depth gives {len(inside):,} boxes, and the limit is {MAX_BOXES:,}."
            )
        return inside

    def _opened_around_edits(self, boxes: set[str]) -> set[str]:
        """Open the packages around an edited box, so that the box stays on the page."""
        edited_boxes = self._edited & self._tree.sizes.keys()
        for package in sorted({parent for box in edited_boxes for parent in parents(box)}):
            if package in boxes:
                boxes = (boxes - {package}) | set(self._tree.children[package])
        return boxes

    def _box_of(self, leaf: str) -> str:
        """Return the box that stands for a module.

        For a module outside the page's package, that is the outermost package around the module
        that does not also hold the page's package.
        """
        outermost_first = [*parents(leaf), leaf]
        for name in outermost_first:
            if name in self._inside:
                return name
        shared = {*parents(self._root), self._root}
        return next(name for name in outermost_first if name not in shared)

    def _links(self, release: ImportCounts, box_of: dict[str, str]) -> dict[Link, list[Link]]:
        """Return the imports behind each arrow that starts or ends inside the page's package."""
        links = defaultdict(list)
        for module, used in release.items():
            for other in sorted(used):
                source, target = box_of[module], box_of[other]
                if source != target and (source in self._inside or target in self._inside):
                    links[source, target].append((module, other))
        return dict(links)

    def _choose_boxes(self, imports: dict[Link, list[Link]]) -> tuple[set[str], list[str]]:
        """Return the boxes to show, and the boxes that are left out."""
        import_counts = Counter[str]()
        for link, found in imports.items():
            for box in link:
                import_counts[box] += len(found)

        def rank_inside(box: str) -> tuple[bool, float, str]:
            is_unchanged = not _change_look(box, self._boxes_by_release)
            importance = import_counts[box] * math.sqrt(self._tree.sizes[box])
            return is_unchanged, -importance, box

        def rank_outside(box: str) -> tuple[int, int, str]:
            return -import_counts[box], -self._times_imported[box], box

        # An `__init__` without any arrow tells the reader nothing.
        useful = [
            box for box in self._inside if import_counts[box] or not box.endswith(".__init__")
        ]
        inside = sorted(useful, key=rank_inside) or sorted(self._inside)
        outside = sorted(import_counts.keys() - self._inside, key=rank_outside)

        shown_outside = outside[: max(_MOST_OUTSIDERS, MOST_BOXES - 2 * len(inside) - 4)]
        shown_inside = inside[: MOST_BOXES - len(shown_outside)] if self._is_pruned else inside
        edited = {*self._inside, *outside} & self._edited
        chosen = {*shown_inside, *shown_outside, *edited}
        return chosen, [box for box in (*inside, *outside) if box not in chosen]

    def _groups(self, boxes: set[str]) -> list[Group]:
        """Return a group for each opened package that has a box on the page."""
        packages = {name for box in boxes & self._inside for name in parents(box)}
        packages -= set(parents(self._root))
        if boxes <= self._inside:  # the page's own package needs a frame only beside outsiders
            packages.discard(self._root)
        groups = []
        for name in sorted(packages):
            parent = name.rpartition(".")[0]
            groups.append(Group(id=name, label=name, group=parent if parent in packages else ""))
        return groups

    def _node(self, box: str, group_ids: set[str]) -> Node:
        size = self._tree.sizes[box]
        is_package = self._tree.is_package(box)
        detail = plural(size, "module") if is_package else ""
        change = _change_look(box, self._boxes_by_release)
        if box not in self._inside:
            return Node(
                id=box, label=box.removesuffix(".__init__"), detail=detail, look=change or _OUTSIDE
            )
        parent, _, name = box.rpartition(".")
        return Node(
            id=box,
            label=name,
            detail=detail,
            look=change or (_PACKAGE if is_package else _MODULE),
            group=parent if parent in group_ids else "",
            tooltip=box,
            page=box if size > _OWN_PAGE_ABOVE else "",
        )

    def _edge(self, link: Link, imports: list[Link], *, width: float, is_backward: bool) -> Edge:
        source, target = link
        examples = [" → ".join(map(self.shown_name, each)) for each in imports[:4]]
        change = _change_look(link, self._links_by_release)
        return Edge(
            source=source,
            target=target,
            look=change or (_CYCLE if is_backward else _IMPORTS),
            width=width,
            tooltip="\n".join([plural(len(imports), "import"), *examples]),
            is_backward=is_backward,
        )


class ProjectsPage(ImportsPage):
    """This makes a graph of several projects, with a container for each."""

    def shown_name(self, name: str) -> str:
        return without_project(name)

    def _boxes_inside(self, depth: int | None) -> set[str]:
        if self._root:
            return super()._boxes_inside(depth)
        if depth:
            return super()._boxes_inside(depth + 1)
        self._is_pruned = False  # no project may be missing
        return self._opened_around_edits(set(self._tree.boxes_of_projects()))

    def _choose_boxes(self, imports: dict[Link, list[Link]]) -> tuple[set[str], list[str]]:
        chosen, left_out = super()._choose_boxes(imports)
        projects = {box.partition(".")[0] for box in chosen}
        alone = {box for box in self._inside if box.partition(".")[0] not in projects}
        return chosen | alone, left_out

    def _groups(self, boxes: set[str]) -> list[Group]:
        if self._root:
            return [
                replace(each, label=self.shown_name(each.id)) for each in super()._groups(boxes)
            ]
        projects = {box.partition(".")[0] for box in boxes}
        return [Group(id=name, label=name) for name in sorted(projects)]

    def _node(self, box: str, group_ids: set[str]) -> Node:
        node = super()._node(box, group_ids)
        project, name = box.partition(".")[0], self.shown_name(box).removesuffix(".__init__")
        if box not in self._inside:
            return replace(node, label=name)
        if self._root:
            return replace(node, tooltip=name)
        return replace(node, label=name, tooltip=name, group=project)


def _width(weight: int, heaviest: int) -> float:
    """Return a width from 1 to 3.5 in half points, which grows with the weight's logarithm."""
    half_points = round(5 * math.log(weight) / math.log(max(heaviest, 20)))
    return 1 + half_points / 2


def _change_look(item: object, by_release: Sequence[Container[object]]) -> Appearance | None:
    """Return the look of an added or removed box or link, or None if it is in both releases."""
    new, old = by_release[0], by_release[-1]
    if item not in new:
        return _REMOVED
    return _ADDED if item not in old else None
