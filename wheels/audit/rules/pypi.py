"""What PyPI refuses although an installer would not."""

import io
from collections.abc import Iterator
from fnmatch import fnmatch

from trove_classifiers import classifiers as known_classifiers
from trove_classifiers import deprecated_classifiers

from tftool.checks import Finding, fail_if
from tftool.text import shorten
from tftool.units import format_size, parse_size
from tftool.wheels.archive.tags import Platform, parse_platform
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan

_DEFAULT_SIZE_LIMIT = 100 * 1024**2
_MAX_RATIO, _RATIO_APPLIES_ABOVE = 50, 64 * 1024**2
_MAX_SUMMARY = 512
# PyPI accepts these systems on any machine, if the tag has this many version numbers.
_VERSIONED_SYSTEMS = {
    **dict.fromkeys(["manylinux", "musllinux", "macosx", "ios", "pyemscripten", "pyodide"], 2),
    "android": 1,
}
# It accepts these without a version, and only on these machines.
_PLAIN_SYSTEMS = {
    "any": ("",),
    "win": ("32", "amd64", "arm64", "ia64"),
    "linux": ("armv6l", "armv7l"),
}


def _is_accepted(platform: Platform) -> bool:
    if not platform.version:
        return platform.machine in _PLAIN_SYSTEMS.get(platform.system, ())
    has_version = len(platform.version) == _VERSIONED_SYSTEMS.get(platform.system)
    return has_version and bool(platform.machine)


@rule("audit.upload")
def upload(scan: Scan) -> Iterator[Finding]:
    """PyPI would accept the tags, the version, the requirements and the summary.

    It refuses tags such as `linux_x86_64`, local versions, requirements given by URL, a summary
    over 512 characters, and a wheel over 64 MiB unpacked that is 50 times its own size. For a wheel
    that tftool has just built, the tag and the version only warn: repairing and tagging come later.

    Fix: For a Linux tag, run auditwheel. For a local version, build from a tagged commit. Correct
    the rest in the project's metadata. Waive this rule for a private index.
    """
    wheel, status = scan.wheel, fail_if(not scan.is_local_build)
    for platform in sorted({tag.platform for tag in wheel.tags}):
        if not _is_accepted(parse_platform(platform)):
            yield Finding(platform, f"PyPI refuses the platform tag {platform}.", status)
    if wheel.version.local:
        yield Finding("version", f"PyPI refuses the local version {wheel.version}.", status)
    for requirement in wheel.requirements:
        if requirement.url:
            yield Finding(requirement.name, f"PyPI refuses the direct URL in {requirement}.")
    if (length := len(wheel.metadata.get("summary", ""))) > _MAX_SUMMARY:
        yield Finding("summary", f"The summary has {length} characters, over {_MAX_SUMMARY}.")
    unpacked, size = sum(m.file_size for m in wheel.members), wheel.path.stat().st_size
    if unpacked > max(_RATIO_APPLIES_ABOVE, _MAX_RATIO * size):
        yield Finding("ratio", f"PyPI refuses a compression ratio of {unpacked // size}.")


@rule("audit.classifiers")
def classifiers(scan: Scan) -> Iterator[Finding]:
    """Every classifier is one that PyPI knows.

    PyPI refuses an upload with an unknown, a deprecated or a `Private ::` classifier.

    Fix: Correct or remove it. If it is very new, upgrade `trove-classifiers` beside tftool.
    """
    for classifier in scan.wheel.metadata.get("classifiers", []):
        if classifier not in known_classifiers:
            kind = "deprecated" if classifier in deprecated_classifiers else "unknown"
            yield Finding(shorten(classifier), f"PyPI refuses this {kind} classifier.")


@rule("audit.license")
def license_(scan: Scan) -> Iterator[Finding]:
    """The licence is declared in one way, and each `License-File` is in the wheel.

    PyPI refuses `License` beside `License-Expression`, and from metadata 2.4 on a `License-File`
    that is not under `.dist-info/licenses/`.

    Fix: Keep only `license = "SPDX-EXPRESSION"`, and list in `license-files` only files that exist.
    """
    wheel = scan.wheel
    if wheel.metadata.get("license") and wheel.metadata.get("license_expression"):
        yield Finding("License", "It has both License and License-Expression.")
    if wheel.metadata.get("metadata_version", "") >= "2.4":
        names = {member.filename for member in wheel.members}
        for file in wheel.metadata.get("license_files", []):
            if f"{wheel.dist_info}/licenses/{file}" not in names:
                yield Finding(file, f"The License-File {file} is not in .dist-info/licenses/.")


@rule("audit.readme")
def readme(scan: Scan) -> Iterator[Finding]:
    """The description renders on PyPI.

    PyPI refuses reStructuredText with any error in it, and takes a description without a content
    type for reStructuredText. Markdown and plain text always render.

    Fix: Correct the markup, or declare the content type `text/markdown`.
    """
    fields = scan.wheel.metadata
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
        yield Finding("description", f"It does not render: {first}", detail=shorten(cause, 2000))


@rule("audit.size")
def size(scan: Scan) -> Iterator[Finding]:
    """The wheel is within its size limit.

    The first pattern of `max-size` that matches the file name gives the limit, and passing it
    fails. Without one, passing PyPI's default of 100 MiB warns, since a project may have been
    granted more.

    Fix: Strip debug symbols and leave out what users do not need, or set `max-size` under
    [tool.tftool.audit].
    """
    wheel, limits = scan.wheel, scan.config.audit.max_size
    pattern = next((pattern for pattern in limits if fnmatch(wheel.path.name, pattern)), None)
    limit = _DEFAULT_SIZE_LIMIT if pattern is None else parse_size(str(limits[pattern]))
    if (actual := wheel.path.stat().st_size) > limit:
        whose = "PyPI's default limit" if pattern is None else f"the limit for {pattern}"
        largest = sorted(wheel.members, key=lambda member: -member.compress_size)[:5]
        yield Finding(
            wheel.name,
            f"It has {format_size(actual)}, over {whose}, {format_size(limit)}. "
            f"The largest member is {largest[0].filename}.",
            fail_if(pattern is not None),
            detail="\n".join(f"{format_size(m.compress_size):>10}  {m.filename}" for m in largest),
        )
