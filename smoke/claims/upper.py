"""The search for upper bounds, when a wheel fails with its newest dependencies."""

from collections.abc import Collection
from dataclasses import dataclass

from packaging.version import Version

from tftool.policy import NEW, OLD, UNKNOWN, Condition
from tftool.smoke.claims.bisection import Bound, bisect, likeliest_first
from tftool.smoke.claims.problems import Problems
from tftool.smoke.claims.trials import Trial, Trials, install_trial
from tftool.smoke.claims.versions import admitted_by_all, direct_requirements, releases_of
from tftool.smoke.probes.compare import history_of
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.install import NotInstallableError

_MOST_PASSED_OVER, _SAMPLES = 5, 8
# How the failing part fares with an older version of one dependency.
_WORKS, _SAME_FAILURE, _OTHER_FAILURE = NEW, OLD, UNKNOWN


@dataclass(frozen=True)
class UpperBounds:
    """What a search found."""

    bounds: list[Bound]
    unexplained: Problems
    """What fails with the newest dependencies, and with older ones too."""


def find_upper_bounds(task: SmokeTask, trials: Trials, only: Collection[str] = ()) -> UpperBounds:
    """Cap one package after another, until the wheel works. `only` limits which are tried."""
    bounds, tried_in_vain = list[Bound](), set[str]()
    while True:
        trial = install_trial(task, [each.line for each in bounds])
        problems = trials.test(trial).certain_problems
        part = next(
            (each for each in problems if problems[each].cause.text not in tried_in_vain), None
        )
        if part is None:
            break
        if bound := _Search(trial, trials, part).run(only):
            bounds.append(bound)
        else:
            tried_in_vain.add(problems[part].cause.text)
    # A cap that only changed the error has proved nothing.
    tested = trials.test(trial)
    proved = [each for each in bounds if any(map(tested.works, each.problems))]
    lines = [each.line for each in proved]
    return UpperBounds(proved, trials.run(task, lines).certain_problems)


class _Search:
    """Finds the package whose new release makes one part fail."""

    def __init__(self, trial: Trial, trials: Trials, part: str) -> None:
        self._trial, self._trials, self._part = trial, trials, part
        self._problem = trials.test(trial).failures[part]

    def run(self, only: Collection[str]) -> Bound | None:
        """Try the oldest version of each package, and bisect where that makes a difference."""
        trial, direct = self._trial, direct_requirements(self._trial.task)
        names = sorted(
            trial.versions.keys() & (only or trial.versions), key=lambda n: (n not in direct, n)
        )
        suspects, unclear = likeliest_first(names, self._problem, trial), []
        for name in suspects:
            versions = self._from_oldest_installable(name)
            seen = self._try(name, versions[0]) if len(versions) > 1 else None
            if seen == _WORKS:
                return self._bisect(name, versions)
            if seen == _OTHER_FAILURE:
                unclear.append((name, versions))
        # Their oldest versions may be too old, or a second package may need a cap as well.
        partial = []
        for name, versions in unclear:
            bound = self._bisect(name, versions)
            if self._try(name, bound.works) == _WORKS:
                return bound
            partial.append(bound)
        if further := next(filter(self._gets_further, partial), None):
            return further
        return self._in_the_middle(suspects[0]) if suspects else None

    def _in_the_middle(self, name: str) -> Bound | None:
        """Look between the ends, since a name that was added and later removed is at neither."""
        versions = self._from_oldest_installable(name)
        last = len(versions) - 1
        recent = (last - 2**power for power in range(last.bit_length()))
        spread = range(last - 1, 0, -max(1, last // _SAMPLES))
        for position in dict.fromkeys([*recent, *spread]):
            if self._try(name, versions[position]) == _WORKS:
                return self._bisect(name, versions[position:])
        return None

    def _pins(self, name: str, version: Version) -> list[str]:
        return [*self._trial.spec.pins, f"{name}=={version}"]

    def _try(self, name: str, version: Version) -> Condition | None:
        try:
            tested = self._trials.run(self._trial.task, self._pins(name, version))
        except NotInstallableError:
            return None
        return history_of(self._part, self._problem, tested)

    def _from_oldest_installable(self, name: str) -> list[Version]:
        installed = Version(self._trial.versions[name])
        releases = releases_of(name, admitted_by_all(name, self._trial), self._trial.task)
        older = [each for each in releases if each < installed]
        for position, version in enumerate(older[:_MOST_PASSED_OVER]):
            if self._try(name, version):
                return [*older[position:], installed]
        return [installed]

    def _bisect(self, name: str, versions: list[Version]) -> Bound:
        has_worked = self._try(name, versions[0]) == _WORKS

        def is_too_new(version: Version) -> bool | None:
            nonlocal has_worked
            seen = self._try(name, version)
            has_worked = has_worked or seen == _WORKS
            # Above a version that works, any failure is of one that is too new.
            if seen == _OTHER_FAILURE:
                return has_worked
            return None if seen is None else seen == _SAME_FAILURE

        works, fails = bisect(versions, is_too_new)
        problems = {self._part: self._problem}
        return Bound(name=name, operator="<", works=works, fails=fails, problems=problems)

    def _gets_further(self, bound: Bound) -> bool:
        """Return whether the failure that remains is no longer about this package."""
        trial = install_trial(self._trial.task, self._pins(bound.name, bound.works))
        problem = self._trials.test(trial).failures.get(self._part)
        return bool(problem and likeliest_first(trial.versions, problem, trial)[0] != bound.name)
