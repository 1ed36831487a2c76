"""One changelog for several projects, as at the root of a workspace."""

from collections.abc import Collection

from packaging.version import Version

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.excerpt import releases_between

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


def _product(section: ReleaseSection) -> str:
    return section.title.product.replace("_", " ")
