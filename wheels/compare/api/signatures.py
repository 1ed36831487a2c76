"""Parameter lists, and the changes to one that break a call."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self

from tftool.text import plural
from tftool.wheels.compare.api.outline import callee
from tftool.wheels.source.text import Function

_CALLED_WITH_KEYWORDS = ("__init__", "__new__", "__call__")
_MOST_FAULTS = 4


@dataclass(frozen=True)
class Parameter:
    """One parameter, and the ways in which a caller may pass it."""

    name: str
    is_required: bool
    by_position: bool = True
    by_name: bool = True
    default: ast.expr | None = field(default=None, compare=False)
    annotation: ast.expr | None = field(default=None, compare=False)
    has_factory: bool = field(default=False, compare=False)
    """Whether a function makes its default, which the signature then does not show."""


@dataclass(frozen=True)
class Signature:
    """The parameters of a function, without `self`."""

    parameters: tuple[Parameter, ...]
    has_args: bool = False
    has_kwargs: bool = False

    @cached_property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if each.by_position]

    def by_position(self) -> Self:
        """Return the signature for callers who pass all that they can by position."""
        parameters = (replace(each, by_name=not each.by_position) for each in self.parameters)
        return replace(self, parameters=tuple(parameters))

    def by_keyword(self) -> Self:
        """Return the signature for callers who pass everything by keyword."""
        parameters = tuple(replace(each, by_position=False) for each in self.parameters)
        return replace(self, parameters=parameters, has_args=False)


class FaultKind(Enum):
    """The changes to a call that are weighed differently from the rest."""

    REMOVED = auto()
    MOVED = auto()
    OPTIONAL_MOVED = auto()
    WAY_OF_PASSING = auto()
    """A parameter became positional-only or keyword-only."""
    DEFAULT_LOST = auto()
    UNREADABLE = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Fault:
    """One reason why a call that used to work may fail."""

    text: str
    _: KW_ONLY
    is_certain: bool = True
    parameter: str = ""
    """The parameter at fault, by its old name. It is empty if the fault lies elsewhere."""
    other_name: str = ""
    """Another word that the text has as code, such as the parameter's new name."""
    kind: FaultKind = FaultKind.OTHER
    position: int = 0
    """Where a parameter stood before it moved, counted from 1."""

    @property
    def names(self) -> list[str]:
        return [name.lstrip("*") for name in (self.parameter, self.other_name) if name]


def _fault(
    parameter: str, what: str, kind: FaultKind = FaultKind.OTHER, *, is_certain: bool = True
) -> Fault:
    return Fault(f"`{parameter}` {what}", parameter=parameter, kind=kind, is_certain=is_certain)


def signature_of(node: Function, is_method: bool) -> Signature | None:
    """Return a function's signature, or None for an overload, which is only one of several."""
    decorators, arguments = set(map(callee, node.decorator_list)), node.args
    if "overload" in decorators:
        return None
    is_operator = node.name.endswith("__") and node.name not in _CALLED_WITH_KEYWORDS
    positional = [*arguments.posonlyargs, *arguments.args]
    required = len(positional) - len(arguments.defaults)
    parameters = [
        Parameter(
            each.arg,
            is_required=index < required,
            by_name=not (is_operator or each in arguments.posonlyargs or each.arg[0] == "_"),
            default=None if index < required else arguments.defaults[index - required],
            annotation=each.annotation,
        )
        for index, each in enumerate(positional)
    ]
    if is_method and "staticmethod" not in decorators:
        parameters = parameters[1:]  # callers do not pass `self` or `cls`
    parameters += [
        Parameter(
            each.arg,
            is_required=default is None,
            by_position=False,
            default=default,
            annotation=each.annotation,
        )
        for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    ]
    return Signature(
        tuple(parameters), has_args=bool(arguments.vararg), has_kwargs=bool(arguments.kwarg)
    )


