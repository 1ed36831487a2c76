"""From findings to results. What PyPI alone refuses matters less once the file is published."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from tftool.checks import Check, Finding, RuleSet
from tftool.policy import PUBLISHED, WARN, judge
from tftool.results import Result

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
    """Note in a refusal that its file is published. Return any other finding unchanged."""
    if not isinstance(finding, Refusal):
        return finding
    message = f"{finding.message.removesuffix('.')}. {_ALREADY_PUBLISHED}"
    return replace(finding, message=message, facts={**finding.facts, PUBLISHED: True})


def gravest_of_each(findings: Iterable[Finding], check: Check) -> Iterable[Finding]:
    """Keep one finding for each file, although several kinds of machine may load it."""
    kept: dict[str, Finding] = {}
    for each in findings:
        if each.subject not in kept or judge(check.policy, kept[each.subject].facts) is WARN:
            kept[each.subject] = each
    return kept.values()
