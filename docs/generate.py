"""Writes the list in checks.md from the registry, which `tftool explain` also reads."""

from itertools import groupby
from pathlib import Path

from tftool.checks import ANY_STAGE, all_checks
from tftool.text import wrap

PAGE = Path(__file__).with_name("checks.md")
MARKER = "<!-- The rest is written by `make docs`. -->\n"


def page() -> str:
    """Return the text that checks.md should have."""
    blocks = [PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER.rstrip()]
    for stage, checks in groupby(all_checks().values(), key=lambda check: check.stage):
        blocks.append("## Every stage" if stage == ANY_STAGE else f"## {stage}")
        for check in checks:
            blocks.append(f"### {check.id}")
            blocks += [wrap(text, 100) for text in check.paragraphs]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
