"""`tftool report` as a library: many reports as one, and whether they cover what is uploaded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tftool.config import Config
from tftool.errors import UsageError
from tftool.results import Artifact, Report, Result, Status
from tftool.text import some
from tftool.waivers import waive
from tftool.wheels.archive.wheel import project_name, sha256_of

_OWN_CHECKS = ("smoke.shard", "smoke.untested", "audit.verify")


def merge_reports(reports: Sequence[Report], config: Config, upload: Path | None = None) -> Report:
    """`upload` is a folder that must hold exactly the wheels that were tested."""
    artifacts = tuple(dict.fromkeys(each for report in reports for each in report.artifacts))
    # An earlier merge's findings are made anew, since what it lacked may be here now.
    results = dict.fromkeys(
        r for report in reports for r in report.results if r.id not in _OWN_CHECKS
    )
    runs = [run for report in reports for run in report.runs]
    attachments = {
        (each.kind, each.title): each for report in reports for each in report.attachments
    }
    merged = Report(
        artifacts,
        tuple(_without_stale_skips(list(results))),
        config.strict or any(report.strict for report in reports),
        tuple(run for index, run in enumerate(runs) if run not in runs[:index]),
        tuple(attachments.values()),
    )
    was_to_test = any("smoke" in run.stages for run in runs) or any(
        r.id.startswith("install.") for r in results
    )
    findings = [*untested(merged, config)] if was_to_test or upload else []
    findings += [*_rebuilt(artifacts), *_shards(merged)]
    # A gate that failed has delivered nothing, and its verdict says more than a missing folder.
    if upload and (upload.exists() or merged.status is not Status.FAIL):
        findings += [*_verify(upload, artifacts), *_refused(merged)]
    return replace(merged, results=(*merged.results, *findings))


def _tested(results: Sequence[Result]) -> set[str | None]:
    installed = {
        r.artifact for r in results if r.id == "install.wheel" and r.status is not Status.SKIP
    }
    ran = {
        r.artifact
        for r in results
        if r.status is Status.FAIL
        or (r.id.startswith("smoke.") and r.id != "smoke.isolation" and r.status is not Status.SKIP)
    }
    return installed & ran


def _without_stale_skips(results: list[Result]) -> Iterator[Result]:
    """What one machine skipped, another may have done."""
    tested = _tested(results)
    done = {result.id.partition(".")[0] for result in results if result.status is not Status.SKIP}
    for result in results:
        stage, _, check = result.id.partition(".")
        is_done = (check == "stage" and stage in done) or (
            result.id == "install.compatible" and result.artifact in tested
        )
        if not (result.status is Status.SKIP and is_done):
            done.update([stage] * (check == "stage"))  # one reason is enough
            yield result


def _shards(report: Report) -> Iterator[Result]:
    splits = defaultdict(list)
    for run in (run for run in report.runs if run.shard):
        index, _, count = run.shard.partition("/")
        splits[count, run.plan].append(index)
    for (count, _), present in splits.items():
        expected = map(str, range(1, min(int(count), 9999) + 1)) if count.isdigit() else ()
        for index in (each for each in expected if each not in present):
            message, hint = "Its report is missing.", "Run it, and give its report too."
            if any(run.shard == f"{index}/{count}" for run in report.runs):
                message = "Its report is of other work than that of the other shards."
            if len(splits) > 1:
                hint = "Every shard needs the same wheels, the same --python and the smoke stage."
            yield Result("smoke.shard", f"{index}/{count}", Status.FAIL, message, hint)


def untested(report: Report, config: Config) -> Iterator[Result]:
    tested = _tested(report.results)
    for each in report.artifacts:
        if each.file.endswith(".whl") and each.file not in tested:
            subject = f"{each.name} {'-'.join(each.file.removesuffix('.whl').split('-')[-3:])}"
            hint = "Run the gate on its platform, or waive this where tftool cannot run."
            result = Result("smoke.untested", subject, Status.FAIL, "It was tested nowhere.", hint)
            yield waive(replace(result, artifact=each.file), config.waive)


def _refused(report: Report) -> Iterator[Result]:
    """What only warned in a wheel that may be a mere trial fails in one to be uploaded."""
    for each in report.results:
        if each.id in ("audit.upload", "diff.version") and each.status is Status.WARN:
            yield replace(each, id="audit.verify", status=Status.FAIL)


def _rebuilt(artifacts: Sequence[Artifact]) -> Iterator[Result]:
    hashes = defaultdict(list)
    for each in artifacts:
        hashes[each.file].append(each.sha256[:12])
    for file, found in hashes.items():
        if len(found) > 1 and file.endswith(".whl"):
            message = f"The reports are of different builds of it: {some(found)}."
            hint = "Build once, and give that file to every job."
            yield Result(
                "audit.verify", project_name(Path(file)), Status.FAIL, message, hint, artifact=file
            )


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
    hint = "Upload the files that the gate tested, or run it on these."
    for name in sorted(files.keys() | {each for each in known if each.endswith(".whl")}):
        if name not in files:
            status, message = Status.FAIL, f"It was tested, and is not in {folder}."
        elif (name, sha256_of(files[name])) in hashes:
            status, message = Status.PASS, "It is the file that was checked."
        elif name in known:
            status, message = (
                Status.FAIL,
                "It is not the file that was checked: its SHA-256 differs.",
            )
        elif not name.endswith(".whl") and all(each.endswith(".whl") for each in known):
            status, message = Status.SKIP, "The gate was given wheels, and did not see this sdist."
        else:
            status, message = Status.FAIL, "No report has it."
        yield Result(
            "audit.verify",
            project_name(Path(name)),
            status,
            f"{name}: {message}",
            hint * (status is Status.FAIL),
            artifact=name,
        )
    if not any(name.endswith(".whl") for name in (*files, *known)):
        yield Result("audit.verify", "wheels", Status.FAIL, f"{folder} holds no wheel.")
