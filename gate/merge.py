"""The work of `tftool report`: many reports as one, and whether they cover what is uploaded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tftool.config import Config
from tftool.gate.shards.tested import SHARD, UNTESTED, incomplete_shards, untested_wheels
from tftool.gate.shards.verify import rebuilt_wheels, verify_folder
from tftool.migrations import records_of
from tftool.outcome import Outcome, is_skipped_stage
from tftool.results import Report, Result, Status
from tftool.wheels.envs.checks import COMPATIBLE


def merge_reports(reports: Sequence[Report], config: Config, upload: Path | None = None) -> Report:
    """Join reports into one. If `upload` is given, it must hold exactly the tested wheels."""
    # An earlier merge may have lacked a report that is here now, so its findings are made anew.
    earlier = [r for each in reports for r in each.results if r.id in (SHARD.id, UNTESTED.id)]
    merged = _join(reports, without=earlier, is_strict=config.strict)

    # The shards of `tftool test` were never meant to run the smoke tests.
    has_shards = any(
        run.shard and ("smoke" in run.stages or "tests" not in run.stages) for run in merged.runs
    )
    must_import = bool(upload or has_shards or earlier)
    findings = [*rebuilt_wheels(merged.artifacts), *incomplete_shards(merged)]
    if must_import or _was_meant_to_test(merged):
        findings += untested_wheels(merged, config, must_import=must_import)
    findings += _still_failing(reports, earlier, merged)
    outcome = Outcome(tuple(findings))

    # A gate that failed has delivered nothing, and its verdict says more than a missing folder.
    if upload and (upload.exists() or merged.status is not Status.FAIL):
        outcome += verify_folder(upload, merged, config)
    return replace(
        merged,
        results=tuple(dict.fromkeys((*merged.results, *outcome.results))),
        artifacts=tuple(dict.fromkeys((*merged.artifacts, *outcome.artifacts))),
        records=(*(merged.records or ()), *outcome.records),
    )


def _join(reports: Sequence[Report], *, without: Sequence[Result], is_strict: bool) -> Report:
    results = dict.fromkeys(r for each in reports for r in each.results if r not in without)
    runs = [run for report in reports for run in report.runs]
    attachments = {(a.kind, a.title): a for report in reports for a in report.attachments}
    joined = Report(
        artifacts=tuple(dict.fromkeys(each for report in reports for each in report.artifacts)),
        results=tuple(results),
        strict=is_strict or any(report.strict for report in reports),
        runs=tuple(run for index, run in enumerate(runs) if run not in runs[:index]),
        attachments=tuple(attachments.values()),
        records=tuple(dict.fromkeys(each for report in reports for each in records_of(report))),
    )
    return replace(joined, results=tuple(_without_outdated_skips(joined)))


def _still_failing(
    reports: Sequence[Report], earlier: Sequence[Result], merged: Report
) -> Iterator[Result]:
    """Yield an earlier merge's failures again, unless other reports bring something new.

    So reading a report again, even with new waivers, cannot improve its verdict.
    """
    for report in reports:
        has_same_records = set(records_of(report)) == set(merged.records or ())
        if has_same_records and len(report.runs) == len(merged.runs):
            yield from (r for r in report.results if r in earlier and r.status is Status.FAIL)


def _was_meant_to_test(report: Report) -> bool:
    in_gate = any("smoke" in run.stages for run in report.runs)
    return in_gate or any(record.stage == "smoke" for record in report.records or ())


def _without_outdated_skips(report: Report) -> Iterator[Result]:
    """Drop the skips of stages and wheels that another machine did after all."""
    tested = {record.file for record in report.records or () if record.stage == "smoke"}
    reported = {r.id.partition(".")[0] for r in report.results if r.status is not Status.SKIP}
    for result in report.results:
        if is_skipped_stage(result):
            if result.subject not in reported:
                reported.add(result.subject)  # one reason for each stage is enough
                yield result
            continue
        is_skipped_wheel = result.id == COMPATIBLE.id and result.status is Status.SKIP
        if not (is_skipped_wheel and result.artifact in tested):
            yield result
