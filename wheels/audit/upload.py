"""PyPI's own rules for a file's names, its metadata and its code. Nothing here uses the network."""

import re
from collections.abc import Callable, Iterator
from email.utils import getaddresses, parseaddr
from typing import cast

from packaging.metadata import RawMetadata
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, canonicalize_version

from tftool.text import shorten
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.refusal import Refusal

_LINUX = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_MAC = "ppc|ppc64|i386|x86_64|arm64|intel|fat|fat3|fat64|universal|universal2"
_ACCEPTED_PLATFORMS = (
    "any",
    "win32|win_(amd64|arm64|ia64)",
    "linux_armv[67]l",
    "manylinux(1|2010)_(x86_64|i686)",
    f"manylinux2014_({_LINUX}|ppc64)",
    rf"manylinux_\d+_\d+_({_LINUX}|ppc64|riscv64)",
    rf"musllinux_\d+_\d+_({_LINUX}|riscv64)",
    rf"macosx_10_\d+_({_MAC})",
    # From 26 on macOS is named for the year, and PyPI adds each version as it comes out.
    rf"macosx_(1[1-5]|2[6-9]|3\d)_0_({_MAC})",
    r"ios_\d+_\d+_(arm64|x86_64)_(iphoneos|iphonesimulator)",
    r"android_\d+_(armeabi_v7a|arm64_v8a|x86|x86_64)",
    r"pyemscripten_\d+_\d+_wasm32",
)
# PyPI stores the metadata in a file of the same name with this suffix.
_LONGEST_FILE_NAME = 255 - len(".metadata")
_REBUILD = "Build with a current backend, such as setuptools 75.8.1 or newer."

_METADATA_VERSIONS = ("1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5")
_MAX_SUMMARY = 512
_MAX_LABEL = 32
_URL_HINT = "Give the whole URL, starting with https://."

# PyPI's own libraries judge URLs and e-mail addresses. They take 0.1 s to import, so a plain value
# is accepted without them.
_HOST = r"(?:[a-zA-Z0-9]+(?:-[a-zA-Z0-9]+)*\.)+"
_PLAIN_URL = re.compile(rf"https?://{_HOST}[a-z]+(?:/[\w./~+=?&#@:-]*)?", re.ASCII)
_PLAIN_EMAIL = re.compile(rf"[\w+-]+(?:\.[\w+-]+)*@{_HOST}(?:com|org|net|edu|[a-z]{{2}})", re.ASCII)
_LONGEST_PLAIN_EMAIL = 64
_QUOTED_OR_ESCAPED = re.compile(r'\\.|"(?:\\.|[^"\\])*"', re.DOTALL)

_LARGEST_SCANNED = 5 * 1024**2
# No marker is spelt out here, or PyPI would refuse this very file.
_PYARMOR = re.compile(rb"__pyarmor_(?:_\(__name__, __file__,|(?:enter|exit|assert|bcc)__)")
_PYE_BEGIN, _PYE_END = (b"---%s PYE FILE---" % word for word in (b"BEGIN", b"END"))


def is_accepted_platform(platform: str) -> bool:
    """Return whether PyPI accepts a platform tag, such as `manylinux_2_28_x86_64`."""
    return any(re.fullmatch(pattern, platform) for pattern in _ACCEPTED_PLATFORMS)


def refused_file_names(wheel: Wheel) -> Iterator[Refusal]:
    """Find what PyPI refuses in the name of a wheel's file and of its `.dist-info` folder."""
    file = wheel.path.name
    name, version, _ = file.split("-", 2)
    if name != (normalised := wheel.name.replace("-", "_")):
        message = f"PyPI refuses a file name that starts with {name}. It must be {normalised}."
        yield Refusal("file name", message, hint=_REBUILD)
    elif re.search(r"[\x00-\x1f\x7f\\]", file):
        yield Refusal("file name", "PyPI refuses a backslash or a control character in it.")
    elif len(file.encode(errors="replace")) > _LONGEST_FILE_NAME:
        yield Refusal("file name", f"PyPI refuses one of over {_LONGEST_FILE_NAME} bytes.")
    expected = f"{name}-{version}.dist-info"
    # A folder of another project or version is left to audit.filename.
    if wheel.dist_info != expected and _release_of(wheel.dist_info) == _release_of(expected):
        message = f"PyPI looks for {expected}, as in the file name, and not {wheel.dist_info}."
        yield Refusal(".dist-info", message, hint=_REBUILD)


def _release_of(dist_info: str) -> tuple[str, str]:
    name, _, version = dist_info.removesuffix(".dist-info").rpartition("-")
    return canonicalize_name(name), canonicalize_version(version.replace("_", "-"))


def as_uploaded(fields: RawMetadata) -> RawMetadata:
    """Return the fields without those that PyPI drops: empty ones, and distutils' `UNKNOWN`."""
    blanks = ("", [""], "UNKNOWN", ["UNKNOWN"])
    read_by_installers = ("name", "requires_dist")
    kept = {
        name: value
        for name, value in fields.items()
        if name in read_by_installers or value not in blanks
    }
    return cast(RawMetadata, kept)


