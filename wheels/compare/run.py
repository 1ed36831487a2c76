"""`tftool diff` as a library."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from tftool.config import Config, DiffConfig
from tftool.errors import UsageError
from tftool.progress import Progress, silent, step
from tftool.results import CheckFailedError, Report, Result, Status
from tftool.text import suggest
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.changes import compare_apis
from tftool.wheels.compare.api.sources import Outlines, Sources
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import Change, Side
from tftool.wheels.compare.files import compare_files
from tftool.wheels.compare.imports import compare_imports
from tftool.wheels.compare.metadata import compare_metadata
from tftool.wheels.compare.platforms import compare_platforms
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.stock import open_stock
from tftool.wheels.targets import Target

CHECKS = (
    *("diff.removed", "diff.signature", "diff.base", "diff.import", "diff.extension"),
    *("diff.script", "diff.entry-point", "diff.extra", "diff.python", "diff.platform"),
    *("diff.typed", "diff.data-file", "diff.abstract"),
)
"""Those that can fail. They report nothing where nothing changed."""


def diff(
    old: Target,
    new: Target,
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """What changed for users from one target to the other."""
    interpreter = find_interpreter(python)
    with open_stock(config, progress, for_install=False) as stock:
        was, now = (Side(stock.add(t, interpreter), t.kind == "wheels") for t in (old, new))
        changes = compare(was, now, config.diff, progress)
    results = [*stock.results, *(change.result for change in changes)]
    return conclude(stock.artifacts, results, config, ran=CHECKS if changes else ())


def compare(old: Side, new: Side, config: DiffConfig, progress: Progress = silent) -> list[Change]:
    """Each new wheel against the old one that is most like it. A change is given once."""
    changes: dict[tuple[str, str, Status, str], Change] = {}
    with _without_collector():
        for change in _all_changes(old, new, config, progress):
            result = change.result
            changes.setdefault((result.id, result.subject, result.status, result.message), change)
    return list(changes.values())


def _all_changes(old: Side, new: Side, config: DiffConfig, progress: Progress) -> Iterator[Change]:
    outlines: Outlines = {}
    for was, now in _projects(old.wheels, new.wheels):
        yield from compare_platforms(was, now, old.is_whole and new.is_whole)
        for wheel in now:
            with step(progress, f"Compare {wheel.name} {was[0].version} with {wheel.version}"):
                changes = _compare_wheels(_counterpart(wheel, was), wheel, config, outlines)
            for each in changes:
                yield replace(each, result=replace(each.result, artifact=wheel.path.name))


def _projects(
    old: Sequence[Wheel], new: Sequence[Wheel]
) -> Iterator[tuple[list[Wheel], list[Wheel]]]:
    """One project on each side is a pair whatever their names, as after a rename."""
    old_names, new_names = ({wheel.name for wheel in wheels} for wheels in (old, new))
    if len(old_names) == len(new_names) == 1:
        pairs = [(list(old), list(new))]
    else:
        pairs = [
            ([w for w in old if w.name == name], [w for w in new if w.name == name])
            for name in sorted(old_names & new_names)
        ]
    if old and new and not pairs:
        raise UsageError("The two targets have no project in common.")
    for wheels in (side for pair in pairs for side in pair):
        if len(versions := sorted({wheel.version for wheel in wheels})) > 1:
            raise UsageError(
                f"{wheels[0].path.parent} holds {wheels[0].name} {versions[0]} and {versions[-1]}.",
                "Give a wheel, or a folder that holds one release.",
            )
    yield from pairs


def _counterpart(wheel: Wheel, candidates: Sequence[Wheel]) -> Wheel:
    def traits(each: Wheel) -> set[str]:
        platforms = {tag.platform for tag in each.tags}
        systems = {f"{name[:4]} {name[-5:]}" for name in platforms}  # without the versions
        return {*systems, *(name[:4] for name in platforms), *(t.interpreter for t in each.tags)}

    return max(candidates, key=lambda each: len(traits(each) & traits(wheel)))


def _compare_wheels(old: Wheel, new: Wheel, config: DiffConfig, outlines: Outlines) -> list[Change]:
    with old.path.open("rb") as first, new.path.open("rb") as second:
        was, now = Sources(old, first, outlines), Sources(new, second, outlines)
        for root in set(config.public) - was.names - now.names:
            hint = suggest(root, now.children.get(root.rpartition(".")[0], []))
            raise UsageError(f"The public root {root!r} is a module of neither wheel.", hint)
        try:
            api = Api(now, config)
            return [
                *compare_apis(Api(was, config), api),
                *compare_imports(old, api),
                *compare_metadata(old, new),
                *compare_files(old, now, config.max_growth),
            ]
        except CheckFailedError as failure:
            return [Change(failure.result)]
        except RecursionError:
            message = (
                "Its imports or its classes nest too deeply to follow, so nothing was compared."
            )
            return [Change(Result("diff.unread", new.name, Status.FAIL, message))]


@contextmanager
def _without_collector() -> Iterator[None]:
    """Syntax trees have no cycles, and scanning them again and again would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
