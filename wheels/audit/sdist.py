"""The static checks of an sdist."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.metadata import RawMetadata
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import (
    InvalidSdistFilename,
    canonicalize_name,
    canonicalize_version,
    parse_sdist_filename,
)

from tftool.checks import Finding, RuleSet, define
from tftool.config import Config
from tftool.policy import PUBLISHED, WARN
from tftool.results import Result
from tftool.text import some
from tftool.units import format_size
from tftool.wheels.archive.sdist import Sdist, UnreadableSdistError, open_sdist
from tftool.wheels.archive.wheel import Wheel, project_name, release_of
from tftool.wheels.audit.refusal import Refusal, apply_rules
from tftool.wheels.audit.rules import contents, pypi
from tftool.wheels.audit.rules.contents import find_leftovers
from tftool.wheels.audit.secrets import find_secret, judge_secrets
from tftool.wheels.audit.upload import refused_fields, refused_version

_NOT_BINDING = "PKG-INFO is older than metadata 2.2, so installers do not trust it"


@dataclass(frozen=True, kw_only=True)
class SdistScan:
    """An sdist, and what its rules compare it with."""

    sdist: Sdist
    wheels: Sequence[Wheel]
    """The wheels of the same project and version."""
    config: Config
    secret_findings: Sequence[Finding]


sdist_rule = RuleSet[SdistScan, Finding]()

ARCHIVE = define(
    "audit.sdist-archive",
    """The sdist is a whole `.tar.gz` archive, with one top folder that has a PKG-INFO.

    Distributions, and users for whom no wheel fits, build from the sdist. Installers refuse one
    that is truncated, or whose members or links lead outside its folder.

    Fix: Build the sdist again, with a current backend.
    """,
)
_NAME = define(
    "audit.sdist-name",
    """The sdist is named `NAME-VERSION.tar.gz`, with the name and the version in normal form.

    PyPI refuses any other file name, such as `My-Project-1.0.tar.gz` for `my_project-1.0.tar.gz`.
    It also refuses a name that disagrees with PKG-INFO, and a `.zip`.

    Fix: Build with a current backend. setuptools names its sdists so from 69.3 on.
    """,
    {PUBLISHED: WARN},
)


def audit_sdist(
    path: Path,
    wheels: Sequence[Wheel],
    config: Config,
    *,
    is_published: bool = False,
    checkout: Path | None = None,
) -> list[Result]:
    """Apply every rule to an sdist. `wheels` are the other files of the release."""
    project = project_name(path)
    if not path.name.lower().endswith(".tar.gz"):
        message = "PyPI takes an sdist only as a .tar.gz, so this one was not read."
        return [_NAME.found(project, message, {PUBLISHED: is_published}, artifact=path.name)]
    secrets = []

    def search(member: str, blocks: Iterator[bytes]) -> None:
        if secret := find_secret(member, blocks):
            secrets.append(secret)

    try:
        sdist = open_sdist(path, search)
    except UnreadableSdistError as error:
        return [ARCHIVE.found(project, str(error), artifact=path.name)]
    own = [wheel for wheel in wheels if release_of(wheel.path) == release_of(path)]
    findings = list(judge_secrets(secrets, checkout, is_published=is_published))
    scan = SdistScan(sdist=sdist, wheels=own, config=config, secret_findings=findings)
    results = apply_rules(sdist_rule, scan, project, is_published=is_published)
    return [replace(result, artifact=path.name) for result in results]


@sdist_rule(ARCHIVE)
def archive(scan: SdistScan) -> Iterator[Finding]:
    """Find a wrong layout, and members that installers will not unpack."""
    sdist = scan.sdist
    if len(sdist.top_folders) != 1:
        tops = some(sorted(sdist.top_folders)) or "none"
        yield Finding("top folder", f"An sdist has one top folder, and this has {tops}.")
    elif sdist.metadata is None:
        yield Finding("PKG-INFO", "Its top folder has no PKG-INFO.")
    for member in sdist.members:
        subject, target = member.name.partition("/")[2] or member.name, member.linkname
        if member.issym():
            target = posixpath.join(posixpath.dirname(member.name), target)
        if _escapes(member.name):
            yield Finding(subject, "Its path leads outside the sdist's folder.")
        elif (member.issym() or member.islnk()) and _escapes(target):
            yield Finding(subject, "It is a link to something outside the sdist.")
        elif member.isdev():
            yield Finding(subject, "It is a device or a pipe.")


def _escapes(path: str) -> bool:
    return posixpath.normpath(path).partition("/")[0] in ("", "..")


@sdist_rule(_NAME)
def name(scan: SdistScan) -> Iterator[Finding]:
    """Compare the file's name with its normal form, and with PKG-INFO."""
    file, metadata = scan.sdist.path.name, scan.sdist.metadata or {}
    project = project_name(scan.sdist.path)
    try:
        named, version = parse_sdist_filename(file)
    except InvalidSdistFilename as error:
        yield Refusal(project, f"PyPI refuses this file name. {error}.")
        return
    stated = metadata.get("name", named), metadata.get("version", str(version))
    if (canonicalize_name(stated[0]), canonicalize_version(stated[1])) != release_of(Path(file)):
        yield Finding("PKG-INFO", f"PKG-INFO says {stated[0]} {stated[1]}, and the file is {file}.")
    elif file != (normal := f"{named.replace('-', '_')}-{version}.tar.gz"):
        yield Refusal(project, f"PyPI refuses this file name. It must be {normal}.")


