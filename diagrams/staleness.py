"""Find out whether a stored diagram still matches its source.

An inventory describes each box and arrow of a page by its cell id. A file stores the inventory that
it was made from, and it is stale if the source now gives another one.
"""

import zlib

from tftool.diagrams.drawio.baseline import baseline_of, place_of
from tftool.diagrams.drawio.cells import Page
from tftool.diagrams.layout.compose import box_id


def compare_inventories(stored: dict[str, str], current: dict[str, str]) -> dict[str, str]:
    """Return a message for each entry that is missing, left over or changed, sorted by name."""
    problems = {}
    for name in sorted(stored.keys() | current.keys()):
        if name not in stored:
            problems[name] = "It is missing from the diagram, or not attached."
        elif name not in current:
            problems[name] = "It is in the diagram, and would no longer be drawn."
        elif stored[name] == current[name]:
            continue
        elif name.startswith("cell "):  # its value is a checksum, which tells a reader nothing
            problems[name] = "It has changed."
        else:
            problems[name] = f"It was {stored[name]!r}, and is {current[name]!r}."
    return problems


def remaining_inventory(page: Page) -> dict[str, str]:
    """Return the page's stored inventory, without what a person deleted or reattached."""
    baseline = baseline_of(page)
    if not baseline:
        return {}
    return {id: text for id, text in baseline.inventory.items() if _is_intact(page, id)}


def _is_intact(page: Page, id: str) -> bool:
    cell = page.cells.get(id)
    if not cell:
        return id == "title"  # a person may delete the title
    if cell.kind != "edge":
        return True
    source = cell.source.removeprefix(box_id(""))
    target = cell.target.removeprefix(box_id(""))
    id_without_number = id.rpartition(" (")[0]
    return f"arrow {source} → {target}" in (id, id_without_number)


def cell_checksums(page: Page) -> dict[str, str]:
    """Return a checksum of each cell. This is the inventory of a picture that `render` drew."""
    checksums = {}
    for cell in page.cells.values():
        if cell.kind:
            text = "|".join([cell.label, cell.style, cell.source, cell.target, place_of(cell)])
            checksums[f"cell {cell.id}"] = f"{zlib.crc32(text.encode()):08x}"
    return checksums


def text_inventory(text: str) -> dict[str, str]:
    """Return the inventory of a Mermaid or DOT text, which has an entry for each line."""
    return {line.strip(): "" for line in text.splitlines() if line.strip()}
