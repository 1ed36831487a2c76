"""The search for lower bounds, when a wheel fails with its oldest dependencies."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tftool.smoke.claims.bisection import Bound, bisect, likeliest_first
from tftool.smoke.claims.problems import Problems, Tested, without_excused
from tftool.smoke.claims.trials import Trial, Trials, install_trial
from tftool.smoke.claims.versions import (
    direct_requirements,
    has_lower_bound,
    install_lowest,
    releases_of,
)
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.venv import as_pins


@dataclass
class LowerBounds:
    """What a search found."""

    bounds: list[Bound] = field(default_factory=list)
    working: dict[str, str] = field(default_factory=dict)
    """The lowest versions that work together. It is empty if none were found."""
    tested: Tested = field(default_factory=Tested)
    """How the wheel fares with those. What fails there fails with the newest versions too."""
    unexplained: Problems = field(default_factory=dict)
    """What fails with the lowest versions, and was not traced to one dependency."""


class LowerSearch:
    """Raises one dependency after another, until the wheel works with the lowest versions."""

    def __init__(
        self,
        task: SmokeTask,
        trials: Trials,
        *,
        limits: Collection[str] = (),
        budget: float = math.inf,
    ) -> None:
        """`limits` hold in every install. After `budget` seconds, bounds are no longer exact."""
        self._task, self._trials, self._limits = task, trials, list(limits)
        self._deadline = time.monotonic() + budget

    def run(self, names: Collection[str]) -> LowerBounds:
        """Search among these direct dependencies. Raise `NotInstallableError` if none install."""
        found, direct = LowerBounds(), direct_requirements(self._task)
        trial = install_lowest(self._task, names, self._limits)
        while problems := self.problems_in(trial):
            if self._is_late() and not all(has_lower_bound(direct[name]) for name in names):
                # There is time only for the bounds that the wheel declares.
                found.unexplained = problems
                names = [name for name in names if has_lower_bound(direct[name])]
                bound = None
            elif not (bound := self._next_bound(trial, problems)):
                return replace(found, unexplained=problems)
            lines = [each.line for each in filter(None, [*found.bounds, bound])]
            failed = trial
            trial = install_lowest(self._task, names, [*self._limits, *lines])
            if bound:
                found.bounds.append(self._with_best_evidence(bound, failed, trial))
        return replace(found, working=_pinned(trial), tested=self._trials.test(trial))

    def problems_in(self, trial: Trial) -> Problems:
        """Return what fails in a trial, and works with the newest dependencies."""
        if not (tested := self._trials.test(trial)).failures:
            return {}
        newest = self._trials.run(self._task, self._limits)
        return without_excused(tested.regressions_from(newest))

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _try(self, versions: dict[str, str]) -> Problems | None:
        try:
            return self.problems_in(self._install(versions))
        except NotInstallableError:
            return None

    def _install(self, versions: dict[str, str]) -> Trial:
        return install_trial(self._task, [*self._limits, *as_pins(versions)])

    def _next_bound(self, trial: Trial, problems: Problems) -> Bound | None:
        lowest, newest = _pinned(trial), self._install({}).versions
        older = [name for name in lowest if Version(lowest[name]) < Version(newest[name])]
        suspects = likeliest_first(older, next(iter(problems.values())), trial)
        for name in suspects:
            if self._try({name: lowest[name]}):
                return self._bisect(name, lowest[name], beside={})
        # No old version fails alone, so it takes two of them.
        for name in suspects:
            others = {other: version for other, version in lowest.items() if other != name}
            if self._try(others) == {}:
                return self._bisect(name, lowest[name], beside=others)
        return None

    def _bisect(self, name: str, lowest: str, *, beside: dict[str, str]) -> Bound | None:
        oldest, newest = Version(lowest), Version(self._install(beside).versions[name])
        failures = {oldest: self._try({**beside, name: lowest}) or {}}
        if Version(oldest.public) >= Version(newest.public) or not failures[oldest]:
            return None

        def works(version: Version) -> bool | None:
            problems = None if self._is_late() else self._try({**beside, name: str(version)})
            if problems:
                failures[version] = problems
            return None if problems is None else not problems

        between = releases_of(name, SpecifierSet(f">{oldest.public},<{newest.public}"), self._task)
        fails, first = bisect([oldest, *between, newest], works)
        shown = max((v for v in failures if is_wheels_fault(failures[v])), default=fails)
        return Bound(
            name=name,
            operator=">=",
            works=first,
            fails=fails,
            problems=failures[shown],
            pins=as_pins({**beside, name: str(shown)}),
            is_exact=not self._is_late(),
        )

    def _with_best_evidence(self, bound: Bound, before: Trial, after: Trial) -> Bound:
        """An old release may import only beside other old ones, and only there show the fault."""
        if is_wheels_fault(bound.problems):
            return bound
        passed = self._trials.test(after).passed
        cured = {part: each for part, each in self.problems_in(before).items() if part in passed}
        return (
            replace(bound, problems=cured, pins=before.spec.pins)
            if is_wheels_fault(cured)
            else bound
        )


def is_wheels_fault(problems: Problems) -> bool:
    """Return False if all that fails is a dependency's import of itself."""
    return not all(each.is_in_dependency for each in problems.values())


def _pinned(trial: Trial) -> dict[str, str]:
    return dict(pin.split("==") for pin in trial.spec.pins if "==" in pin)
