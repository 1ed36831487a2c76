"""Learn the titles that a changelog gives to its sections, and their order."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.markup.convert import plain_title
from tftool.release_notes.model import Kind, is_of_kind
from tftool.release_notes.styles import keepachangelog, rst, tensorflow
from tftool.release_notes.styles.style import NotesStyle

_RECENT_RELEASES = 12


def infer_titles(sections_by_release: list[list[OutlineNode]], base: NotesStyle) -> dict[str, str]:
    """Return the title for each kind of change, in the file's order. The newest release is first.

    A kind that the file has no title for gets one from the built-in style that is most like it.
    """
    recent = sections_by_release[:_RECENT_RELEASES]
    own = {**_usual_titles(sections_by_release), **_usual_titles(recent)}
    model = _closest_titles(own, base)

    titles = {}
    for kind, default in model.items():
        # One section may serve several kinds, as "Removals and breaking changes" does.
        shared = [title for title in own.values() if _also_serves(title, Kind(kind))]
        shared += [own[other] for other in own if model.get(other) == default]
        if model is tensorflow.STYLE.sections:
            titles[kind] = default
        else:
            titles[kind] = own.get(kind) or (shared[0] if shared else default)

    order = _order_of_kinds(recent, fallback=list(titles))
    return {kind: titles[kind] for kind in order if kind in titles}


def _also_serves(title: str, kind: Kind) -> bool:
    # A break need not be a removal, and "Breaking changes" is no place for any other change.
    return kind not in (Kind.BREAKING, Kind.CHANGE) and is_of_kind(title, kind)


def _usual_titles(sections_by_release: list[list[OutlineNode]]) -> dict[str, str]:
    """Return the most common section title for each kind of change, as it was last spelt."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    newest_spellings: dict[str, str] = {}
    for sections in sections_by_release:
        for section in sections:
            if section.kind:
                title = newest_spellings.setdefault(plain_title(section.text), section.text)
                counts[section.kind][title] += 1
    return {kind: titles.most_common(1)[0][0] for kind, titles in counts.items()}


def _closest_titles(own: dict[str, str], base: NotesStyle) -> Mapping[str, str]:
    # Every style has a section "Security", so that tells nothing.
    telling = {title for kind, title in own.items() if kind != Kind.SECURITY}
    if not telling:
        return base.sections
    styles = [rst.STYLE, keepachangelog.STYLE, tensorflow.STYLE]
    return max(styles, key=lambda style: len(telling & set(style.sections.values()))).sections


def _order_of_kinds(sections_by_release: list[list[OutlineNode]], fallback: list[str]) -> list[str]:
    """Return the kinds in the order of the newest release. Older ones say where the others go."""
    orders: list[list[str]] = [
        [section.kind for section in sections if section.kind] for sections in sections_by_release
    ]
    merged: list[str] = []
    for order in [*orders, fallback]:
        position = 0
        for kind in order:
            if kind not in merged:
                merged.insert(position, kind)
            position = merged.index(kind) + 1
    return merged
