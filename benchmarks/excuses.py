"""Usage: excuses.py FOLDER [-v]. How often do real release notes excuse a removal wrongly?

FOLDER holds the changelogs that `excuses.csv` names. Each row there is an entry and one name in it,
model-labelled by whether the entry tells users that this name is gone, renamed or moved.
"""

import csv
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from tftool.release_notes.changelog.document import read_changelog
from tftool.release_notes.matching.breaks import notes_below
from tftool.release_notes.matching.mentions import Mentions, Note
from tftool.wheels.compare.change import Break, BreakKind


@cache
def notes_by_line(path: Path) -> dict[int, Note]:
    changelog = read_changelog(path)
    return {
        node.start + 1: note
        for release in changelog.releases
        for node, note in zip(
            release.node.walk(), notes_below(release.node, changelog.syntax), strict=True
        )
    }


def verdict(note: Note, name: str) -> str:
    broken = Break(kind=BreakKind.REMOVED, note="", names=(name,))
    return "excused" if Mentions([note]).announcement_of(broken) else "blocks"


def main() -> None:
    counts: dict[str, Counter[str]] = {}
    with Path(__file__).with_suffix(".csv").open() as file:
        for row in csv.DictReader(file):
            note = notes_by_line(Path(sys.argv[1], row["file"]))[int(row["line"])]
            found = verdict(note, row["name"])
            counts.setdefault(row["label"], Counter())[found] += 1
            if "-v" in sys.argv and (found == "excused") != (row["label"] == "gone"):
                print(f"{found} {row['name']}: {note.text}")
    for label, found in sorted(counts.items()):
        shares = (f"{key} {found[key]}" for key in ("excused", "blocks"))
        print(f"{found.total()} labelled {label}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
