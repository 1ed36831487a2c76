"""What installers read: the file name, METADATA, WHEEL and the entry points."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from email.parser import BytesHeaderParser

from packaging.metadata import InvalidMetadata, Metadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.tags import parse_tag
from packaging.utils import canonicalize_name, canonicalize_version

from tftool.checks import Finding, fail_if
from tftool.results import Status
from tftool.text import shorten
from tftool.wheels.archive.checks import FILENAME, METADATA
from tftool.wheels.archive.entry_points import SCRIPT_GROUPS, EntryPoint, parse_entry_points
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.text import surely_lacks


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
    for name in unparsed:
        yield Finding(name, f"The field {name} is unknown, repeated or not UTF-8.")
    for text in raw.pop("requires_dist", []):
        yield from _requirement(text, scan.wheel)
    if raw.get("metadata_version", "") < "2.4":
        # setuptools wrote this for years before it was specified, and upload tools drop it.
        raw.pop("license_files", None)
        raw["dynamic"] = [name for name in raw.get("dynamic", []) if name.lower() != "license-file"]
        if not raw["dynamic"]:
            del raw["dynamic"]
    try:
        Metadata.from_raw(raw)
    except ExceptionGroup as group:
        for error in group.exceptions:
            field = error.field if isinstance(error, InvalidMetadata) else "METADATA"
            yield Finding(field, f"Invalid metadata: {shorten(str(error))}")
    except (ValueError, TypeError, RecursionError) as error:
        yield Finding("METADATA", f"Invalid metadata: {shorten(str(error))}")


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
    for extra in re.findall(r'extra == "([^"]*)"', str(requirement.marker)):
        if canonicalize_name(extra) not in wheel.extras:
            message = f"{requirement.name} is for the extra {extra}, which Provides-Extra lacks."
            yield Finding(f"{wheel.name}[{extra}]", message, Status.WARN)


@rule("audit.wheel-file")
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
            yield Finding("Tag", f"Its tags ({listed}) are not the file name's.", Status.WARN)


@rule("audit.entry-points")
def entry_points(scan: Scan) -> Iterator[Finding]:
    """Entry points are well-formed, and their targets are in the wheel.

    Nothing checks a target at install time: the command is created and crashes when it is run. A
    target in another package is left to `tftool smoke`, unless the wheel depends on none.

    Fix: Point it at `module:function` that the wheel ships, or remove it.
    """
    try:
        found = parse_entry_points(scan.wheel.read_info("entry_points.txt") or b"")
    except ValueError as error:
        yield Finding("entry_points.txt", f"It cannot be parsed: {shorten(str(error))}")
        return
    for entry in found:
        is_script = entry.group in SCRIPT_GROUPS
        if not is_script and entry.group.lower().replace("-", "_") in SCRIPT_GROUPS:
            message = f"The group [{entry.group}] makes no command: spell it with an underscore."
            yield Finding(entry.label, message, Status.WARN)
        elif is_script and not (entry.attribute and re.fullmatch(r"[^\s/\\]+", entry.name)):
            yield Finding(
                entry.label, f"A script must be NAME = module:function, not {entry.value!r}."
            )
        elif not entry.module:
            # Some plug-in systems keep other text here, and never load it.
            yield Finding(entry.label, f"{entry.value!r} is not module:object.", Status.WARN)
        elif problem := _missing_target(entry, scan):
            message, is_own = problem
            yield Finding(entry.label, message, fail_if(is_own or is_script))


def _missing_target(entry: EntryPoint, scan: Scan) -> tuple[str, bool] | None:
    """Say what an entry point lacks, and whether the wheel itself should have supplied it."""
    wheel = scan.wheel
    module = wheel.modules.get(entry.module)
    if module:
        name = entry.attribute.partition(".")[0]
        is_submodule = f"{entry.module}.{name}" in wheel.modules
        if name and not is_submodule and surely_lacks(scan.source(module.path), name):
            return f"Its target {entry.value} is not there: {module.path} has no {name}.", True
        return None
    if scan.lacks_own_module(entry.module):
        return f"Its target module {entry.module} is not in the wheel.", True
    top = entry.module.partition(".")[0]
    is_here = any(re.match(rf"{top}[/.]", path) for path in wheel.installed_paths)
    is_elsewhere = wheel.requirements or wheel.has_path_hooks or top in sys.stdlib_module_names
    if is_here or is_elsewhere:
        return None
    return (
        f"Its target module {entry.module} is not in the wheel, which depends on no other.",
        False,
    )


@rule("audit.scripts")
def scripts(scan: Scan) -> Iterator[Finding]:
    """A script in `.data/scripts` names an interpreter that users have.

    Installers rewrite only `#!python`. A path into the builder's venv, or a line that ends in CRLF,
    gives "No such file or directory".

    Fix: Start it with `#!python`, or declare it under [project.scripts].
    """
    for name, line in sorted(scan.shebangs.items()):
        if not re.fullmatch(r"#!(python.*| ?/(usr/)?s?bin/.*[^\r])", line, re.DOTALL):
            yield Finding(name, f"It starts with {shorten(line)!r}, which users cannot run.")
