"""Finding the release to compare with."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from tftool.errors import NoSuchReleaseError
from tftool.results import Result, Status
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import Side
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.stock import Stock
from tftool.wheels.targets import Target, parse_target

AUTO = "auto"


def fetch_previous(
    wanted: str, wheels: Sequence[Wheel], stock: Stock, interpreter: Interpreter
) -> Side:
    """`wanted` is a target, or `auto` for the newest release below each of the wheels, if any."""
    if wanted != AUTO:
        target = parse_target(wanted)
        return Side(stock.add(target, interpreter), target.kind == "wheels")
    found = []
    for name, version in dict.fromkeys((wheel.name, wheel.version.public) for wheel in wheels):
        with suppress(NoSuchReleaseError):
            found += stock.add(Target("requirement", f"{name}<{version}"), interpreter)
    stock.results += _already_published(wheels, stock)
    return Side(found)


def _already_published(wheels: Sequence[Wheel], stock: Stock) -> Iterator[Result]:
    from tftool.wheels.acquire.download import taken_names  # slow to import

    for wheel in taken_names(wheels, stock.tools.index):
        message = (
            f"The index has {wheel.version} already, with other contents. It would refuse this "
            "file, and the comparison is with the release before."
        )
        hint = "Raise the version before you publish."
        yield Result(
            "diff.version", wheel.name, Status.WARN, message, hint, artifact=wheel.path.name
        )
