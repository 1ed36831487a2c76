"""Building a wheel from the release's sdist, to see that it gives the same code."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from tftool.checks import define
from tftool.config import Config
from tftool.errors import MachineError
from tftool.outcome import Outcome
from tftool.policy import WARN
from tftool.results import CheckFailedError, FileRecord, Result, Status
from tftool.text import some
from tftool.wheels.acquire.build import build
from tftool.wheels.archive.sdist import UnreadableSdistError, open_sdist
from tftool.wheels.archive.wheel import Wheel, open_wheel, release_of
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source
from tftool.wheels.source.tree import is_often_generated
from tftool.wheels.targets import Release

_FROM_THE_INDEX = (
    "the release is from the index, since the build tools have changed in the meantime"
)
_MAY_BE_GENERATED = "no run built the sdist, and its wheel has compiled code"
_SDIST = define(
    "smoke.sdist",
    """A wheel can be built from the sdist, and has the same Python files as the release's wheel.

    Users for whom no wheel fits get that build. This check fails if the build fails, or if a module
    is missing, added or different. Tests and generated version files are not compared.

    The build is skipped if the release has compiled code, unless you pass `--build-sdist`. It is
    also skipped if the build's own requirements cannot be fetched.

    Fix: Build the sdist and the wheels from the same commit, and add what is missing to the sdist.
    """,
    {_FROM_THE_INDEX: WARN, _MAY_BE_GENERATED: WARN},
)


def check_sdists(release: Release, interpreter: Interpreter, context: RunContext) -> Outcome:
    """Build each sdist that the release's wheels were not just built from, and record the build."""
    outcome = Outcome()
    for sdist in release.sdists:
        record = FileRecord(file=sdist.name, sha256=release.sha256_of(sdist), stage="build")
        wheels = _wheels_of(sdist, release.wheels)
        if release.local_builds:
            outcome += Outcome(records=(record,))
        elif wheels:
            wheel = next(filter(interpreter.fits, wheels), wheels[0])
            results = tuple(_check(sdist, wheel, release, interpreter, context))
            was_built = any(result.status is not Status.SKIP for result in results)
            outcome += Outcome(results, records=(record,) if was_built else ())
    return outcome


def compare_unbuilt(sdist: Path, wheels: Sequence[Wheel], config: Config) -> Iterator[Result]:
    """Check, without a build, that an sdist holds the code of each of its wheel's modules."""
    held: set[tuple[str, int]] = set()
    try:
        open_sdist(sdist, lambda path, blocks: held.add(_fingerprint(path, next(blocks, b""))))
    except UnreadableSdistError:
        return  # the audit reports that
    for wheel in _wheels_of(sdist, wheels)[:1]:
        absent = [
            path
            for path in sorted(_python_files(wheel, config))
            if _fingerprint(path, wheel.read(wheel.installed_paths[path].filename) or b"")
            not in held
        ]
        if absent:
            yield _SDIST.found(
                wheel.name,
                f"No run built it, and it lacks the wheel's code in {some(absent)}.",
                {_MAY_BE_GENERATED: not _is_pure(wheel)},
                hint="If the build generates that code, have the gate build the sdist.",
                artifact=sdist.name,
            )
        else:
            message = "No run built it, but it holds the wheel's Python files."
            yield _SDIST.skipped(wheel.name, message, artifact=sdist.name)


def _fingerprint(path: str, content: bytes) -> tuple[str, int]:
    """Identify a file by its name and its start, whatever its folder and its line ends."""
    return posixpath.basename(path), hash(content.replace(b"\r", b"")[: 16 * 1024])


def _wheels_of(sdist: Path, wheels: Sequence[Wheel]) -> list[Wheel]:
    return [each for each in wheels if release_of(each.path) == release_of(sdist)]


def _is_pure(wheel: Wheel) -> bool:
    return all(tag.platform == "any" for tag in wheel.tags)


def _check(
    sdist: Path, wheel: Wheel, release: Release, interpreter: Interpreter, context: RunContext
) -> Iterator[Result]:
    if reason := _why_not_build(wheel, interpreter, context):
        yield _SDIST.skipped(wheel.name, reason, artifact=sdist.name)
        return
    facts = {_FROM_THE_INDEX: sdist in release.published_files}
    is_own = release.target.is_own_source(sdist, context)
    try:
        rebuilt = open_wheel(build(sdist, interpreter, context, is_own=is_own).wheels[0])
        differences = _differences(wheel, rebuilt, context)
    except MachineError as error:
        yield _SDIST.skipped(
            wheel.name, f"It could not be built here. {error}", artifact=sdist.name
        )
        return
    except CheckFailedError as failure:
        log = failure.result.detail
        if context.index.no_index and "No solution found" in log:
            reason = "Its build requirements are not among the find-links."
            yield _SDIST.skipped(wheel.name, reason, artifact=sdist.name)
        else:
            yield _SDIST.found(wheel.name, str(failure), facts, detail=log, artifact=sdist.name)
        return
    if not differences:
        yield _SDIST.passed(wheel.name, "It builds the same Python files.", artifact=sdist.name)
    for how, paths in differences.items():
        message = f"The wheel that it builds {how}: {some(paths)}."
        detail = "\n".join(paths[:40])
        yield _SDIST.found(wheel.name, message, facts, detail=detail, artifact=sdist.name)


def _why_not_build(wheel: Wheel, interpreter: Interpreter, context: RunContext) -> str:
    wanted = context.config.smoke.build_sdist
    if wanted is None and context.config.smoke.chooses_tests:
        return "--tags or --filter chose the tests. Pass --build-sdist to build it too."
    if wanted is False:
        return "--no-build-sdist was given."
    if wanted is None and not _is_pure(wheel):
        return "Building it would compile code. Pass --build-sdist to try it."
    if not interpreter.satisfies(wheel.metadata.get("requires_python", "")):
        return f"It is not for Python {interpreter.label}."
    return ""


def _differences(released: Wheel, rebuilt: Wheel, context: RunContext) -> dict[str, list[str]]:
    was, now = _python_files(released, context.config), _python_files(rebuilt, context.config)
    changed = [
        path for path in was & now if read_source(released, path) != read_source(rebuilt, path)
    ]
    found = {"lacks": was - now, "also has": now - was, "has other code in": set(changed)}
    return {how: sorted(paths) for how, paths in found.items() if paths}


def _python_files(wheel: Wheel, config: Config) -> set[str]:
    roles = roles_of_wheel(wheel, config.modules)
    return {
        path
        for path in wheel.installed_paths
        if path.endswith(".py")
        and not is_often_generated(path)
        and not roles.of_file(path).is_for_developers
    }
