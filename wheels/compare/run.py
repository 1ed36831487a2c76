"""The comparison of two releases, and the work of `tftool diff`."""

import gc
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from tftool.checks import RuleSet
from tftool.config import Config
from tftool.errors import UsageError
from tftool.masking import masked
from tftool.outcome import Outcome
from tftool.progress import Progress, silent, step
from tftool.results import CheckFailedError, Report, Result, Status
from tftool.text import suggest
from tftool.waivers import conclude
from tftool.wheels.archive.modules import parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.sources import Outlines, Sources
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import UNLISTED, Break, Change
from tftool.wheels.compare.rule import ReleasePair, WheelPair, release_rule, rule
from tftool.wheels.compare.rules.api import UNREAD
from tftool.wheels.envs.context import open_context
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.targets import Release, Target, obtain

Input = TypeVar("Input")


@dataclass
class Comparison:
    """What changed between two releases."""

    results: list[Result] = field(default_factory=list)
    possible_breaks: dict[Result, Break] = field(default_factory=dict)
    """The results that may hurt users, whatever their status. The gate weighs these."""
    projects: dict[Result, str] = field(default_factory=dict)
    """The project that each of those belongs to."""
    pairs: list[WheelPair] = field(default_factory=list)
    gaps: list[Result] = field(default_factory=list)
    """The results which say that something could not be compared."""
    checks: set[str] = field(default_factory=set)
    """The ids of the checks that ran."""
    _seen: set[tuple[str, str, Status, str]] = field(default_factory=set)

    @property
    def breaks(self) -> dict[Result, Break]:
        """The failures among the results that a release note can excuse."""
        return {r: each for r, each in self.possible_breaks.items() if r.status is Status.FAIL}

    @property
    def outcome(self) -> Outcome:
        return Outcome(tuple(self.results), silent_checks=tuple(self.checks))

    def add(self, result: Result, *, as_break: Break | None = None, is_gap: bool = False) -> None:
        """Add a result, unless another wheel of the release has already given the same one."""
        key = (result.id, result.subject, result.status, result.message)
        if key in self._seen:
            return
        self._seen.add(key)
        self.results.append(result)
        if as_break:
            self.possible_breaks[result] = as_break
        if is_gap:
            self.gaps.append(result)


def diff(
    old: Target,
    new: Target,
    config: Config,
    *,
    python: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Report what changed for users from one target to the other."""
    interpreters = [find_interpreter(python)]
    with open_context(config, progress, home=new.home) as context:
        was, now = obtain(old, interpreters, context), obtain(new, interpreters, context)
        comparison = compare(was, now, config, progress)
    return masked(conclude(was.outcome + now.outcome + comparison.outcome, config))


def compare(old: Release, new: Release, config: Config, progress: Progress = silent) -> Comparison:
    """Compare each new wheel with the old one that is most like it."""
    comparison = Comparison()
    outlines: Outlines = {}
    with _without_collector():
        for was, now in _projects(old.wheels, new.wheels):
            releases = ReleasePair(was, now, are_whole=old.is_whole and new.is_whole)
            _apply(release_rule, releases, comparison, artifact=None)
            for wheel in now:
                with step(progress, f"Compare {wheel.name} {was[0].version} with {wheel.version}"):
                    pair = _pair(_most_alike(wheel, was), wheel, config, outlines)
                    _compare_wheels(pair, comparison)
            for result in comparison.possible_breaks:
                comparison.projects.setdefault(result, now[0].name)
    return comparison


def _apply(
    rules: RuleSet[Input, Change],
    pair: Input,
    comparison: Comparison,
    artifact: str | None,
    unlisted: Set[str] = frozenset(),
) -> None:
    for each in rules:
        for change in each.find(pair):
            broken = change.as_break
            path = change.subject.partition("(")[0]
            if unlisted.isdisjoint([*parents(path), path]):
                result = replace(each.result(change), artifact=artifact)
                if result.status in (Status.FAIL, Status.WARN) and not change.is_gap:
                    result = replace(result, is_new=True)
                comparison.add(result, as_break=broken, is_gap=change.is_gap)
            elif broken and broken.api and not broken.is_in_doubt:
                # It is not listed. Only the gate may find it to matter.
                change = replace(change, facts={UNLISTED: True})
                result = replace(each.result(change), artifact=artifact)
                api = replace(broken.api, is_incidental=True, is_unlisted=True)
                comparison.possible_breaks[result] = replace(broken, api=api)
        comparison.checks.add(each.check.id)


def _compare_wheels(pair: WheelPair, comparison: Comparison) -> None:
    artifact = pair.new.path.name
    try:
        _apply(rule, pair, comparison, artifact, pair.api_changes.unlisted)
        comparison.pairs.append(pair)
        # The old wheel's list is the one that matters: a module on it may vanish unreported.
        for result in pair.old_api.sources.roles.report_left_out("diff", with_vendored=True):
            comparison.add(replace(result, artifact=artifact))
    except CheckFailedError as failure:
        comparison.add(replace(failure.result, artifact=artifact), is_gap=True)
    except RecursionError:
        message = "Its imports or its classes nest too deeply to follow, so nothing was compared."
        hint = "Leave that part out with `private` under [tool.tftool.diff]."
        comparison.add(
            UNREAD.found(pair.new.name, message, hint=hint, artifact=artifact), is_gap=True
        )


def _pair(old: Wheel, new: Wheel, config: Config, outlines: Outlines) -> WheelPair:
    was, now = Sources(old, config.modules, outlines), Sources(new, config.modules, outlines)
    for root in set(config.diff.public) - was.names - now.names:
        hint = suggest(root, now.children.get(root.rpartition(".")[0], []))
        raise UsageError(f"The public root {root!r} is a module of neither wheel.", hint)
    return WheelPair(Api(was, config.diff), Api(now, config.diff), config.diff)


def _projects(
    old: Sequence[Wheel], new: Sequence[Wheel]
) -> Iterator[tuple[list[Wheel], list[Wheel]]]:
    """Yield the old and the new wheels of each project.

    If each side has just one project, the two are paired whatever their names, as after a rename.
    """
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


def _most_alike(wheel: Wheel, candidates: Sequence[Wheel]) -> Wheel:
    """Return the candidate that shares most of the wheel's systems, machines and Pythons."""

    def traits(each: Wheel) -> set[object]:
        systems = {platform.system for platform in each.platforms}
        machines = {(platform.system, platform.machine) for platform in each.platforms}
        return {*systems, *machines, *(tag.interpreter for tag in each.tags)}

    return max(candidates, key=lambda each: len(traits(each) & traits(wheel)))


@contextmanager
def _without_collector() -> Iterator[None]:
    """Pause the garbage collector, which would double the time by scanning syntax trees."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
