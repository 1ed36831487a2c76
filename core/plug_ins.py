"""Finding the audit rules and the suites that other packages add."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from tftool.errors import MachineError

RULES_GROUP, SUITES_GROUP = "tftool.rules", "tftool.suites"


@cache
def _installed() -> list[EntryPoint]:
    every = entry_points()
    return sorted(
        (each for group in (RULES_GROUP, SUITES_GROUP) for each in every.select(group=group)),
        key=lambda each: each.name,
    )


def plug_ins(group: str) -> list[EntryPoint]:
    """Return a group's entry points in the Python that runs tftool."""
    return [each for each in _installed() if each.group == group]


def load_plug_in(entry: EntryPoint) -> object:
    """Import a plug-in. If that fails there is no verdict, since its checks would be missing."""
    try:
        return entry.load()
    except (Exception, SystemExit) as error:
        raise broken_plug_in(entry, f"{type(error).__name__}: {error}") from error


def load_rule_plug_ins() -> None:
    """Import each module of rules, which adds them to the registry."""
    for entry in plug_ins(RULES_GROUP):
        load_plug_in(entry)


def broken_plug_in(entry: EntryPoint, reason: str) -> MachineError:
    """Make the error for a plug-in that cannot be used."""
    package = entry.dist.name if entry.dist else entry.module
    message = f"The plug-in {entry.name} of {package} cannot be used: {reason}"
    return MachineError(message, f"Correct {package}, or uninstall it.")
