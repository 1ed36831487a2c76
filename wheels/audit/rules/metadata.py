"""What installers read: the file name, METADATA and WHEEL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.parser import BytesHeaderParser

from packaging.metadata import InvalidMetadata, Metadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import parse_tag
from packaging.utils import canonicalize_name, canonicalize_version

from tftool.checks import Finding
from tftool.policy import WARN
from tftool.text import shorten
from tftool.wheels.archive.checks import FILENAME, METADATA, UNDECLARED_EXTRA
from tftool.wheels.archive.extras import extras_in_marker
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.refusal import Refusal
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.audit.upload import as_uploaded, refused_version

_OTHER_TAGS = "only its tags differ from those of the file name"
_MAY_BE_MADE = "a wheel for one platform, or with a `.pth` file, lacks a promised name"
_UNLISTED = "the wheel installs a top-level module that neither field lists"

_READ_BY_INSTALLERS = ("metadata-version", "name", "version", "requires-python", "requires-dist")


@rule(FILENAME)
def filename(scan: Scan) -> Iterator[Finding]:
    """Find a name or a version inside the wheel that disagrees with its file name."""
    wheel = scan.wheel
    folder_name, _, folder_version = wheel.dist_info.removesuffix(".dist-info").rpartition("-")
    claims = {
        "METADATA": (wheel.metadata.get("name"), wheel.metadata.get("version")),
        ".dist-info": (folder_name, folder_version.replace("_", "-")),
    }
    for source, (name, version) in claims.items():
        if name is not None and canonicalize_name(name) != wheel.name:
            yield Finding(source, f"{source} names {name!r}, and the file name {wheel.name}.")
        elif version and canonicalize_version(version) != canonicalize_version(wheel.version):
            yield Finding(source, f"{source} has version {version}, and the file {wheel.version}.")


@rule(METADATA)
def metadata(scan: Scan) -> Iterator[Finding]:
    """Find the fields of METADATA that are invalid."""
    raw, unparsed = parse_email(scan.wheel.metadata_text)
    raw = as_uploaded(raw)
    is_utf8 = scan.wheel.metadata_text.decode(errors="replace").encode() == scan.wheel.metadata_text
    for name in unparsed:
        kind = Finding if name in _READ_BY_INSTALLERS or not is_utf8 else Refusal
        yield kind(name, f"The field {name} is unknown, repeated or not UTF-8.")
    for text in raw.get("requires_dist", []):
        yield from _requirement(text, scan.wheel)
    if "requires_dist" in raw:
        raw["requires_dist"] = []  # what is left to check is that this version has the field
    if raw.get("metadata_version", "") < "2.4":
        # setuptools wrote this for years before it was specified, and upload tools drop it.
        raw.pop("license_files", None)
        raw["dynamic"] = [name for name in raw.get("dynamic", []) if name.lower() != "license-file"]
        if not raw["dynamic"]:
            del raw["dynamic"]
    try:
        Metadata.from_raw(raw)
        yield from refused_version(raw)
    except ExceptionGroup as group:
        for error in group.exceptions:
            field = error.field if isinstance(error, InvalidMetadata) else "METADATA"
            kind = Finding if _breaks_installers(field, str(error), scan.wheel) else Refusal
            yield kind(field, f"Invalid metadata: {shorten(str(error))}")
    except (ValueError, TypeError, RecursionError) as error:
        yield Finding("METADATA", f"Invalid metadata: {shorten(str(error))}")


def _breaks_installers(field: str, problem: str, wheel: Wheel) -> bool:
    if field == "metadata-version":
        # Old releases claim 2.0, which was never specified. Only a new major version is refused.
        return not re.fullmatch(r"[12]\.\d+", wheel.metadata.get("metadata_version", ""))
    is_only_too_new = "introduced in metadata version" in problem
    return field in _READ_BY_INSTALLERS and not is_only_too_new


def _requirement(text: str, wheel: Wheel) -> Iterator[Finding]:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError) as error:
        yield Finding(shorten(text), "pip refuses this requirement.", detail=shorten(str(error)))
        return
    is_itself = canonicalize_name(requirement.name) == wheel.name
    if is_itself and not requirement.specifier.contains(wheel.version, prereleases=True):
        yield Finding(wheel.name, f"Version {wheel.version} requires {text}, which excludes it.")
    for extra in sorted(requirement.extras) if is_itself else ():
        if canonicalize_name(extra) not in wheel.extras:
            yield Finding(f"{wheel.name}[{extra}]", f"It requires {text}, and has no such extra.")
    for extra in extras_in_marker(requirement):
        if canonicalize_name(extra) not in wheel.extras:
            message = f"{requirement.name} is for the extra {extra}, which Provides-Extra lacks."
            yield Finding(f"{wheel.name}[{extra}]", message, facts={UNDECLARED_EXTRA: True})


@rule("audit.wheel-file", {_OTHER_TAGS: WARN})
def wheel_file(scan: Scan) -> Iterator[Finding]:
    """The WHEEL file has a version that installers know, and the tags of the file name.

    Installers refuse a wheel without it. With other tags in it, `pip check` reports the package as
    not supported on the platform.

    Fix: Build with a current backend, and retag with `wheel tags` instead of renaming.
    """
    fields = BytesHeaderParser().parsebytes(scan.wheel.read_info("WHEEL") or b"")
    if not re.fullmatch(r"1\.\d+", version := str(fields.get("Wheel-Version", "")).strip()):
        yield Finding("WHEEL", f"Its Wheel-Version is {version or 'missing'}, not 1.x.")
        return
    with suppress(ValueError):
        tags = {tag for line in fields.get_all("Tag", []) for tag in parse_tag(str(line).strip())}
        if tags.isdisjoint(scan.wheel.tags):
            listed = ", ".join(sorted(map(str, tags))) or "none"
            message = f"Its tags ({listed}) are not the file name's."
            yield Finding("Tag", message, facts={_OTHER_TAGS: True})


@rule("audit.import-names", {_MAY_BE_MADE: WARN, _UNLISTED: WARN})
def import_names(scan: Scan) -> Iterator[Finding]:
    """The wheel installs what its `Import-Name` and `Import-Namespace` fields promise, and no more.

    Tools trust these fields (PEP 794) to find the project behind an import. A name that the wheel
    lacks mostly means that the build lost a package. No name may be in both fields.

    Fix: Add the package to the build, or correct `import-names` in pyproject.toml.
    """
    wheel = scan.wheel
    if not {"import_names", "import_namespaces"} & wheel.metadata.keys():
        return
    names, namespaces = (
        {each.partition(";")[0].strip() for each in values} - {""}
        for values in (
            wheel.metadata.get("import_names", []),
            wheel.metadata.get("import_namespaces", []),
        )
    )
    for name in sorted(names & namespaces):
        yield Finding(name, "It is listed both as an Import-Name and as an Import-Namespace.")
    is_pure = all(tag.platform == "any" for tag in wheel.tags)
    has_hook = any(path.endswith((".pth", ".start")) for path in wheel.installed_paths)
    for name in sorted(filter(scan.lacks_module, names ^ namespaces)):
        message = f"The metadata promises {name}, and the wheel does not install it."
        yield Finding(name, message, facts={_MAY_BE_MADE: has_hook or not is_pure})
    listed = {name.partition(".")[0] for name in names | namespaces}
    for name in sorted({name.partition(".")[0] for name in wheel.modules} - listed):
        message = "The wheel installs it, and Import-Name lacks it."
        yield Finding(name, message, facts={_UNLISTED: True})
