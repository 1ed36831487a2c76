"""What PyPI refuses although an installer would not."""

import io
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from trove_classifiers import classifiers as known_classifiers
from trove_classifiers import deprecated_classifiers

from tftool.checks import Finding
from tftool.config import AuditConfig
from tftool.policy import PUBLISHED, WARN
from tftool.text import shorten, some
from tftool.units import format_size, parse_size
from tftool.wheels.archive.entry_points import SCRIPT_GROUPS
from tftool.wheels.audit.refusal import Refusal
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.audit.upload import (
    as_uploaded,
    is_accepted_platform,
    refused_fields,
    refused_file_names,
)

_TRIAL_BUILD = "the tag or the version is refused in a wheel that tftool has just built"
_REPAIR_IT = "To upload it, make it with cibuildwheel or `auditwheel repair`, and gate that wheel."
NO_LIMIT = "no pattern matches, since PyPI may have granted the project more than its default"

_DEFAULT_SIZE_LIMIT = 100 * 1024**2
_MAX_RATIO, _RATIO_APPLIES_ABOVE = 50, 64 * 1024**2


@rule("audit.upload", {PUBLISHED: WARN, _TRIAL_BUILD: WARN})
def upload(scan: Scan) -> Iterator[Finding]:
    """PyPI would accept the wheel's names, tags and metadata, and the way that it is packed.

    It refuses tags such as `linux_x86_64` and `macosx_13_5_arm64`, local versions, a file name that
    is not normalised, and a script with a name such as `demo++`. In the metadata it refuses
    requirements given by URL, invalid URLs and e-mail addresses, a URL's label over 32 characters
    and a summary over 512. In the archive it refuses data descriptors, comments on members,
    encrypted code, and over 64 MiB of content that is 50 times the wheel's size.

    Fix: For a Linux tag, run auditwheel. For a local version, build from a tagged commit. Correct
    the rest in the project's metadata. Waive this rule for a private index.
    """
    wheel, facts = scan.wheel, {_TRIAL_BUILD: scan.is_local_build}
    for platform in sorted({tag.platform for tag in wheel.tags}):
        if not is_accepted_platform(platform):
            message = f"PyPI refuses the platform tag {platform}."
            hint = _REPAIR_IT if platform.startswith("linux_") else ""
            yield Refusal(platform, message, facts=facts, hint=hint)
    if wheel.version.local:
        message = f"PyPI refuses the local version {wheel.version}."
        yield Refusal("version", message, facts=facts, hint="Build from a tagged commit.")
    yield from refused_file_names(wheel)
    yield from refused_fields(wheel.metadata)
    yield from _refused_scripts(scan)
    yield from _refused_packing(scan)


def _refused_scripts(scan: Scan) -> Iterator[Refusal]:
    for entry in scan.wheel.entry_points:
        is_accepted = re.fullmatch(r"[\w.-]+", entry.name)
        is_left_to_entry_points = re.search(r"[\s/\\]", entry.name)
        if entry.group in SCRIPT_GROUPS and not (is_accepted or is_left_to_entry_points):
            hint = "Name it with letters, digits, `_`, `.` and `-` only."
            yield Refusal(entry.label, f"PyPI refuses the script name {entry.name!r}.", hint=hint)


def _refused_packing(scan: Scan) -> Iterator[Refusal]:
    wheel = scan.wheel
    for feature, members in scan.layout.features.items():
        yield Refusal(
            f"zip: {feature}",
            f"PyPI refuses a member with {feature}: {some(members, 2)}.",
            hint="Pack the wheel again, with `wheel unpack` and `wheel pack`.",
        )
    for member, tool in sorted(scan.encrypted.items()):
        hint = "Publish the plain source, or waive this for a private index."
        yield Refusal(member, f"PyPI refuses code that is encrypted with {tool}.", hint=hint)
    unpacked, size = sum(m.file_size for m in wheel.members), wheel.path.stat().st_size
    if unpacked > max(_RATIO_APPLIES_ABOVE, _MAX_RATIO * size):
        yield Refusal("ratio", f"PyPI refuses a compression ratio of {unpacked // size}.")


