"""The style that a changelog's own releases show."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from packaging.version import Version

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.changelog.titles import find_date, spell_like
from tftool.release_notes.model import Kind, Notes
from tftool.release_notes.styles import keepachangelog, rst, tensorflow
from tftool.release_notes.styles.style import Form, NotesStyle

_RECENT = 12
_NO_VERSION = Version("0")

Item = TypeVar("Item")


def follow(changelog: Changelog, name: str) -> NotesStyle:
    """`name` is the project's, for a file that serves several products."""
    releases = sorted(
        changelog.published or changelog.numbered,
        key=lambda each: each.title.order or _NO_VERSION,
        reverse=True,
    )
    own = [each for each in releases if name and each.title.product == name.casefold()]
    releases = own if len(own) * 4 > len(releases) else releases
    if not releases:
        return fit(rst.STYLE if changelog.syntax == "rst" else keepachangelog.STYLE, changelog)
    recent = releases[:_RECENT]
    shape = _commonest(map(_shape, recent[:5]))
    model = next(each for each in recent if _shape(each) == shape)
    style = fit(_nearest(changelog, model), changelog)
    nodes = [node for each in recent for node in each.node.walk()]
    headings = [node for node in nodes if node.type == "heading" and node.kind]
    labels = [n for each in recent for n in each.node.children if n.type == "item" and n.kind]
    bullets = [node.mark for node in nodes if node.type == "item" and node.mark[0] in "-*+"]
    form: Form = "headings"
    if len(labels) > max(len(headings), len(recent) // 2):
        form = "bullets"
    elif bullets and changelog.numbered[1:] and not any(n.kind for n in nodes if n.type != "item"):
        form = "flat"
    sections = dict(style.sections) | _titles(labels if form == "bullets" else headings)
    if style.sections[Kind.BUGFIX] == style.sections[Kind.CHANGE]:
        sections = dict(style.sections)  # TensorFlow's are a fixed set
    return replace(
        style,
        title=lambda notes: _title_like(model, notes) if notes.version else style.title(notes),
        footer=lambda notes: _definition_like(changelog, model, notes),
        byline=lambda notes: _byline_like(model, notes),
        sections=sections,
        bullet=_commonest(bullets) if bullets else style.bullet,
        form=form,
    )


def fit(style: NotesStyle, changelog: Changelog) -> NotesStyle:
    """With headings at the levels that the file has for them."""
    releases = changelog.releases[:_RECENT]
    if not releases:
        used = [heading.mark for heading in changelog.headings]
        if changelog.syntax == "rst":
            return replace(style, marks=tuple(mark for mark in "=-~^+" if mark not in used[:1]))
        return replace(style, marks=("##", "###", "####")) if used[:1] in (["#"], ["="]) else style
    mark = _commonest(each.node.mark for each in releases)
    if changelog.syntax == "md":
        level = next(each.node.depth for each in releases if each.node.mark == mark)
        return replace(style, marks=(mark, "#" * (level + 1), "#" * (level + 2)))
    order = list(dict.fromkeys([*(heading.mark for heading in changelog.headings), *"-~^+"]))
    return replace(style, marks=tuple(order[order.index(mark) :]))


def has_thanks(changelog: Changelog) -> bool:
    sections = (node for each in changelog.numbered[:_RECENT] for node in each.node.children)
    return any(node.kind is Kind.CONTRIBUTORS for node in sections)


def _nearest(changelog: Changelog, model: ReleaseSection) -> NotesStyle:
    if changelog.syntax == "rst":
        return rst.STYLE
    is_tensorflow = re.fullmatch(r"Release \S+", model.node.text) and not any(
        node.label in keepachangelog.STYLE.sections.values() and node.kind is not Kind.SECURITY
        for node in model.node.children
    )
    return tensorflow.STYLE if is_tensorflow else keepachangelog.STYLE


def _commonest(items: Iterable[Item]) -> Item:
    return Counter(items).most_common(1)[0][0]


def _titles(sections: list[OutlineNode]) -> dict[str, str]:
    kinds = {kind for node in sections if (kind := node.kind)}
    return {kind: _commonest(node.text for node in sections if node.kind is kind) for kind in kinds}


def _shape(release: ReleaseSection) -> str:
    date = find_date(release.node.text)
    text = release.node.text.replace(date[0], "D") if date else release.node.text
    return re.sub(r"\d[\w.]*", "V", text.replace(release.title.version or "", "0"))


def _title_like(model: ReleaseSection, notes: Notes) -> str:
    text, version = model.node.text, model.title.version or ""
    date = find_date(text) if model.title.date else None
    # What follows the version and the date, such as a code name, was that release's alone.
    end = max(
        text.rindex(version) + len(version) if version in text else 0, date.end() if date else 0
    )
    closers = re.match(r"[])*`_>]*", text[end:])
    text = text[:end] + (closers[0] if closers else "")
    text += ")" * (text.count("(") - text.count(")"))
    if date:
        text = text[: date.start()] + "\0" + text[date.end() :]
    text = _next_link(text, version, notes)
    return text.replace("\0", spell_like(date, notes.date)) if date else text


def _byline_like(model: ReleaseSection, notes: Notes) -> str:
    line = model.title.byline
    date = find_date(line) if notes.version else None
    return line.replace(date[0], spell_like(date, notes.date)) + "\n" if date else ""


def _next_link(text: str, version: str, notes: Notes) -> str:
    """With the new version for the old, and in a comparison the last one for its predecessor."""
    text = re.sub(
        rf"(?<![\d.]){re.escape(version)}(?!\.?\d)|(?<=\.\.\.){re.escape(version)}",
        notes.version or "",
        text,
    )
    return re.sub(
        r"(/compare/\D*)\d[^/]*?(?=\.\.\.)", lambda m: m[1] + (notes.previous or version), text
    )


def _definition_like(changelog: Changelog, model: ReleaseSection, notes: Notes) -> str:
    """A heading such as `[1.2.0]` needs its link defined."""
    version = model.title.version or ""
    starts = tuple(f"[{prefix}{version}]: " for prefix in ("", "v"))
    line = next((line for line in changelog.lines if line.startswith(starts)), "").strip()
    definition = _next_link(line, version, notes) if notes.version else ""
    label = definition.partition(" ")[0]
    return "" if any(line.startswith(label) for line in changelog.lines) else definition
