"""Setting what changed in the wheel against what the notes say."""

import re
from collections.abc import Iterable, Iterator

from packaging.version import Version

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.excerpt import between
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.markup import convert
from tftool.release_notes.mentions import Mentions
from tftool.release_notes.model import Entry, Kind, is_of_kind

_LONGEST_CONTEXT = 1000


def sections_for(changelog: Changelog, version: Version) -> list[ReleaseSection]:
    """A pre-release, a post-release or a local build may go by the notes of its release."""
    for each in (version, Version(version.public), Version(version.base_version)):
        if sections := changelog.sections_of(each):
            return sections
    return []


def mentions_since(
    changelog: Changelog,
    previous: Version,
    version: Version | None,
    pending: Iterable[Entry] | None,
) -> Mentions:
    """With `pending`, what is not released yet counts too."""
    releases = between(changelog, previous, version)
    if version and Version(version.base_version) > previous:
        releases += sections_for(changelog, version)
    releases += changelog.sections_of(None) if pending is not None else []
    texts = [
        convert(text, changelog.syntax, "md") for each in releases for text in _texts(each.node)
    ]
    texts += [
        f"{e.kind} {convert(e.text, e.syntax or changelog.syntax, 'md')}" for e in pending or ()
    ]
    return Mentions(texts)


def _texts(parent: OutlineNode, context: str = "") -> Iterator[str]:
    # Under "Deprecations and Removals", an entry that speaks of the one is not the other.
    is_mixed = is_of_kind(parent.label, Kind.DEPRECATION) and re.search(" and |&|/", parent.label)
    for node in parent.children:
        own = "" if is_mixed and "deprecat" in node.text.lower() else context
        yield (text := f"{own} {node.text}")
        if node.label:
            yield from _texts(node, "breaking" if is_of_kind(node.label, Kind.BREAKING) else own)
        else:  # a parent such as `tf.keras.Model` is the subject of the entries under it
            yield from _texts(node, text[:_LONGEST_CONTEXT])
