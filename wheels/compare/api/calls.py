"""Whether the calls that worked on a function or a class still do."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.dynamic import strings_in
from tftool.wheels.compare.api.outline import Outline, dotted
from tftool.wheels.compare.api.signatures import Fault, Signature, compare_signatures, signature_of
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.source.text import Function

_KEEP_PARAMETERS = {
    *("staticmethod", "classmethod", "abstractmethod", "override", "final", "no_type_check"),
    *(
        "cache",
        "lru_cache",
        "singledispatch",
        "contextmanager",
        "asynccontextmanager",
        "deprecated",
    ),
}
"""The standard library's decorators. None of them keeps an old call working."""


@dataclass(frozen=True)
class CallTarget:
    """The function that runs when a name is called. For a class, this is its constructor."""

    home: str
    signature: Signature
    decorators: frozenset[str] = frozenset()
    decorator_words: frozenset[str] = frozenset()
    """The words in its decorators' arguments, such as a parameter's former name."""
    is_async: bool = False
    needs_instance: bool = False
    is_wrapped: bool = False
    """Whether it is passed through a call, which may change how it takes its arguments."""
    is_from_stub: bool = False
    outline: Outline | None = field(default=None, compare=False)
    """The module in which its defaults are written."""


def as_call_target(api: Api, definition: Definition, *, is_member: bool) -> CallTarget | None:
    """Return what calling a definition runs, or None if the source does not show it."""
    node = definition.node
    if definition.kind == "class":
        constructor = api.classes[definition].constructor
        if isinstance(constructor, Signature):
            return CallTarget(definition.home, constructor, outline=definition.outline)
        if not constructor or constructor.kind != "function":
            return None
        return as_call_target(api, constructor, is_member=True)
    if definition.kind == "function" and isinstance(node, Function):
        signature = signature_of(node, is_member)
        if not signature:
            return None
        decorators = frozenset(definition.decorators)
        return CallTarget(
            definition.home,
            signature,
            decorators=decorators - _KEEP_PARAMETERS,
            decorator_words=frozenset(
                word for each in node.decorator_list for word in _words(each)
            ),
            is_async=isinstance(node, ast.AsyncFunctionDef) and not node.decorator_list,
            needs_instance=is_member and not {"staticmethod", "classmethod"} & decorators,
            is_from_stub=api.sources.is_stub(definition.outline),
            outline=definition.outline,
        )
    while isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords:
        node = node.args[0]
    outline, path = definition.outline, dotted(node)
    inner = api.namespace.resolve(outline, path) if outline and path else None
    if not inner or inner.kind != "function":
        return None
    wrapped = as_call_target(api, inner, is_member=is_member)
    return wrapped and replace(wrapped, is_wrapped=True)


def compare_calls(old: CallTarget, new: CallTarget) -> Iterator[Fault]:
    """Yield each way in which a call that worked on the old target may fail on the new one."""
    if old.is_wrapped or new.is_wrapped:
        faults = compare_signatures(old.signature.by_keyword(), new.signature.by_keyword())
        yield from (replace(fault, is_certain=False) for fault in faults)
        return
    # A decorator that came with the change may be there to keep the old calls working.
    has_shim = new.decorators - old.decorators
    found = sure = list(compare_signatures(old.signature, new.signature))
    if old.is_from_stub:  # stubs often name parameters that compiled code takes only by position
        sure = list(compare_signatures(old.signature.by_position(), new.signature))
    for fault in found:
        is_shimmed = has_shim or fault.parameter in new.decorator_words - old.decorator_words
        yield replace(fault, is_certain=fault.is_certain and fault in sure and not is_shimmed)
    if old.is_async != new.is_async and not (old.decorators or new.decorators):
        # A plain function may still return something to await.
        yield Fault(
            f"it is {'now' if new.is_async else 'no longer'} `async`",
            is_certain=new.is_async,
            other_name="async",
        )
    if new.needs_instance and not old.needs_instance and not new.home.endswith("__"):
        yield Fault("it can no longer be called on the class", is_certain=not new.decorators)


def _words(decorator: ast.expr) -> set[str]:
    keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
    return strings_in(decorator) | {each.arg for each in keywords if each.arg}