@sdist_rule(contents.stray_files.check)
def stray_files(scan: SdistScan) -> Iterator[Finding]:
    """Report each secret and leftover once."""
    yield from scan.secret_findings
    yield from find_leftovers(scan.sdist.files)


@sdist_rule(pypi.upload.check)
def upload(scan: SdistScan) -> Iterator[Finding]:
    """Find what PyPI refuses in PKG-INFO, unless it is reported for a wheel already."""
    yield from refused_version(scan.sdist.metadata or {})
    known = [finding for wheel in scan.wheels[:1] for finding in refused_fields(wheel.metadata)]
    yield from (each for each in refused_fields(scan.sdist.metadata or {}) if each not in known)


@sdist_rule("audit.sdist-size", {pypi.NO_LIMIT: WARN})
def size(scan: SdistScan) -> Iterator[Finding]:
    """The sdist is within its size limit.

    The limits are those of `audit.size`. The first pattern of `max-size` that matches the file name
    gives the limit. Without one, the limit is PyPI's default of 100 MiB.

    Fix: Leave out build output and large test data, or set `max-size` under [tool.tftool.audit].
    """
    path = scan.sdist.path
    pattern, limit = pypi.size_limit(path.name, scan.config.audit)
    if (actual := path.stat().st_size) > limit:
        message = f"It has {format_size(actual)}, over the limit of {format_size(limit)}."
        yield Finding(project_name(path), message, facts={pypi.NO_LIMIT: pattern is None})


@sdist_rule("audit.sdist-metadata", {PUBLISHED: WARN, _NOT_BINDING: WARN})
def metadata(scan: SdistScan) -> Iterator[Finding]:
    """The sdist's PKG-INFO has the same requirements, extras and `Requires-Python` as the wheels.

    From metadata 2.2 on, installers trust a field of PKG-INFO unless it is marked `Dynamic`. If it
    differs, users of the sdist get other dependencies. That mostly means that the sdist is from an
    earlier build. In older metadata only `Requires-Python` is compared.

    From metadata 2.4 on, PyPI also refuses a `License-File` that is not in the sdist.

    Fix: Build the sdist and the wheels from the same commit.
    """
    if not (stated := scan.sdist.metadata):
        return
    version = stated.get("metadata_version", "")
    for file in stated.get("license_files", []) if version >= "2.4" else ():
        if file not in scan.sdist.files:
            yield Refusal(file, f"PyPI refuses it: the License-File {file} is not in it.")
    dynamic = {field.lower() for field in stated.get("dynamic", [])}
    for field, values in _fields(stated).items():
        is_binding = version >= "2.2" and field.lower() not in dynamic
        is_hint = version < "2.2" and field == "Requires-Python" and bool(values)
        for wheel in scan.wheels[:1] if is_binding or is_hint else ():
            in_wheel = _fields(wheel.metadata)[field]
            lines = [f"{each}: only in the sdist" for each in sorted(values - in_wheel)]
            lines += [f"{each}: only in the wheel" for each in sorted(in_wheel - values)]
            if lines:
                message = f"The sdist and the wheels disagree on {field}."
                facts = {_NOT_BINDING: not is_binding}
                yield Finding(field, message, facts=facts, detail="\n".join(lines[:40]))


def _fields(raw: RawMetadata) -> dict[str, set[str]]:
    """Return the fields that installers read, in a form that ignores spelling."""
    pythons, requirements = set(), set()
    with suppress(InvalidSpecifier):
        pythons = set(map(str, SpecifierSet(raw.get("requires_python", ""))))
    for text in raw.get("requires_dist", []):
        with suppress(InvalidRequirement, RecursionError):  # audit.metadata reports that
            requirement = Requirement(text)
            requirement.name = canonicalize_name(requirement.name)
            requirement.extras = set(map(canonicalize_name, requirement.extras))
            requirements.add(str(requirement))
    return {
        "Requires-Dist": requirements,
        "Requires-Python": pythons,
        "Provides-Extra": set(map(canonicalize_name, raw.get("provides_extra", []))),
    }
