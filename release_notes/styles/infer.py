"""Infer a style from the releases that a changelog already has."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from packaging.version import Version

from tftool.release_notes.changelog.dates import find_date
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.model import Kind, Notes
from tftool.release_notes.styles import keepachangelog, rst, tensorflow
from tftool.release_notes.styles.imitate import byline_like, link_definition_like, title_like
from tftool.release_notes.styles.style import NotesStyle, SectionLayout

_RECENT_RELEASES = 12
_NO_VERSION = Version("0")


def infer_style(changelog: Changelog, project_name: str) -> NotesStyle:
    """Return a style that writes a release the way the changelog's recent releases are written."""
    recent = _recent_releases(changelog, project_name)
    if not recent:
        default = rst.STYLE if changelog.syntax == "rst" else keepachangelog.STYLE
        return match_heading_levels(default, changelog)

    # The heading copies that of one typical release. A built-in style fills in the gaps.
    example = _typical_release(recent)
    base = match_heading_levels(_closest_built_in_style(changelog, example), changelog)

    # See how the recent releases write their sections and their bullets.
    nodes = [node for release in recent for node in release.node.walk()]
    top_nodes = [node for release in recent for node in release.node.children]
    section_headings = [node for node in nodes if node.type == "heading" and node.kind]
    section_bullets = [node for node in top_nodes if node.type == "item" and node.kind]
    bullets = [node.mark for node in nodes if node.type == "item" and node.mark[0] in "-*+"]
    has_section_titles = any(node.kind for node in nodes if node.type != "item")

    layout: SectionLayout = "headings"
    if len(section_bullets) > max(len(section_headings), len(recent) // 2):
        layout = "bullets"
    elif bullets and len(changelog.numbered) > 1 and not has_section_titles:
        layout = "flat"

    titles = _usual_titles(section_bullets if layout == "bullets" else section_headings)
    has_fixed_sections = base.sections == tensorflow.STYLE.sections

    def title(notes: Notes) -> str:
        return title_like(example, notes) if notes.version else base.title(notes)

    return replace(
        base,
        title=title,
        byline=lambda notes: byline_like(example, notes),
        footer=lambda notes: link_definition_like(changelog, example, notes),
        sections=base.sections if has_fixed_sections else {**base.sections, **titles},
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


def _recent_releases(changelog: Changelog, project_name: str) -> list[ReleaseSection]:
    """Return the releases to learn the style from, the newest first."""
    releases = sorted(
        changelog.published or changelog.numbered,
        key=lambda release: release.title.parsed_version or _NO_VERSION,
        reverse=True,
    )
    # A file may serve several products. Go by this one's releases if over a quarter are its own.
    if project_name:
        own = [release for release in releases if release.title.product == project_name.casefold()]
        if len(own) > len(releases) / 4:
            releases = own
    return releases[:_RECENT_RELEASES]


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
        return rst.STYLE
    # "Security" tells nothing, because both Markdown styles have that section.
    has_keepachangelog_section = any(
        node.label in keepachangelog.STYLE.sections.values() and node.kind is not Kind.SECURITY
        for node in example.node.children
    )
    if re.fullmatch(r"Release \S+", example.node.text) and not has_keepachangelog_section:
        return tensorflow.STYLE
    return keepachangelog.STYLE


def _usual_titles(sections: list[OutlineNode]) -> dict[str, str]:
    """Return the most common section title for each kind of change."""
    titles_by_kind: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        if section.kind:
            titles_by_kind[section.kind].append(section.text)
    return {kind: _most_common(titles) for kind, titles in titles_by_kind.items()}


def _most_common(texts: Iterable[str]) -> str:
    [(text, _)] = Counter(texts).most_common(1)
    return text
