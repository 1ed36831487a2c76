"""Faults for which PyPI refuses an upload, although installers would take the file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from tftool.checks import Finding, RuleSet
from tftool.results import Result, Status

Input = TypeVar("Input")

_ALREADY_PUBLISHED = "The release is published already, and the rule may be newer than it is."


class Refusal(Finding):
    """A finding that stops an upload, and does not hurt the users of a published file."""


def apply_rules(
    rules: RuleSet[Input, Finding], judged: Input, project: str, *, is_published: bool = False
) -> Iterator[Result]:
    """Yield each rule's findings, or a pass if it has none. A published file's refusals warn."""
    for rule in rules:
        findings = list(rule.find(judged))
        if is_published:
            findings = list(map(_for_published_file, findings))
        yield from list(map(rule.result, findings)) or [rule.check.passed(project)]


def _for_published_file(finding: Finding) -> Finding:
    """Turn a refusal into a warning that says why. Return any other finding unchanged."""
    if not isinstance(finding, Refusal):
        return finding
    message = f"{finding.message.removesuffix('.')}. {_ALREADY_PUBLISHED}"
    return replace(finding, status=Status.WARN, message=message)
