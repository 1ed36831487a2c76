"""Changes that leave every call valid, and alter what it does or how it is checked."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from tftool.policy import ONLY_WARNS, PASS, WARN
from tftool.text import shorten, some
from tftool.wheels.compare.api.annotations import no_longer_allowed
from tftool.wheels.compare.api.changes import EditedCall
from tftool.wheels.compare.api.description import place_of, public_name
from tftool.wheels.compare.api.signatures import Parameter
from tftool.wheels.compare.api.values import Value, value_of
from tftool.wheels.compare.change import UNLISTED, Break, BreakKind, Change, other_paths
from tftool.wheels.compare.rule import WheelPair, rule

_PLACEHOLDER = "one of the two is `None` or is computed, and so may stand for the other"
_NOT_OFFERED = "it is neither exported nor at the top level"
_OF_THE_RELEASE = re.compile(
    r"(?i)version|release|revision|commit|build|date|copyright|^M(aj|in)or"
)


@rule("diff.default", {UNLISTED: PASS, _PLACEHOLDER: WARN})
def default(pair: WheelPair) -> Iterator[Change]:
    """The default of each parameter and dataclass field is what it was.

    Every call that leaves the argument out now does something else, and no error shows it. The
    subject is `function(parameter)`. A default that names a constant counts by that constant.

    Fix: Restore it, or say in the release notes that the default has changed.
    """
    for call, was, now in _kept_parameters(pair):
        old = value_of(was.default, call.before.outline, pair.old_api)
        new = value_of(now.default, call.after.outline, pair.new_api)
        if not (old and new and old.differs_from(new)) or _is_the_version(old, new, pair):
            continue
        api = public_name(call.old, call.routes, "function", pair.old_api.sources)
        is_plain = old.is_plain and new.is_plain
        text = f"default of `{was.name}` changed from `{old.text}` to `{new.text}`."
        as_break = Break(
            kind=BreakKind.DEFAULT_CHANGED,
            note=f"`{api.paths[0]}`: the {text}",
            names=api.paths,
            related=(was.name,),
            api=api,
            condition=_default_is(was.name, old) if is_plain and not was.has_factory else "",
            why_harmless="" if is_plain else "One of the two may only stand for the other.",
        )
        yield Change(
            f"{api.paths[0]}({was.name})",
            f"The {text}",
            facts={_PLACEHOLDER: not is_plain},
            detail=other_paths(api.paths),
            as_break=as_break,
            **place_of(call.new, pair.new_api.sources),
        )


def _kept_parameters(pair: WheelPair) -> Iterator[tuple[EditedCall, Parameter, Parameter]]:
    """Yield each parameter that both releases have. An inherited field comes only for its base."""
    calls, seen = pair.api_changes.edited_calls, set()
    for call in sorted(calls, key=lambda each: len(each.before.signature.parameters)):
        kept = {each.name: each for each in call.after.signature.parameters}
        for was in call.before.signature.parameters:
            now = kept.get(was.name)
            written = was.default, was.annotation, now and now.default
            if now and not was.name.startswith("_") and written not in seen:
                seen.add(written)
                yield call, was, now


def _is_the_version(old: Value, new: Value, pair: WheelPair) -> bool:
    """Return whether a text differs only in the release's version, as a user agent does."""
    before, after = (wheel.version.public for wheel in (pair.old, pair.new))
    return isinstance(old.content, str) and old.content.replace(before, after) == new.content


def _default_is(parameter: str, value: Value) -> str:
    """Return the condition for a witness. Only a literal can be written into one."""
    found = f"__import__('inspect').signature({{0}}).parameters[{parameter!r}].default"
    literal = repr(value.content).replace("{", "{{").replace("}", "}}")
    return f"{found} == {literal}" if value.is_literal else ""


@rule("diff.constant", {UNLISTED: PASS, _NOT_OFFERED: PASS, **ONLY_WARNS})
def constant(pair: WheelPair) -> Iterator[Change]:
    """A public constant or enum member has the value that it had.

    Users may have stored it or compared with it. Only numbers and short texts are compared, and
    none that describes the release, such as its version.

    Fix: Restore it, or say in the release notes that it has changed.
    """
    for was, now, routes in pair.api_changes.edited_values:
        old = value_of(was.node, was.outline, pair.old_api)
        new = value_of(now.node, now.outline, pair.new_api)
        if not (old and new and old.differs_from(new)):
            continue
        has_lost_a_comma = isinstance(old.content, tuple) and isinstance(new.content, str)
        if not (new.is_scalar and (old.is_scalar or has_lost_a_comma)):
            continue
        path = routes[0].path
        if _OF_THE_RELEASE.search(was.name) or _is_the_version(old, new, pair):
            continue
        api = public_name(was, routes, "constant", pair.old_api.sources)
        text = f"changed from `{old.text}` to `{new.text}`."
        is_offered = api.is_exported or was.kind == "member" or path.count(".") == 1
        as_break = Break(
            kind=BreakKind.VALUE_CHANGED,
            note=f"`{path}` {text}",
            names=api.paths,
            api=replace(api, is_incidental=True),
            why_harmless="Only those are hurt who have stored or written out the value.",
        )
        place = place_of(now, pair.new_api.sources)
        yield Change(
            path, f"It {text}", facts={_NOT_OFFERED: not is_offered}, as_break=as_break, **place
        )


@rule("diff.annotation", ONLY_WARNS)
def annotation(pair: WheelPair) -> Iterator[Change]:
    """In a typed package, each parameter's annotation still allows what it did.

    Users' type checks fail if a union loses a member, or if `Iterable` becomes `list`. Other
    changes are not compared. The subject is `function(parameter)`.

    Fix: Widen it again, unless the old annotation was wrong.
    """
    if not any(path.endswith(("py.typed", ".pyi")) for path in pair.old.installed_paths):
        return
    for call, was, now in _kept_parameters(pair):
        if lost := no_longer_allowed(was.annotation, now.annotation):
            written = shorten(ast.unparse(now.annotation or ast.Constant(None)), 80)
            yield Change(
                f"{call.routes[0].path}({was.name})",
                f"Its annotation `{written}` no longer allows {some(lost)}.",
                **place_of(call.new, pair.new_api.sources),
            )
