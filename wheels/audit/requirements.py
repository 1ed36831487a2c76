"""The requirements that users of a wheel get on one kind of machine."""

from collections.abc import Collection, Iterable

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement

from tftool.wheels.archive.tags import is_stable_abi, python_version
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.hosts import Host

_NEWEST_MINOR = 20


def pythons_of(wheel: Wheel) -> list[tuple[int, ...]]:
    """Return the versions of Python 3 that the wheel installs on."""
    oldest = wheel.oldest_python or (3, 0)
    if any(is_stable_abi(tag) or tag.interpreter.startswith("py") for tag in wheel.tags):
        admitted = range(oldest[1], _NEWEST_MINOR + 1)
        return [(3, minor) for minor in admitted if f"3.{minor}" in wheel.admitted_pythons]
    return sorted({python_version(tag) for tag in wheel.tags} - {()})


def requirements_on(
    wheel: Wheel, host: Host, python: tuple[int, ...], extras: Iterable[str] = ()
) -> list[Requirement]:
    """Return the requirements whose markers hold on a host and a Python, with these extras."""
    version = ".".join(map(str, python))
    markers = host.markers | {"python_version": version, "python_full_version": f"{version}.99"}
    environments = [markers | {"extra": extra} for extra in ("", *extras)]

    def applies(requirement: Requirement) -> bool:
        try:
            return not requirement.marker or any(map(requirement.marker.evaluate, environments))
        except (UndefinedComparison, UndefinedEnvironmentName):
            return False  # `audit.metadata` reports it

    return list(filter(applies, wheel.requirements))


def requirements_on_any(
    wheel: Wheel, host: Host, pythons: Iterable[tuple[int, ...]], extras: Collection[str]
) -> set[Requirement]:
    """Return the requirements whose markers hold on a host with any of these Pythons."""
    return {each for python in pythons for each in requirements_on(wheel, host, python, extras)}
