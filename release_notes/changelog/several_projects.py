"""One changelog for several projects, as at the root of a workspace."""

import re
from collections.abc import Collection
from dataclasses import replace

from packaging.version import Version

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.excerpt import releases_between
from tftool.release_notes.changelog.outline import OutlineNode

_OF_NO_PROJECT = ("", "release", "version", "v")


def sections_about(
    name: str,
    changelog: Changelog,
    *,
    since: Version | None,
    version: Version,
    released_with: Collection[Version],
) -> list[ReleaseSection]:
    """Return the sections on one project's changes after `since`, or else on `version` alone.

    Headings may name the project, as in "core 1.2.0". Otherwise they go by its version, or by the
    version of another project that is `released_with` it.
    """
    words = name.replace("-", " ").replace("_", " ")
    named = [each for each in changelog.numbered if _product(each) == words]
    own = named or [each for each in changelog.numbered if _product(each) in _OF_NO_PROJECT]
    final = Version(version.base_version)
    newest = own[0].title.parsed_version if own else None
    if not named and newest not in (version, final) and newest in released_with:
        return own[:1]
    wanted = releases_between(changelog, since, final) if since else []
    wanted += [each for v in (version, final) for each in changelog.sections_of(v)]
    return [each for each in own if each in wanted]


def without_entries_of(others: Collection[str], section: ReleaseSection) -> ReleaseSection:
    """Drop what stands under another project's name, as in "### app" or "- app: Removed `load`"."""
    names = "|".join(re.sub("[-_]", "[-_ ]", name) for name in others)
    starts_with_one = re.compile(rf"[\W_]*({names})[*_`]*([:\])]|$| - )", re.IGNORECASE)

    def pruned(node: OutlineNode) -> OutlineNode:
        kept = (each for each in node.children if not starts_with_one.match(each.text))
        return replace(node, children=list(map(pruned, kept)))

    return replace(section, node=pruned(section.node)) if others else section


def _product(section: ReleaseSection) -> str:
    return section.title.product.replace("_", " ")