def compare_signatures(old: Signature, new: Signature) -> Iterator[Fault]:
    """Yield each way in which a call that fits the old signature may not fit the new one."""
    kept = set()
    for was in old.parameters:
        position = old.positional.index(was) if was.by_position else None
        if now := _successor(was, position, old, new):
            kept.add(now)
            yield from _changed(was, now, position, new)
        else:
            yield from _removed(was, position, new)
    added = [each for each in new.parameters if each not in kept]
    for each in added:
        if each.is_required:
            was_forwarded = old.has_kwargs or (old.has_args and each.by_position)
            yield _fault(each.name, "is new and required", is_certain=not was_forwarded)
    # The new parameters may be the very ones that `*args` or `**kwargs` used to pass on.
    if old.has_args and not new.has_args:
        yield _fault("*args", "was removed", is_certain=not added)
    if old.has_kwargs and not new.has_kwargs:
        yield _fault("**kwargs", "was removed", is_certain=not added)


def _successor(
    was: Parameter, position: int | None, old: Signature, new: Signature
) -> Parameter | None:
    """Return the new parameter of the same name, or else a new name in the same position."""
    for each in new.parameters:
        if each.name == was.name:
            return each
    if position is None or position >= len(new.positional):
        return None
    in_its_place = new.positional[position]
    is_new_name = all(each.name != in_its_place.name for each in old.parameters)
    return in_its_place if is_new_name else None


def _changed(
    was: Parameter, now: Parameter, position: int | None, new: Signature
) -> Iterator[Fault]:
    if was.by_name and now.name != was.name:
        renamed = _fault(was.name, f"is now `{now.name}`", is_certain=not new.has_kwargs)
        yield replace(renamed, other_name=now.name)
    elif was.by_name and not now.by_name:
        yield _fault(was.name, "is now positional-only", FaultKind.WAY_OF_PASSING)
    if position is not None and not now.by_position:
        yield _fault(
            was.name, "is now keyword-only", FaultKind.WAY_OF_PASSING, is_certain=not new.has_args
        )
    elif position is not None and new.positional.index(now) != position and not _is_private(was):
        move = f"moved from position {position + 1} to {new.positional.index(now) + 1}"
        kind = FaultKind.MOVED if was.is_required else FaultKind.OPTIONAL_MOVED
        yield replace(_fault(was.name, move, kind), position=position + 1)
    if now.is_required and not was.is_required:
        yield _fault(now.name, "is now required", FaultKind.DEFAULT_LOST)


def _is_private(parameter: Parameter) -> bool:
    return parameter.name[0] == "_" and not parameter.is_required


def _removed(parameter: Parameter, index: int | None, new: Signature) -> Iterator[Fault]:
    if not _is_private(parameter):
        fits_position = index is None or (new.has_args and index >= len(new.positional))
        fits_name = not parameter.by_name or new.has_kwargs
        yield _fault(
            parameter.name,
            "was removed",
            FaultKind.REMOVED,
            is_certain=not (fits_position and fits_name),
        )


def describe_faults(faults: Sequence[Fault], gained: Sequence[str] = ()) -> str:
    """List the faults in one sentence, the certain ones first, and then the new parameters."""
    faults = sorted(faults, key=lambda each: not each.is_certain)
    shown, rest = faults[:_MOST_FAULTS], faults[_MOST_FAULTS:]
    text = "; ".join(each.text for each in shown)
    if rest:
        text += f"; and {plural(len(rest), 'more change')}"
    named = {name for each in shown for name in each.names}
    if len(gained) > 1 or not named.issuperset(gained):
        text += f" (new: {', '.join(f'`{name}`' for name in gained)})"
    return f"{text}."


def new_parameters(old: Signature, new: Signature) -> list[str]:
    """Return the names of the parameters that only the new signature has."""
    known = {each.name for each in old.parameters}
    return [each.name for each in new.parameters if each.name not in known]


def keywords_of(call: ast.expr) -> dict[str, object]:
    """Return a call's keyword arguments. A literal gives its value, and anything else its node."""
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return {
        each.arg or "": each.value.value if isinstance(each.value, ast.Constant) else each.value
        for each in keywords
    }
