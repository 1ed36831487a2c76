"""Projects of one workspace that require each other."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.errors import MachineError
from tftool.outcome import Outcome
from tftool.policy import ONLY_WARNS
from tftool.results import Result, Status
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.projects.workspace import Workspace, workspace_around
from tftool.wheels.targets import Release

_SIBLING = define(
    "install.sibling",
    """Users can get each member of the workspace that a wheel requires.

    A wheel that was tested with its sibling's new wheel installs only once that is published too.
    This is listed as a skip while the index lacks the sibling. A finding is a sibling that has the
    classifier `Private :: Do Not Upload`, while the wheel does not.

    Fix: Publish the sibling first, or in the same upload.
    """,
    ONLY_WARNS,
)


def explain_siblings(
    outcome: Outcome, release: Release, interpreter: Interpreter, context: RunContext
) -> Outcome:
    """Say which siblings are not published, in the failed install or in a result of its own."""
    results = list(outcome.results)
    for wheel in {each.name: each for each in release.wheels}.values():
        needed = {canonicalize_name(r.name): r for r in wheel.requirements if interpreter.needs(r)}
        for sibling in {each.name: each for each in context.siblings}.values():
            if sibling.name != wheel.name and (
                wanted := needed.get(canonicalize_name(sibling.name))
            ):
                results += _of_tested_sibling(wheel, sibling, wanted, context)
                # The command would test this member alone, and so without its sibling.
                results = [replace(each, command="") for each in results]
    if release.target.kind == "project" and any(map(_is_failed_install, results)):
        workspace = workspace_around(release.target.path)
        results = [_with_cause(r, release, workspace, context) if workspace else r for r in results]
    return replace(outcome, results=tuple(results))


def _is_failed_install(result: Result) -> bool:
    return result.id == INSTALL.id and result.status is Status.FAIL


def _is_private(wheel: Wheel) -> bool:
    return any(each.startswith("Private ::") for each in wheel.metadata.get("classifiers", []))


def _is_unpublished(wanted: Requirement, context: RunContext) -> bool:
    links = tuple(link for link in context.index.find_links if link not in context.own_links)
    with (
        suppress(MachineError),
        connect_to_index(replace(context.index, find_links=links)) as client,
    ):
        return not client.matching(wanted)
    return False


def _of_tested_sibling(
    wheel: Wheel, sibling: Wheel, wanted: Requirement, context: RunContext
) -> Iterator[Result]:
    artifact = wheel.path.name
    if _is_private(sibling) and not _is_private(wheel):
        message = f"{wheel.name} requires it, and it is marked as not to be uploaded."
        yield _SIBLING.found(sibling.name, message, artifact=artifact)
    elif sibling.version in wanted.specifier and _is_unpublished(wanted, context):
        message = f"It is not published yet, so upload it with {wheel.name}, which requires it."
        yield _SIBLING.skipped(sibling.name, message, artifact=artifact)


def _with_cause(
    result: Result, release: Release, workspace: Workspace, context: RunContext
) -> Result:
    if not _is_failed_install(result):
        return result
    built = {each.name: each.version for each in context.siblings}
    for wanted in (each for wheel in release.wheels for each in wheel.requirements):
        name = canonicalize_name(wanted.name)
        is_suspect = name in workspace.members and name in result.detail and name != result.subject
        if not is_suspect or (name in built and built[name] in wanted.specifier):
            continue
        if _is_unpublished(wanted, context):
            sibling = f"{name}{wanted.specifier}"
            message = f"It requires {sibling}, a member of its workspace that is not published."
            if name in built:
                hint = f"The workspace has {name} {built[name]}. Correct the requirement."
            elif name in workspace.packages:
                hint = (
                    f"Publish {name} first, or test them together: `tftool gate {workspace.root}`."
                )
            else:
                hint = f"Give {name} a [build-system] table, so that it is built and released too."
            return replace(result, message=message, hint=hint)
    return result
