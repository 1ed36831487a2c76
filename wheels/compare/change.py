"""One difference between two releases, and what release notes must say if it breaks something."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tftool.checks import Finding
from tftool.results import Status
from tftool.text import some
from tftool.wheels.compare.api.signatures import Fault

UNLISTED = "the package has an `__all__` that leaves the name out"


class BreakKind(Enum):
    """What happened. Release notes describe each kind in different words."""

    REMOVED = auto()
    CALL_CHANGED = auto()
    DEFAULT_CHANGED = auto()
    VALUE_CHANGED = auto()
    MADE_ABSTRACT = auto()
    PYTHON_DROPPED = auto()
    PLATFORM_DROPPED = auto()
    SCRIPT_REMOVED = auto()
    OPTION_REMOVED = auto()
    OPTION_CHANGED = auto()
    ENTRY_POINT_REMOVED = auto()
    EXTRA_REMOVED = auto()
    FILE_REMOVED = auto()


@dataclass(frozen=True, kw_only=True)
class PublicName:
    """A name of the Python API, as the previous release had it."""

    paths: tuple[str, ...]
    """The dotted paths that lead to it, the likeliest first."""
    noun: str
    """What it is, such as "class"."""
    is_whole_module: bool = False
    is_exported: bool = False
    """Whether it, or its class, is in an `__all__` or is passed on by another module."""
    is_incidental: bool = False
    """Whether its module may have it only for its own use."""
    is_unlisted: bool = False
    """Whether its package has an `__all__` that leaves it out."""
    is_deprecated: bool = False


@dataclass(frozen=True, kw_only=True)
class Break:
    """A change that hurts users, and that release notes can announce."""

    kind: BreakKind
    note: str
    """A draft of its release note, in Markdown."""
    names: tuple[str, ...]
    """What notes may call it: its own name first, then its aliases and its removed parents."""
    contents: tuple[str, ...] = ()
    """The public names that a removed module had."""
    related: tuple[str, ...] = ()
    """Other names that are involved, such as the parameters of a changed call."""
    unrelated: tuple[str, ...] = ()
    """An entry that has one of these, and none of the related, is about something else."""
    parameters: tuple[str, ...] = ()
    """The parameters that cause a call to break, if nothing else does."""
    api: PublicName | None = None
    faults: tuple[Fault, ...] = ()
    """How a call has changed."""
    condition: str = ""
    """An expression that was true and is now false, with `{0}` in place of the name."""
    is_in_doubt: bool = False
    """Whether the source leaves open that nothing has changed."""
    why_harmless: str = ""
    """Why it hurts nobody, although it is a break."""


@dataclass(frozen=True, kw_only=True)
class Change(Finding):
    """What a rule of the comparison yields."""

    as_break: Break | None = None
    """Set this if it may break users' code, and a release note can excuse that."""
    is_gap: bool = False
    """Whether it says that something could not be compared."""


def harmless(subject: str, message: str, *, detail: str = "") -> Change:
    """Return a change that is only listed."""
    return Change(subject, message, Status.PASS, detail=detail)


def other_paths(paths: Sequence[str]) -> str:
    """Return the detail of a change whose subject is the first of these paths."""
    others = list(dict.fromkeys(paths))[1:]
    return f"Also reached as {some(others, 8)}." if others else ""
