"""Waivers: known findings that a project has decided to release with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from tftool.checks import define, find_check, nearest_check
from tftool.config import Config, Waiver
from tftool.outcome import Outcome
from tftool.policy import ONLY_WARNS
from tftool.results import Report, Result, Status

_UNUSED = define(
    "STAGE.unused-waiver",
    """Each waiver names a check that exists, and matches one of its findings.

    A waiver that has outlived its finding would hide the next one. It warns if its check ran and
    no tests were left out by `--tags`, `--filter` or `--shard`. A waiver for an id that does not
    exist always warns, and the hint gives the nearest id.

    Fix: Correct the waiver, or remove it from the configuration.
    """,
    ONLY_WARNS,
)


def conclude(outcome: Outcome, config: Config, *, is_partial: bool = False) -> Report:
    """Apply the configured waivers to an outcome, and return the report.

    A partial run left some tests out, so it cannot show that a waiver is no longer needed.
    """
    results = [waive(result, config.waive) for result in outcome.results]
    results += _unknown_waivers(config.waive)
    # If a package does not import, most of its tests never get the chance to find anything.
    has_broken_wheel = any(each.stage == "smoke" and not each.imports for each in outcome.records)
    if not (is_partial or has_broken_wheel):
        results += _unused_waivers(config.waive, outcome)
    return Report(
        artifacts=tuple(dict.fromkeys(outcome.artifacts)),
        results=tuple(results),
        strict=config.strict,
        attachments=outcome.attachments,
        records=outcome.records,
    )


def waive(result: Result, waivers: Sequence[Waiver]) -> Result:
    """Return the result as waived if it fails or warns and one of the waivers matches it."""
    if result.status in (Status.FAIL, Status.WARN):
        for waiver in waivers:
            if _matches(waiver, result):
                return replace(result, status=Status.WAIVED, waiver=waiver.reason)
    return result


def _matches(waiver: Waiver, result: Result) -> bool:
    # A subject copied from a report may itself hold brackets, as in `package[extra]`.
    is_subject = waiver.subject == result.subject or fnmatchcase(result.subject, waiver.subject)
    return waiver.id in (result.id, result.other_id) and is_subject


def _unknown_waivers(waivers: Sequence[Waiver]) -> Iterator[Result]:
    for waiver in waivers:
        if not find_check(waiver.id):
            nearest = nearest_check(waiver.id)
            yield _UNUSED.for_stage(nearest.stage).found(
                f"{waiver.id} {waiver.subject}",
                f"There is no check {waiver.id}, so this waiver does nothing.",
                hint=f"Did you mean {nearest.id!r}? `tftool explain` lists every check.",
            )


def _unused_waivers(waivers: Sequence[Waiver], outcome: Outcome) -> Iterator[Result]:
    ran = outcome.ran
    findings = [result for result in outcome.results if result.status is not Status.PASS]
    for waiver in waivers:
        if waiver.id in ran and not any(_matches(waiver, result) for result in findings):
            yield _UNUSED.for_stage(waiver.id.partition(".")[0]).found(
                f"{waiver.id} {waiver.subject}",
                f"This waiver matches nothing. Its reason was: {waiver.reason}",
            )