@rule("audit.classifiers", {PUBLISHED: WARN})
def classifiers(scan: Scan) -> Iterator[Finding]:
    """Every classifier is one that PyPI knows.

    PyPI refuses an upload with an unknown, a deprecated or a `Private ::` classifier.

    Fix: Correct or remove it. If it is very new, upgrade `trove-classifiers` beside tftool.
    """
    for classifier in as_uploaded(scan.wheel.metadata).get("classifiers", []):
        if classifier not in known_classifiers:
            kind = "deprecated" if classifier in deprecated_classifiers else "unknown"
            yield Refusal(shorten(classifier), f"PyPI refuses this {kind} classifier.")


@rule("audit.license", {PUBLISHED: WARN})
def license_(scan: Scan) -> Iterator[Finding]:
    """The licence is declared in one way, and each `License-File` is in the wheel.

    PyPI refuses `License` beside `License-Expression`, and from metadata 2.4 on a `License-File`
    that is not under `.dist-info/licenses/`.

    Fix: Keep only `license = "SPDX-EXPRESSION"`, and list in `license-files` only files that exist.
    """
    wheel, fields = scan.wheel, as_uploaded(scan.wheel.metadata)
    if fields.get("license") and fields.get("license_expression"):
        yield Refusal("License", "It has both License and License-Expression.")
    if fields.get("metadata_version", "") >= "2.4":
        names = {member.filename for member in wheel.members}
        for file in fields.get("license_files", []):
            if f"{wheel.dist_info}/licenses/{file}" not in names:
                yield Refusal(file, f"The License-File {file} is not in .dist-info/licenses/.")


@rule("audit.readme", {PUBLISHED: WARN})
def readme(scan: Scan) -> Iterator[Finding]:
    """The description renders on PyPI.

    PyPI refuses reStructuredText with any error in it, and takes a description without a content
    type for reStructuredText. Markdown and plain text always render.

    Fix: Correct the markup, or declare the content type `text/markdown`.
    """
    fields = as_uploaded(scan.wheel.metadata)
    text, kind = fields.get("description", ""), fields.get("description_content_type", "text/x-rst")
    if not text.strip() or not kind.lower().startswith("text/x-rst"):
        return
    # docutils takes 0.1 s to import, and most descriptions are Markdown.
    from readme_renderer import rst  # noqa: PLC0415

    problems = io.StringIO()
    try:
        is_rendered = rst.render(text, stream=problems) is not None
    except RecursionError:
        is_rendered = False
    if not is_rendered:
        cause = problems.getvalue().strip().replace("<string>:", "line ")
        first = shorten(cause.partition("\n")[0])
        yield Refusal("description", f"It does not render: {first}", detail=shorten(cause, 2000))


@rule("audit.size", {NO_LIMIT: WARN})
def size(scan: Scan) -> Iterator[Finding]:
    """The wheel is within its size limit.

    The first pattern of `max-size` that matches the file name gives the limit. Without one, the
    limit is PyPI's default of 100 MiB.

    Fix: Strip debug symbols and leave out what users do not need, or set `max-size` under
    [tool.tftool.audit].
    """
    wheel = scan.wheel
    pattern, limit = size_limit(wheel.path.name, scan.config.audit)
    if (actual := wheel.path.stat().st_size) > limit:
        whose = "PyPI's default limit" if pattern is None else f"the limit for {pattern}"
        largest = sorted(wheel.members, key=lambda member: -member.compress_size)[:5]
        yield Finding(
            wheel.name,
            f"It has {format_size(actual)}, over {whose}, {format_size(limit)}. "
            f"The largest member is {largest[0].filename}.",
            facts={NO_LIMIT: pattern is None},
            detail="\n".join(f"{format_size(m.compress_size):>10}  {m.filename}" for m in largest),
        )


def size_limit(file: str, config: AuditConfig) -> tuple[str | None, int]:
    """Return the first pattern that matches a file name, and its limit. Else use PyPI's default."""
    for pattern, limit in config.max_size.items():
        if fnmatch(file, pattern):
            return pattern, parse_size(str(limit))
    return None, _DEFAULT_SIZE_LIMIT
