"""Writes the list of rules in audit.md from the text that `tftool audit --explain` prints."""

import textwrap
from pathlib import Path

from tftool.wheels.audit.rules import RULES

PAGE = Path(__file__).with_name("audit.md")
MARKER = "<!-- The rest is written by `make docs`. -->\n"


def page() -> str:
    blocks = [PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER.rstrip()]
    for rule in RULES.values():
        blocks.append(f"### {rule.id}")
        blocks += [textwrap.fill(text, 100, break_on_hyphens=False) for text in rule.paragraphs]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
