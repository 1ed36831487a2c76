"""Faults for which PyPI refuses an upload, although installers would take the file."""

from dataclasses import replace

from tftool.checks import Finding
from tftool.results import Status

_ALREADY_PUBLISHED = "The release is published already, and the rule may be newer than it is."


class Refusal(Finding):
    """A finding that stops an upload, and does not hurt the users of a published file."""


def for_published_file(finding: Finding) -> Finding:
    """Turn a refusal into a warning that says why. Return any other finding unchanged."""
    if not isinstance(finding, Refusal):
        return finding
    message = f"{finding.message.removesuffix('.')}. {_ALREADY_PUBLISHED}"
    return replace(finding, status=Status.WARN, message=message)
