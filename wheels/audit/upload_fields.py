"""PyPI's own rules for the fields of the metadata. They hold for wheels and sdists alike."""

from collections.abc import Iterator
from typing import cast

from packaging.metadata import RawMetadata
from packaging.requirements import InvalidRequirement, Requirement

from tftool.text import shorten
from tftool.wheels.audit.addresses import checked_address, email_problem, is_valid_url
from tftool.wheels.audit.refusal import Refusal

_METADATA_VERSIONS = ("1.0", "1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "2.5")
_MAX_SUMMARY = 512
_MAX_LABEL = 32
_URL_HINT = "Give the whole URL, starting with https://."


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
