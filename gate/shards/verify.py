"""`--verify`: whether the files to upload are the ones that were checked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tftool.checks import define
from tftool.config import Config
from tftool.errors import UsageError
from tftool.outcome import Outcome
from tftool.policy import WARN
from tftool.results import (
    IN_BASELINE,
    Artifact,
    CheckFailedError,
    FileRecord,
    Report,
    Result,
    Status,
)
from tftool.smoke.from_sdist import compare_unbuilt
from tftool.text import some
from tftool.waivers import waive
from tftool.wheels.acquire.published import VERSION
from tftool.wheels.archive.folder import distributions_in, is_wheel_name
from tftool.wheels.archive.wheel import (
    Wheel,
    describe_file,
    open_wheel,
    project_name,
    release_of,
    sha256_of,
)
from tftool.wheels.audit.rules.pypi import upload
from tftool.wheels.audit.run import audit_wheels
from tftool.wheels.audit.sdist import audit_sdist
from tftool.wheels.projects.workspace import checkout_of

_LEFT_OVER = "the folder of `tftool gate -o DIR` already holds other wheels or sdists"
VERIFY = define(
    "audit.verify",
    """The files to upload are the very files that were checked.

    A wheel that is built again after the gate has not been tested. This check fails if the reports
    are of different builds of one file.

    With `tftool report --verify DIR`, it fails if a file in DIR has another SHA-256 than the one
    that was checked, or if a tested wheel is not there. It also fails if the gate warned that the
    upload would be refused, as for the tag `linux_x86_64` or a version that is published already.

    A file that no run has audited is audited then. So an sdist may be built in a job of its own, as
    long as it is of the same version as the wheels. If no run built a wheel from the sdist, the
    sdist must hold the wheel's Python files. For a compiled release, a difference only warns.

    Fix: Upload the files that the gate tested, or run it on these.
    """,
    {_LEFT_OVER: WARN},
)


def verify_folder(folder: Path, report: Report, config: Config) -> Outcome:
    """Compare a folder with a report, and audit the files in it that no run has audited."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    files = {path: describe_file(path, sha256_of(path)) for path in distributions_in(folder)}
    results = [_compare(path, found, report) for path, found in files.items()]
    sound = [
        path for path, result in zip(files, results, strict=True) if result.status is Status.PASS
    ]

    names = {path.name for path in files}
    for each in report.artifacts:
        if is_wheel_name(Path(each.file)) and each.file not in names:
            message = f"{each.file}: It was tested, and is not in {folder}."
            results.append(VERIFY.found(each.name, message, artifact=each.file))
    if not any(is_wheel_name(Path(name)) for name in (*names, *(a.file for a in report.artifacts))):
        results.append(VERIFY.found("wheels", f"{folder} holds no wheel."))

    late = _audit_the_rest({path: files[path] for path in sound}, report, config)
    results += [waive(each, config.waive) for each in compare_unbuilt_sdists(sound, report, config)]
    # A wheel may have been only a trial build when these warned. Now it is to be uploaded.
    for result in (*report.results, *late.results):
        is_open = result.status is Status.WARN or result.waiver == IN_BASELINE
        if is_open and result.id in (upload.check.id, VERSION.id):
            results.append(replace(result, id=VERIFY.id, status=Status.FAIL, waiver=""))
    return Outcome(tuple(results)) + late


def _compare(path: Path, found: Artifact, report: Report) -> Result:
    hashes = {each.sha256 for each in report.artifacts if each.file == path.name}
    releases = {release_of(Path(each.file)) for each in report.artifacts}
    if found.sha256 in hashes:
        is_checked, message = True, "It is the file that was checked."
    elif hashes:
        is_checked, message = False, "It is not the file that was checked: its SHA-256 differs."
    elif not is_wheel_name(path) and release_of(path) in releases:
        is_checked, message = True, "It is the sdist of the wheels that were checked."
    else:
        is_checked, message = False, "No report has it."
    make_result = VERIFY.passed if is_checked else VERIFY.found
    return make_result(found.name, f"{path.name}: {message}", artifact=path.name)


def _audit_the_rest(files: dict[Path, Artifact], report: Report, config: Config) -> Outcome:
    audited = {each.sha256 for each in report.records or () if each.stage == "audit"}
    rest = {path: each for path, each in files.items() if each.sha256 not in audited}
    wheels = _open_wheels(files) if rest else []
    checkout = checkout_of(wheels, Path())
    unaudited = [each for each in wheels if each.path in rest]
    results = list(
        audit_wheels(unaudited, config, (), checkouts=dict.fromkeys(rest, checkout)).results
    )
    for path in rest:
        if not is_wheel_name(path):
            results += audit_sdist(path, wheels, config, checkout=checkout)
    return Outcome(
        tuple(waive(result, config.waive) for result in results),
        artifacts=tuple(rest.values()),
        records=tuple(
            FileRecord(file=a.file, sha256=a.sha256, stage="audit") for a in rest.values()
        ),
    )


def compare_unbuilt_sdists(files: Sequence[Path], report: Report, config: Config) -> list[Result]:
    """Compare with its wheel each sdist that no run has built.

    It is not built now, since the job that uploads should run none of the project's code.
    """
    built = {each.sha256 for each in report.records or () if each.stage == "build"}
    sdists = [path for path in files if not is_wheel_name(path) and sha256_of(path) not in built]
    wheels = _open_wheels(files) if sdists else []
    return [result for sdist in sdists for result in compare_unbuilt(sdist, wheels, config)]


def _open_wheels(paths: Iterable[Path]) -> list[Wheel]:
    wheels = []
    for path in filter(is_wheel_name, paths):
        with suppress(CheckFailedError):  # the run that recorded its hash has reported that
            wheels.append(open_wheel(path))
    return wheels


def leftovers_in(output: Path, delivered: Sequence[Path]) -> Iterator[Result]:
    """Warn if the folder for `-o` holds other wheels or sdists, which would be uploaded too."""
    names = {path.name for path in delivered}
    present = distributions_in(output) if output.is_dir() else []
    if others := [path.name for path in present if path.name not in names]:
        message = f"{output} also holds files that this run did not check: {some(others)}."
        hint = "Remove them before you upload the folder."
        yield VERIFY.found(str(output), message, {_LEFT_OVER: True}, hint=hint)


def rebuilt_wheels(artifacts: Sequence[Artifact]) -> Iterator[Result]:
    """Fail each wheel of which the reports have several builds."""
    hashes = defaultdict(list)
    for each in artifacts:
        hashes[each.file].append(each.sha256[:12])
    for file, found in hashes.items():
        if len(found) > 1 and file.endswith(".whl"):
            message = f"The reports are of different builds of it: {some(found)}."
            hint = "Build once, and give that file to every job."
            yield VERIFY.found(project_name(Path(file)), message, hint=hint, artifact=file)
