"""Whether the index would refuse a release's files, given what it has already."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.utils import canonicalize_version, parse_wheel_filename

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import Result
from tftool.wheels.acquire.download import fetch
from tftool.wheels.archive.folder import is_wheel_name
from tftool.wheels.archive.tags import platforms_of
from tftool.wheels.archive.wheel import project_name, release_of, sha256_of
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.connect import connect_to_index

if TYPE_CHECKING:
    from tftool.wheels.envs.index.files import IndexFile

_NO_OUTPUT = "it is `--previous auto` that asks, and not `gate -o`"
VERSION = define(
    "diff.version",
    """The index would take the release's files.

    An index never replaces a file, so it refuses other contents under a name that it has. This
    mostly means that the version was not raised. For a wheel that is still tagged `linux_*`, any
    file of its version counts. PyPI also refuses a new file for a version that went up more than 14
    days ago. For an index without that rule, waive the subject `closed release`. A warning here
    makes `tftool report --verify` fail.

    Fix: Raise the version before you publish.
    """,
    {_NO_OUTPUT: WARN},
)
_OPEN_FOR = timedelta(days=14)


def refused_uploads(
    files: Sequence[Path], context: RunContext, *, delivers: bool
) -> Iterator[Result]:
    """Yield a result for each wheel or sdist that the index would refuse.

    Yanked files count, and so do those in find-links locations, except the release's own folder.
    """
    facts = {_NO_OUTPUT: not delivers}
    links = tuple(link for link in context.index.find_links if link not in context.own_links)
    with connect_to_index(replace(context.index, find_links=links)) as client:
        listed = {name: client.all_files(name) for name in set(map(project_name, files))}
        for path in files:
            project, version = release_of(path)
            others = [f for f in listed[project] if canonicalize_version(f.version) == version]
            # PyPI compares names without their case.
            namesakes = [each for each in others if each.name.lower() == path.name.lower()]
            hashes = {f.sha256 or sha256_of(fetch(f, client, context)) for f in namesakes}
            if hashes - {sha256_of(path)} or (not namesakes and _may_get_a_name_of(others, path)):
                message = "The index has this version already, with other contents."
                yield VERSION.found(project, message, facts, artifact=path.name)
            elif not namesakes and (first := _closed_since(others)):
                message = f"The version went up on {first:%Y-%m-%d}. PyPI takes files for 14 days."
                yield VERSION.found("closed release", message, facts, artifact=path.name)


def _may_get_a_name_of(others: Sequence["IndexFile"], path: Path) -> bool:
    """auditwheel will rename a `linux_*` wheel, so any file of its version counts."""
    tags = parse_wheel_filename(path.name)[3] if is_wheel_name(path) else frozenset()
    needs_repair = any(each.needs_repair for each in platforms_of(tags))
    return needs_repair and any(not each.local_path for each in others)


def _closed_since(files: Sequence["IndexFile"]) -> datetime | None:
    """Return when a release went up, if that is so long ago that it takes no more files."""
    first = min(filter(None, (each.link.upload_time for each in files)), default=None)
    return first if first and datetime.now(UTC) - first > _OPEN_FOR else None
