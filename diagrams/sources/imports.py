"""Make the graphs of `diagram imports`, which show which packages import which."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from tftool.config import DiagramConfig
from tftool.diagrams.graph import EditedIds, Graph
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.sources.folding import ModuleTree
from tftool.diagrams.sources.import_pages import ImportsPage, ProjectsPage, without_project
from tftool.diagrams.sources.modules import (
    ImportCounts,
    Imports,
    imports_of_last_release,
    imports_of_target,
)
from tftool.errors import UsageError
from tftool.text import some, suggest
from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.previous import AUTO, NONE

_MOST_PAGES = 16


def graphs(request: DiagramRequest) -> Iterator[Graph]:
    """Draw the target's imports, and mark what changed if there is a previous release."""
    settings = request.settings
    new = imports_of_target(request.target, request)
    old = None
    if settings.previous == AUTO:
        old = imports_of_last_release(request, new)
    elif settings.previous and settings.previous != NONE:
        old = imports_of_target(settings.previous, request)
    return import_graphs(new, old, settings, request.edited)


def import_graphs(
    new: Imports, old: Imports | None, settings: DiagramConfig, edited: EditedIds
) -> Iterator[Graph]:
    """Yield an overview of the imports, and then a graph for each big package on it.

    With an `old` release, what was added or removed since then is coloured.
    """
    if old and old.has_several_projects != new.has_several_projects:
        raise UsageError(
            "One of the two releases has several projects, and the other has one.",
            "Give --previous a folder with the wheels of the same projects.",
        )
    focus, depth, exclude = settings.focus, settings.depth, settings.exclude
    releases = [_without_excluded(each, exclude) for each in (new, old) if each]
    tree = ModuleTree({module for release in releases for module in release})
    top_level = tree.children.get("", [])
    if not top_level:
        which = " that are not excluded" if exclude else ""
        raise UsageError(f"{new.name} has no Python modules{which}.")
    if focus and new.has_several_projects:
        in_projects = (f"{project}.{focus}" for project in top_level)
        focus = next((name for name in in_projects if name in tree.sizes), focus)
    if focus and focus not in tree.sizes:
        siblings = tree.children.get(focus.rpartition(".")[0], top_level)
        raise UsageError(f"There is no module {focus!r}.", suggest(focus, siblings))

    if focus:
        root = focus
    elif len(top_level) == 1 and tree.is_package(top_level[0]):
        root = top_level[0]
    else:
        root = ""
    page_class = ProjectsPage if new.has_several_projects else ImportsPage
    page = page_class(tree, releases, root=root, depth=depth, edited=edited.get("imports", set()))
    overview = page.graph(id="imports", title=f"Imports in {page.shown_name(root) or new.name}")
    if exclude:
        overview.notes.append(f"Excluded: {some(exclude, 12)}.")
    big_packages = [node.page for node in overview.nodes if node.page]
    big_packages.sort(key=lambda name: -tree.sizes[name])
    yield overview

    for name in sorted(big_packages[:_MOST_PAGES]):
        page = page_class(tree, releases, root=name, depth=None, edited=edited.get(name, set()))
        yield page.graph(id=name, title=f"Imports in {page.shown_name(name)}")


def _without_excluded(imports: Imports, patterns: Sequence[str]) -> ImportCounts:
    """Return each module's imports, without the modules and packages that match a pattern."""

    def is_excluded(module: str) -> bool:
        names = [*parents(module), module]
        if imports.has_several_projects:
            names = list(map(without_project, names))
        return any(fnmatchcase(name, each) for each in patterns for name in names)

    gone = set(filter(is_excluded, imports.modules))
    return {
        module: {other: count for other, count in used.items() if other not in gone}
        for module, used in imports.modules.items()
        if module not in gone
    }
