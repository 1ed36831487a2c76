"""Waivers: known findings that a project has decided to release with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from tftool.config import Config, Waiver
from tftool.results import Artifact, Report, Result, Status


def conclude(
    artifacts: Iterable[Artifact],
    results: Sequence[Result],
    config: Config,
    *,
    partial: bool = False,
    ran: Iterable[str] = (),
) -> Report:
    """Apply the configured waivers and make the report.

    A `partial` run left some tests out, so it cannot show that a waiver is no longer needed.
    `ran` names the checks that ran and may have left no result.
    """
    waived = [waive(result, config.waive) for result in results]
    ids = {*ran, *(result.id for result in results if result.status is not Status.SKIP)}
    unused = [] if partial else [w for w in config.waive if _is_unused(w, results, ids)]
    return Report(tuple(artifacts), (*waived, *map(_warn_unused, unused)), config.strict)


def _names(waiver: Waiver, result: Result) -> bool:
    # A subject copied from a report may itself hold brackets, as in `package[extra]`.
    return waiver.id == result.id and (
        waiver.subject == result.subject or fnmatchcase(result.subject, waiver.subject)
    )


def waive(result: Result, waivers: Sequence[Waiver]) -> Result:
    if result.status in (Status.FAIL, Status.WARN):
        for waiver in waivers:
            if _names(waiver, result):
                return replace(result, status=Status.WAIVED, waiver=waiver.reason)
    return result


def _is_unused(waiver: Waiver, results: Sequence[Result], ids: set[str]) -> bool:
    ran = bool(get_close_matches(waiver.id, ids, cutoff=0.9))  # or would have, but for a typo
    return ran and not any(_names(waiver, r) and r.status is not Status.PASS for r in results)


def _warn_unused(waiver: Waiver) -> Result:
    stage = waiver.id.partition(".")[0]
    return Result(
        f"{stage}.unused-waiver",
        f"{waiver.id} {waiver.subject}",
        Status.WARN,
        f"This waiver matches nothing. Its reason was: {waiver.reason}",
        "Correct it, or remove it from the configuration.",
    )
