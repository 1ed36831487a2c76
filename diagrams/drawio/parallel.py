"""Keep a person's edits with the right arrow, where several arrows join the same two boxes.

Such arrows are numbered, so their ids shift when one of them comes or goes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import msgspec

from tftool.diagrams.drawio.baseline import Baseline
from tftool.diagrams.drawio.cells import Page


def renumbered(old: Page, baseline: Baseline, new: Page) -> tuple[Page, Baseline]:
    """Return the old page and its baseline, with parallel arrows under their ids in `new`."""
    new_ids: dict[str, str] = {}
    new_arrows = _arrows_by_ends(new.cells)
    for ends, old_arrows in _arrows_by_ends(baseline.cells).items():
        new_ids |= _match_arrows(
            old_labels={id: baseline.cells[id].label for id in old_arrows},
            new_labels={id: new.cells[id].label for id in new_arrows.get(ends, [])},
        )

    def renamed(id: str) -> str:
        return new_ids.get(id, id)

    cells = {
        renamed(cell.id): replace(
            cell,
            id=renamed(cell.id),
            parent=renamed(cell.parent),
            source=renamed(cell.source),
            target=renamed(cell.target),
        )
        for cell in old.cells.values()
    }
    recorded = {renamed(id): cell for id, cell in baseline.cells.items()}
    return replace(old, cells=cells), msgspec.structs.replace(baseline, cells=recorded)


def _match_arrows(old_labels: dict[str, str], new_labels: dict[str, str]) -> dict[str, str]:
    """Map the old ids of the arrows between two boxes to their new ids."""
    if len(old_labels) <= 1 and len(new_labels) <= 1:
        return {}

    # Pair the arrows that have the same label, and then the rest in their order.
    matches = {}
    free = list(new_labels)
    for old_id, label in old_labels.items():
        if new_id := next((id for id in free if new_labels[id] == label), None):
            matches[old_id] = new_id
            free.remove(new_id)
    unmatched = [id for id in old_labels if id not in matches]
    matches.update(zip(unmatched, free, strict=False))

    # An arrow that is gone must give up its id if another arrow now has that id.
    taken = set(matches.values())
    for old_id in old_labels:
        if old_id not in matches and old_id in taken:
            matches[old_id] = f"{old_id} (former)"
    return matches


def _arrows_by_ends(ids: Iterable[str]) -> dict[str, list[str]]:
    """Group the ids of arrows that differ only in their number, such as `(2)`."""
    arrows = defaultdict(list)
    for id in ids:
        if id.startswith("arrow "):
            arrows[re.sub(r" \(\d+\)$", "", id)].append(id)
    return arrows
