"""Infer a style from the releases that a changelog already has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

from packaging.version import Version

from tftool.release_notes.changelog.dates import find_date
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.changelog.update import definition_in_section
from tftool.release_notes.markup.citations import infer_citation
from tftool.release_notes.markup.convert import plain_title
from tftool.release_notes.model import Kind, Notes, is_of_kind
from tftool.release_notes.styles.built_in import KEEPACHANGELOG, RST, TENSORFLOW
from tftool.release_notes.styles.imitate import Imitator
from tftool.release_notes.styles.style import NotesStyle, SectionLayout
from tftool.release_notes.styles.wrapping import infer_width

_RECENT_RELEASES = 12
_WIDEST_GAP = 2
_ENTRIES_TO_LEARN_FROM = 300
_NO_VERSION = Version("0")


def infer_style(changelog: Changelog, project_name: str) -> NotesStyle:
    """Return a style that writes a release the way the changelog's recent releases are written."""
    releases = _own_releases(changelog, project_name)
    recent = releases[:_RECENT_RELEASES]
    if not recent:
        default = RST if changelog.syntax == "rst" else KEEPACHANGELOG
        return match_heading_levels(default, changelog)

    # The heading copies that of one typical release. A built-in style fills in the gaps.
    example = _typical_release(recent)
    base = match_heading_levels(_closest_built_in_style(changelog, example), changelog)

    # See how the recent releases write their sections and their bullets.
    nodes = [node for release in recent for node in release.node.walk()]
    section_headings = [node for each in recent for node in _sections_in(each, "headings")]
    section_bullets = [node for each in recent for node in _sections_in(each, "bullets")]
    items = [node for node in nodes if node.type == "item"][:_ENTRIES_TO_LEARN_FROM]
    bullets = [item.mark for item in items if item.mark[0] in "-*+"]
    has_section_titles = any(node.kind for node in nodes if node.type != "item")

    layout: SectionLayout = "headings"
    if len(section_bullets) > max(len(section_headings), len(recent) // 2):
        layout = "bullets"
    elif bullets and not has_section_titles and (len(changelog.numbered) > 1 or len(bullets) > 2):
        layout = "flat"  # a lone "First release." shows no habit

    release_nodes = [release.node for release in recent]
    list_parents = section_bullets if layout == "bullets" else section_headings or release_nodes
    width = infer_width(changelog, items)
    imitator = Imitator(example, changelog)

    def title(notes: Notes) -> str:
        return imitator.title(notes) if notes.version else base.title(notes)

    return replace(
        base,
        title=title,
        unknown_in_title=imitator.unknown_in_title,
        date_warning=imitator.date_warning(),
        byline=imitator.byline,
        footer=lambda notes: definition_in_section(changelog, notes),
        sections=_infer_titles([_sections_in(each, layout) for each in releases], base),
        product_title=_product_title(recent),
        citation=infer_citation(changelog, items, width),
        width=width,
        lines_between_entries=_lines_between_entries(list_parents),
        has_gap_below_title=_has_gap_below(release_nodes),
        has_gap_below_section_title=_has_gap_below(section_headings),
        bullet=_most_common(bullets) if bullets else base.bullet,
        section_layout=layout,
    )


def match_heading_levels(style: NotesStyle, changelog: Changelog) -> NotesStyle:
    """Return the style with its headings at the levels that the changelog uses for releases."""
    releases = changelog.releases[:_RECENT_RELEASES]
    marks_in_file = [heading.mark for heading in changelog.headings]

    # With no release to go by, stay below the file's title.
    if not releases:
        title_mark = marks_in_file[0] if marks_in_file else None
        if changelog.syntax == "rst":
            unused = tuple(mark for mark in "=-~^+" if mark != title_mark)
            return replace(style, heading_marks=unused)
        if title_mark in ("#", "="):
            return replace(style, heading_marks=("##", "###", "####"))
        return style

    mark = _most_common(release.node.mark for release in releases)
    if changelog.syntax == "md":
        level = next(release.node.depth for release in releases if release.node.mark == mark)
        return replace(style, heading_marks=(mark, "#" * (level + 1), "#" * (level + 2)))

    # reStructuredText ranks underlines in the order in which they first appear.
    ranked = list(dict.fromkeys([*marks_in_file, "-", "~", "^", "+"]))
    return replace(style, heading_marks=tuple(ranked[ranked.index(mark) :]))


def has_contributors_section(changelog: Changelog) -> bool:
    """Tell whether any of the changelog's recent releases lists its contributors."""
    releases = changelog.numbered[:_RECENT_RELEASES]
    sections = (node for release in releases for node in release.node.children)
    return any(section.kind is Kind.CONTRIBUTORS for section in sections)


def _own_releases(changelog: Changelog, project_name: str) -> list[ReleaseSection]:
    """Return the releases to learn the style from, the newest first."""
    releases = sorted(
        [r for r in changelog.published if not r.title.is_in_development] or changelog.numbered,
        key=lambda release: release.title.parsed_version or _NO_VERSION,
        reverse=True,
    )
    # A file may serve several products. Go by this one's releases if over a quarter are its own.
    if project_name:
        own = [release for release in releases if release.title.product == project_name.casefold()]
        if len(own) > len(releases) / 4:
            releases = own
    return releases


def _typical_release(recent: list[ReleaseSection]) -> ReleaseSection:
    """Return the newest release whose heading has the usual pattern of the last five."""
    usual = _most_common(_heading_pattern(release) for release in recent[:5])
    return next(release for release in recent if _heading_pattern(release) == usual)


def _heading_pattern(release: ReleaseSection) -> str:
    """Return the heading with D for its date and V for its version, as in "[V] - D"."""
    text = release.node.text
    if date := find_date(text):
        text = text.replace(date[0], "D")
    text = text.replace(release.title.version or "", "0")
    return re.sub(r"\d[\w.]*", "V", text)


def _closest_built_in_style(changelog: Changelog, example: ReleaseSection) -> NotesStyle:
    if changelog.syntax == "rst":
        return RST
    is_like_tensorflow = re.fullmatch(r"Release \S+", example.node.text)
    return TENSORFLOW if is_like_tensorflow else KEEPACHANGELOG


def _sections_in(release: ReleaseSection, layout: SectionLayout) -> list[OutlineNode]:
    """Return the headings or the bullets that name a kind of change in the release."""
    if layout == "bullets":
        return [node for node in release.node.children if node.type == "item" and node.kind]
    return [node for node in release.node.walk() if node.type == "heading" and node.kind]


def _product_title(recent: list[ReleaseSection]) -> str:
    """Return the heading that the last releases with sections have above them, or else ""."""
    titles = []
    for release in recent:
        first = next((node for node in release.node.children if node.type == "heading"), None)
        if first and _sections_in(release, "headings"):
            has_sections = any(node.type == "heading" and node.kind for node in first.children)
            titles.append(first.text if has_sections and not first.kind else "")
    is_habit = len(titles) > 1 and titles[0] in titles[1:3]
    return titles[0] if is_habit else ""


def _usual_gap(pairs: Iterable[tuple[int, OutlineNode]], default: int) -> int:
    """Return the most common number of blank lines between a line and the node that follows."""
    gaps = Counter(node.start - end for end, node in pairs)
    return min(gaps.most_common(1)[0][0], _WIDEST_GAP) if gaps else default


def _has_gap_below(headings: list[OutlineNode]) -> bool:
    pairs = ((node.body_start, node.children[0]) for node in headings if node.children)
    return _usual_gap(pairs, default=1) > 0


def _lines_between_entries(parents: list[OutlineNode]) -> int:
    pairs = (
        (above.end, below)
        for parent in parents
        for above, below in pairwise(parent.children)
        if above.type == below.type == "item" and not above.children
    )
    return _usual_gap(pairs, default=0)


def _most_common(texts: Iterable[str]) -> str:
    [(text, _)] = Counter(texts).most_common(1)
    return text


def _infer_titles(sections_by_release: list[list[OutlineNode]], base: NotesStyle) -> dict[str, str]:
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
        if model is TENSORFLOW.sections:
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
    styles = [RST, KEEPACHANGELOG, TENSORFLOW]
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