def refused_fields(fields: RawMetadata) -> Iterator[Refusal]:
    """Find what PyPI refuses in the summary, the requirements, the URLs and the addresses."""
    fields = as_uploaded(fields)
    if (length := len(fields.get("summary", ""))) > _MAX_SUMMARY:
        yield Refusal("summary", f"The summary has {length} characters, over {_MAX_SUMMARY}.")
    if "dynamic" in map(str.lower, fields.get("dynamic", [])):
        yield Refusal("Dynamic", "PyPI refuses `Dynamic: Dynamic`.")
    yield from _requirements(fields)
    yield from _urls(fields)
    yield from _addresses(fields)


def refused_version(fields: RawMetadata) -> Iterator[Refusal]:
    """Find a metadata version that PyPI does not take, although it may be specified."""
    if (version := fields.get("metadata_version")) and version not in _METADATA_VERSIONS:
        hint = f"Have the build backend write version {_METADATA_VERSIONS[-1]} or an earlier one."
        yield Refusal("metadata-version", f"PyPI refuses metadata version {version}.", hint=hint)


def _requirements(fields: RawMetadata) -> Iterator[Refusal]:
    lists = {
        "Requires-Dist": fields.get("requires_dist", []),
        "Provides-Dist": fields.get("provides_dist", []),
        "Obsoletes-Dist": fields.get("obsoletes_dist", []),
    }
    for field, texts in lists.items():
        for text in texts:
            try:
                requirement = Requirement(text)
            except (InvalidRequirement, RecursionError):
                if field != "Requires-Dist":  # which installers refuse too: see audit.metadata
                    yield Refusal(field, f"PyPI refuses {shorten(text)!r}: it is no requirement.")
                continue
            if requirement.url:
                yield Refusal(requirement.name, f"PyPI refuses the direct URL in {requirement}.")


def _urls(fields: RawMetadata) -> Iterator[Refusal]:
    urls = {"Home-page": fields.get("home_page"), "Download-URL": fields.get("download_url")}
    for label, link in fields.get("project_urls", {}).items():
        subject = f"Project-URL {shorten(label, 60)}".strip()
        if not (label and link):
            yield Refusal(subject, "PyPI refuses a Project-URL that is not `LABEL, URL`.")
        elif len(label) > _MAX_LABEL:
            message = f"PyPI refuses a label of {len(label)} characters, over {_MAX_LABEL}."
            yield Refusal(subject, message, hint="Shorten the label.")
        else:
            urls[subject] = link
    for subject, url in urls.items():
        if url and not is_valid_url(url):
            message = f"PyPI refuses {shorten(url)!r}: it is no valid http or https URL."
            yield Refusal(subject, message, hint=_URL_HINT)


def _addresses(fields: RawMetadata) -> Iterator[Refusal]:
    texts = {
        "Author-email": fields.get("author_email", ""),
        "Maintainer-email": fields.get("maintainer_email", ""),
    }
    for field, text in texts.items():
        address = checked_address(text)
        if address and (problem := email_problem(address)):
            message = f"PyPI refuses the address in {shorten(text)!r}. {shorten(problem)}"
            yield Refusal(field, message, hint="Correct the address, or leave it out.")


def is_valid_url(url: str) -> bool:
    """Return whether PyPI takes this for a URL. It must be a well-formed http or https one."""
    if _PLAIN_URL.fullmatch(url):
        return True
    from rfc3986 import exceptions, uri_reference, validators  # noqa: PLC0415

    validator = validators.Validator().require_presence_of("scheme").allow_schemes("http", "https")
    validator.check_validity_of("scheme", "host", "port", "path", "query")
    try:
        validator.validate(uri_reference(url).normalize())
    except (exceptions.ValidationError, ValueError):
        return False
    return True


def email_problem(address: str) -> str:
    """Say why PyPI refuses a bare e-mail address, or return "" if it accepts it."""
    if len(address) <= _LONGEST_PLAIN_EMAIL and _PLAIN_EMAIL.fullmatch(address):
        return ""
    from email_validator import EmailNotValidError, validate_email  # noqa: PLC0415

    try:
        validate_email(address, check_deliverability=False)
    except EmailNotValidError as error:
        return str(error)
    return ""


def checked_address(field: str) -> str:
    """Return the address that PyPI checks in a field such as `Ann <ann@example.org>`, or "".

    PyPI's Python finds no address in a list of several or in malformed text, so PyPI accepts those.
    An older `parseaddr` guesses instead, and the verdict must not depend on tftool's Python.
    """
    try:
        count, address = len(getaddresses([field])), parseaddr(field)[1]
    except RecursionError:
        return ""
    return address if count == 1 and "[" not in address and _has_balanced_comments(field) else ""


def _has_balanced_comments(field: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()]", _QUOTED_OR_ESCAPED.sub("", field)):
        depth += 1 if bracket == "(" else -1
        if depth < 0:
            return False
    return depth == 0


def encrypted_with(path: str, size: int, read_start: Callable[[int], bytes]) -> str:
    """Return the name of the tool that encrypted a file, or "" if PyPI would find none."""
    if size > _LARGEST_SCANNED or not path.lower().endswith((".py", ".pye")):
        return ""
    content = read_start(size)
    if b"pyarmor" in content and _PYARMOR.search(content):
        return "PyArmor"
    return "SourceDefender" if _PYE_BEGIN in content and _PYE_END in content else ""
