"""Learn the width at which a changelog wraps its entries, and wrap new ones at it."""

import re

from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.outline import OutlineNode

# Of the widths that fit the file equally well, the first is chosen.
_WIDTHS = (80, 79, 72, 88, 100, 120, *range(60, 121))
# Code, a role or a link is kept on one line.
_WORD = re.compile(r"(?:``[^`]{1,300}``|`[^`]{1,300}`|\[[^][]{1,300}\]\([^()\s]*\)|\S)+")
_STARTS_BLOCK = re.compile(r"([-+*#=~_|.:]+|\d+[.)])( |$)|[<>|]|```|~~~|\[[^]]*\]:")


def infer_width(changelog: Changelog, items: list[OutlineNode]) -> int | None:
    """Return the width that explains most of the items' line breaks, or None if none does."""
    breaks = []
    lengths = []
    for item in items:
        lines = {number: changelog.lines[number].rstrip() for number in item.own_lines}
        for number, line in lines.items():
            if len(_WORD.findall(line)) > 2:  # or else it is one long link, which cannot be broken
                lengths.append(len(line))
            following = _WORD.search(lines.get(number + 1, ""))
            # Some projects start a line for each sentence, whatever its length.
            if following and not line.endswith((".", ":")):
                breaks.append(range(len(line), len(line) + 1 + len(following[0])))

    def fit(width: int) -> int:
        explained = [each for each in breaks if width in each]
        too_long = [length for length in lengths if length > width]
        return len(explained) - len(too_long)

    best = max(_WIDTHS, key=fit)
    return best if fit(best) > len(breaks) / 10 else None


def wrap(text: str, width: int) -> str:
    """Wrap each paragraph that is too wide, up to the first code block, list or table."""
    paragraphs = text.split("\n\n")
    for index, paragraph in enumerate(paragraphs):
        lines = paragraph.split("\n")
        if any(line.startswith((" ", "\t")) or _STARTS_BLOCK.match(line) for line in lines):
            break
        has_hard_break = any(line.endswith("\\") for line in lines)
        if max(map(len, lines)) > width and not has_hard_break:
            paragraphs[index] = _fill(" ".join(lines), width)
    return "\n\n".join(paragraphs)


def _fill(paragraph: str, width: int) -> str:
    lines: list[str] = []
    for word in _WORD.findall(paragraph):
        # A word such as "-" or "1." would start a list at the beginning of a line.
        if lines and (len(lines[-1]) + 1 + len(word) <= width or _STARTS_BLOCK.match(word)):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines)
