"""One difference between two releases, and what release notes must say if it breaks something."""

from dataclasses import dataclass
from enum import Enum, auto

from tftool.checks import Finding
from tftool.results import Status


class BreakKind(Enum):
    """What happened. Release notes describe each kind in different words."""

    REMOVED = auto()
    CALL_CHANGED = auto()
    MADE_ABSTRACT = auto()
    PYTHON_DROPPED = auto()
    PLATFORM_DROPPED = auto()
    SCRIPT_REMOVED = auto()
    ENTRY_POINT_REMOVED = auto()
    EXTRA_REMOVED = auto()
    FILE_REMOVED = auto()


@dataclass(frozen=True, kw_only=True)
class Break:
    """A change that hurts users, and that release notes can announce."""

    kind: BreakKind
    note: str
    """A draft of its release note, in Markdown."""
    names: tuple[str, ...]
    """What notes may call it: its own name first, then its aliases and its removed parents."""
    related: tuple[str, ...] = ()
    """Other names that are involved, such as the parameters of a changed call."""
    parameters: tuple[str, ...] = ()
    """The parameters that cause a call to break, if nothing else does."""


@dataclass(frozen=True, kw_only=True)
class Change(Finding):
    """What a rule of the comparison yields."""

    as_break: Break | None = None
    """Set this if a release note can excuse the failure."""
    is_gap: bool = False
    """Whether it says that something could not be compared."""


def harmless(subject: str, message: str, *, detail: str = "") -> Change:
    """Return a change that is only listed."""
    return Change(subject, message, Status.PASS, detail=detail)
