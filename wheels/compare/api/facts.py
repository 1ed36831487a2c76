"""What a finding says about a definition: where it is, and how it was offered to users."""

from collections.abc import Sequence
from typing import TypedDict

from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.deprecation import is_deprecated
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.api.walk import Route
from tftool.wheels.compare.change import PublicName


class Place(TypedDict, total=False):
    """The fields of a finding that say where it is."""

    file: str
    line: int


def public_name(
    definition: Definition, routes: Sequence[Route], noun: str, old: Sources
) -> PublicName:
    """Describe one of the previous release's names."""
    return PublicName(
        paths=tuple(dict.fromkeys(route.path for route in routes)),
        noun=noun,
        is_whole_module=definition.kind == "module" and routes[0].path in old.names,
        is_exported=any(route.is_exported for route in routes),
        is_incidental=all(route.exposure is Exposure.MAYBE for route in routes),
        is_deprecated=is_deprecated(definition, old),
    )


def place_of(definition: Definition, sources: Sources) -> Place:
    """Return the file and the line of a definition."""
    if not (outline := definition.outline):
        return {}
    path = f"{outline.path}i" if outline is sources.stub(outline.name) else outline.path
    line = getattr(outline.statements.get(definition.home), "lineno", None)
    return {"file": path, "line": line} if line else {"file": path}


def place_of_removal(path: str, definition: Definition, new: Sources) -> Place:
    """Return the class that has lost a member, or else the module that has lost a name."""
    outline = definition.outline and new.outline(definition.outline.name)
    owner = definition.home.rpartition(".")[0]
    if outline and owner != outline.name and owner in outline.statements:
        return place_of(Definition("class", owner, outline=outline), new)
    module = next(filter(None, map(new.wheel.modules.get, reversed(parents(path)))), None)
    return {"file": module.path} if module else {}
