"""Parameter lists, and the changes to one that break a call."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

from tftool.wheels.compare.api.outline import Function, callee

_CALLED_WITH_KEYWORDS = ("__init__", "__new__", "__call__")


@dataclass(frozen=True)
class Parameter:
    name: str
    is_required: bool
    by_position: bool = True
    by_name: bool = True


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    has_args: bool = False
    has_kwargs: bool = False

    @property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if each.by_position]

    def by_position(self) -> Self:
        parameters = (replace(each, by_name=not each.by_position) for each in self.parameters)
        return replace(self, parameters=tuple(parameters))

    def by_keyword(self) -> Self:
        parameters = tuple(replace(each, by_position=False) for each in self.parameters)
        return replace(self, parameters=parameters, has_args=False)


@dataclass(frozen=True)
class Fault:
    text: str
    is_certain: bool = True


def signature_of(node: Function, is_method: bool) -> Signature | None:
    """None for an overload, which is only one of several."""
    decorators, arguments = set(map(callee, node.decorator_list)), node.args
    if "overload" in decorators:
        return None
    is_operator = node.name.endswith("__") and node.name not in _CALLED_WITH_KEYWORDS
    positional = [*arguments.posonlyargs, *arguments.args]
    required = len(positional) - len(arguments.defaults)
    parameters = [
        Parameter(
            each.arg,
            index < required,
            by_name=not (is_operator or each in arguments.posonlyargs or each.arg[0] == "_"),
        )
        for index, each in enumerate(positional)
    ][is_method and "staticmethod" not in decorators :]
    parameters += [
        Parameter(each.arg, default is None, by_position=False)
        for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    ]
    return Signature(tuple(parameters), bool(arguments.vararg), bool(arguments.kwarg))


def compare_signatures(old: Signature, new: Signature) -> Iterator[Fault]:
    before, after = old.positional, new.positional
    old_names = {each.name for each in old.parameters}
    new_by_name = {each.name: each for each in new.parameters}
    successors = set()
    for was in old.parameters:
        index = before.index(was) if was.by_position else None
        now = new_by_name.get(was.name)
        if (
            not now
            and index is not None
            and index < len(after)
            and after[index].name not in old_names
        ):
            now = after[index]
        if not now:
            yield from _removed(was, index, new)
            continue
        successors.add(now)
        if was.by_name and now.name != was.name:
            yield Fault(f"`{was.name}` is now `{now.name}`", not new.has_kwargs)
        elif was.by_name and not now.by_name:
            yield Fault(f"`{was.name}` is now positional-only")
        if index is not None and not now.by_position:
            yield Fault(f"`{was.name}` is now keyword-only", not new.has_args)
        elif index is not None and after.index(now) != index and not _is_private(was):
            yield Fault(f"`{was.name}` moved from position {index + 1} to {after.index(now) + 1}")
        if now.is_required and not was.is_required:
            yield Fault(f"`{now.name}` is now required")
    added = [each for each in new.parameters if each not in successors]
    for each in added:
        if each.is_required:
            was_forwarded = old.has_kwargs or (old.has_args and each.by_position)
            yield Fault(f"`{each.name}` is new and required", not was_forwarded)
    # What these passed on may now be spelt out.
    if old.has_args and not new.has_args:
        yield Fault("`*args` was removed", not added)
    if old.has_kwargs and not new.has_kwargs:
        yield Fault("`**kwargs` was removed", not added)


def _is_private(parameter: Parameter) -> bool:
    return parameter.name[0] == "_" and not parameter.is_required


def _removed(parameter: Parameter, index: int | None, new: Signature) -> Iterator[Fault]:
    if not _is_private(parameter):
        fits_position = index is None or (new.has_args and index >= len(new.positional))
        fits_name = not parameter.by_name or new.has_kwargs
        yield Fault(f"`{parameter.name}` was removed", not (fits_position and fits_name))


def new_parameters(old: Signature, new: Signature) -> list[str]:
    known = {each.name for each in old.parameters}
    return [each.name for each in new.parameters if each.name not in known]


def keywords_of(call: ast.expr) -> dict[str, object]:
    """The keyword arguments of a call: a literal's value, and otherwise the expression."""
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return {
        each.arg or "": each.value.value if isinstance(each.value, ast.Constant) else each.value
        for each in keywords
    }
