"""`tftool report` as a library: many reports as one, and whether they cover what is uploaded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tftool.checks import define
from tftool.config import Config
from tftool.errors import UsageError
from tftool.gate import stored
from tftool.results import Artifact, Report, Result, Status
from tftool.text import some
from tftool.waivers import waive
from tftool.wheels.archive.wheel import project_name, sha256_of

_SHARD = define(
    "smoke.shard",
    """The merged reports include every shard, and all shards divided the same work.

    A shard's own verdict covers only its share. This check fails if a report is missing, if the
    shards were given different wheels or Pythons, or if one of them skipped the smoke stage.

    Fix: Run it, and give its report too.
    """,
)
_UNTESTED = define(
    "smoke.untested",
    """Every wheel of the release was tested on some machine.

    A wheel for another platform is only audited. `tftool report` and `tftool gate -o` fail it
    unless some report shows that it was installed and tested.

    Fix: Run the gate on its platform, or waive this where tftool cannot run.
    """,
)
_VERIFY = define(
    "audit.verify",
    """The files to upload are the very files that were checked.

    A wheel that is built again after the gate has not been tested. This check fails if the reports
    are of different builds of one file.

    With `tftool report --verify DIR`, it fails if a file in DIR has another SHA-256 than the one
    that was checked, or if a tested wheel is not there. It also fails if the gate warned that the
    upload would be refused, as for the tag `linux_x86_64` or a version that is published already.

    Fix: Upload the files that the gate tested, or run it on these.
    """,
)
_MOST_SHARDS = 9999


def merge_reports(reports: Sequence[Report], config: Config, upload: Path | None = None) -> Report:
    """Join reports into one. If `upload` is given, it must hold exactly the tested wheels."""
    merged = _join(reports, is_strict=config.strict)
    findings: list[Result] = []
    if upload or any(map(stored.was_meant_to_test, reports)):
        findings += untested(merged, config)
    findings += [*_rebuilt(merged.artifacts), *_missing_shards(merged)]
    # A gate that failed has delivered nothing, and its verdict says more than a missing folder.
    if upload and (upload.exists() or merged.status is not Status.FAIL):
        findings += _verify(upload, merged.artifacts)
        # A wheel may have been only a trial build when these warned. Now it is to be uploaded.
        for warning in stored.upload_warnings(merged):
            findings.append(replace(warning, id=_VERIFY.id, status=Status.FAIL))
    return replace(merged, results=(*merged.results, *findings))


def untested(report: Report, config: Config) -> Iterator[Result]:
    """Fail each of a report's wheels that no test ran on, unless a waiver covers it."""
    tested = stored.tested_wheels(report.results)
    for each in report.artifacts:
        if each.file.endswith(".whl") and each.file not in tested:
            tags = "-".join(each.file.removesuffix(".whl").split("-")[-3:])
            subject = f"{each.name} {tags}"
            result = _UNTESTED.failed(subject, "It was tested nowhere.", artifact=each.file)
            yield waive(result, config.waive)


def _join(reports: Sequence[Report], *, is_strict: bool) -> Report:
    # An earlier merge's own findings are made anew, since what it lacked may be here now.
    made_anew = (_SHARD.id, _UNTESTED.id, _VERIFY.id)
    results = dict.fromkeys(r for each in reports for r in each.results if r.id not in made_anew)
    runs = [run for report in reports for run in report.runs]
    attachments = {(a.kind, a.title): a for report in reports for a in report.attachments}
    return Report(
        artifacts=tuple(dict.fromkeys(each for report in reports for each in report.artifacts)),
        results=tuple(stored.without_outdated_skips(list(results))),
        strict=is_strict or any(report.strict for report in reports),
        runs=tuple(run for index, run in enumerate(runs) if run not in runs[:index]),
        attachments=tuple(attachments.values()),
    )


def _missing_shards(report: Report) -> Iterator[Result]:
    divisions = defaultdict(list)
    for run in (run for run in report.runs if run.shard):
        index, _, count = run.shard.partition("/")
        divisions[count, run.plan].append(index)
    for (count, _), present in divisions.items():
        expected = map(str, range(1, min(int(count), _MOST_SHARDS) + 1)) if count.isdigit() else ()
        for shard in (f"{index}/{count}" for index in expected if index not in present):
            message, hint = "Its report is missing.", _SHARD.fix
            if any(run.shard == shard for run in report.runs):
                message = "Its report is of other work than that of the other shards."
            if len(divisions) > 1:
                hint = "Every shard needs the same wheels, the same --python and the smoke stage."
            yield _SHARD.failed(shard, message, hint=hint)


def _rebuilt(artifacts: Sequence[Artifact]) -> Iterator[Result]:
    hashes = defaultdict(list)
    for each in artifacts:
        hashes[each.file].append(each.sha256[:12])
    for file, found in hashes.items():
        if len(found) > 1 and file.endswith(".whl"):
            message = f"The reports are of different builds of it: {some(found)}."
            hint = "Build once, and give that file to every job."
            yield _VERIFY.failed(project_name(Path(file)), message, hint=hint, artifact=file)


def _verify(folder: Path, artifacts: Sequence[Artifact]) -> Iterator[Result]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    files = {
        path.name: path
        for path in folder.iterdir()
        if path.name.lower().endswith((".whl", ".tar.gz", ".zip"))
    }
    known = {each.file for each in artifacts}
    hashes = {(each.file, each.sha256) for each in artifacts}
    for name in sorted(files.keys() | {each for each in known if each.endswith(".whl")}):
        if name not in files:
            status, message = Status.FAIL, f"It was tested, and is not in {folder}."
        elif (name, sha256_of(files[name])) in hashes:
            status, message = Status.PASS, "It is the file that was checked."
        elif name in known:
            status = Status.FAIL
            message = "It is not the file that was checked: its SHA-256 differs."
        elif not name.endswith(".whl") and all(each.endswith(".whl") for each in known):
            status, message = Status.SKIP, "The gate was given wheels, and did not see this sdist."
        else:
            status, message = Status.FAIL, "No report has it."
        yield _VERIFY.result(status, project_name(Path(name)), f"{name}: {message}", artifact=name)
    if not any(name.endswith(".whl") for name in (*files, *known)):
        yield _VERIFY.failed("wheels", f"{folder} holds no wheel.")
