"""Arrows between the same two boxes are numbered, so their ids shift when one comes or goes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from tftool.diagrams.drawio.baseline import Baseline
from tftool.diagrams.drawio.cells import Page


def renumbered(old: Page, base: Baseline, new: Page) -> tuple[Page, Baseline]:
    """With each such arrow under the id of the new one that has its label."""
    ids: dict[str, str] = {}
    successors = _families(new.cells)
    for stem, family in _families(base.cells).items():
        free = successors.get(stem, [])
        for must_match in (True, False) if family[1:] or free[1:] else ():
            for id in (each for each in family if each not in ids):
                label = base.cells[id].label
                if fits := [e for e in free if not must_match or new.cells[e].label == label][:1]:
                    ids[id] = free.pop(free.index(fits[0]))
        taken = {ids.get(id) for id in family}
        ids |= {id: f"{id} (former)" for id in family if id not in ids and id in taken}
    cells = (
        replace(
            cell,
            id=ids.get(cell.id, cell.id),
            parent=ids.get(cell.parent, cell.parent),
            source=ids.get(cell.source, cell.source),
            target=ids.get(cell.target, cell.target),
        )
        for cell in old.cells.values()
    )
    made = {ids.get(id, id): each for id, each in base.cells.items()}
    return replace(old, cells={c.id: c for c in cells}), msgspec.structs.replace(base, cells=made)


def _families(ids: Iterable[str]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for id in (each for each in ids if each.startswith("arrow ")):
        families[re.sub(r" \(\d+\)$", "", id)].append(id)
    return families
