"""Changes to the public Python API."""

from collections.abc import Iterator
from dataclasses import replace

from tftool.checks import define
from tftool.policy import PASS, WARN, Facts, judge
from tftool.results import Status
from tftool.text import plural, some
from tftool.wheels.compare.api.changes import CallChange, Removal
from tftool.wheels.compare.api.description import (
    are_deprecated,
    place_of,
    place_of_removal,
    public_name,
)
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.signatures import FaultKind, describe_faults
from tftool.wheels.compare.change import UNLISTED, Break, BreakKind, Change, harmless, other_paths
from tftool.wheels.compare.rule import WheelPair, rule

_FOR_ITS_MODULE = "it is a constant below the top level that only its own module is seen to use"
_MAY_REMAIN = "it may still come from `__getattr__`, a star import or a base outside the wheel"
_INCIDENTAL = "its module may have had the name only for its own use"
_CONSTANT = "it is a constant"
_MAY_WORK = "the old call may still work, as with `**kwargs`, a decorator or a corrected stub"
_UNPARSED = "a module's syntax is newer than the Python that runs tftool"

_MOVES = (FaultKind.MOVED, FaultKind.OPTIONAL_MOVED)
_TRY_THEM = "The source does not show whether the old calls still work. Try them."

_REMOVAL_POLICY = {
    **dict.fromkeys([UNLISTED, _FOR_ITS_MODULE], PASS),
    **dict.fromkeys([_MAY_REMAIN, _INCIDENTAL, _CONSTANT], WARN),
}


@rule("diff.added")
def added(pair: WheelPair) -> Iterator[Change]:
    """The report lists the new public names, and the new parameters that break no call.

    An addition is a promise to users from now on, so it is worth a look. This check never fails.

    Fix: If a name is not meant for users, start it with an underscore.
    """
    for path, noun in pair.api_changes.additions:
        yield harmless(path, f"A new {noun}.")
    for call, routes in pair.api_changes.calls.items():
        if not call.faults:
            gained = ", ".join(f"`{name}`" for name in call.new_parameters)
            yield harmless(routes[0].path, f"It gains {gained}.")


@rule("diff.removed", _REMOVAL_POLICY)
def removed(pair: WheelPair) -> Iterator[Change]:
    """Every public name of the previous release is still there.

    Code that uses a removed name raises ImportError or AttributeError. This covers modules,
    classes, functions, methods, properties, enum members and exported objects. It also covers a
    special method without which an operator raises.

    The gate settles the doubts of `tftool diff` by running both releases, and blocks if there is a
    sign that users rely on the name.

    Fix: Restore it, or tell users in the release notes.
    """
    for each in pair.api_changes.removals:
        best = each.routes[0]
        api = public_name(each.definition, each.routes, each.noun, pair.old_api.sources)
        facts, message = _describe_removal(each)
        warns = judge(_REMOVAL_POLICY, facts) is WARN
        is_a_file = api.is_whole_module and not any(pair.old_api.surface.submodules(best.path))
        inside = pair.old_api.surface.names(best.path).items() if is_a_file else ()
        moved = f" It is still at `{each.still_at}`." if each.still_at else ""
        note = f"Removed `{best.path}`.{moved}"
        if each.moved_to:
            moved, note = (
                f" It is now at `{each.moved_to}`.",
                f"Moved `{best.path}` to `{each.moved_to}`.",
            )
        as_break = Break(
            kind=BreakKind.REMOVED,
            note=note,
            names=(*api.paths, *each.removed_parents),
            contents=tuple(f"{best.path}.{name}" for name, how in inside if how > Exposure.MAYBE),
            api=replace(api, is_incidental=api.is_incidental or each.is_for_its_module),
            is_in_doubt=bool(best.doubt),
        )
        yield Change(
            best.path,
            message + moved,
            facts=facts,
            detail=other_paths(api.paths),
            hint="If users rely on it, check that it still works." if warns else "",
            as_break=as_break,
            **place_of_removal(best.path, each.definition, pair.new_api.sources),
        )


def _describe_removal(removal: Removal) -> tuple[Facts, str]:
    best, noun = removal.routes[0], removal.noun
    if removal.is_for_its_module and best.path.count(".") > 1:
        message = "The constant is gone. Its own module used it, and did not export it."
        return {_FOR_ITS_MODULE: True}, message
    if best.doubt:
        return {_MAY_REMAIN: True}, f"The {noun} is no longer in the source, but {best.doubt}."
    if best.exposure is Exposure.MAYBE:
        return {_INCIDENTAL: True}, f"The {noun} is gone, and may never have been public."
    return {_CONSTANT: removal.is_constant}, f"The {noun} was removed."


@rule("diff.signature", {UNLISTED: PASS, _MAY_WORK: WARN, _INCIDENTAL: WARN})
def signature(pair: WheelPair) -> Iterator[Change]:
    """Every call that worked on the previous release still works.

    It fails if a parameter is removed, renamed, moved or newly required. It also fails if a
    function became a property or `async`, a class method now needs an instance, or a setter is
    gone.

    Fix: Keep the old calls working, or tell users in the release notes.
    """
    for call, routes in pair.api_changes.calls.items():
        if not call.faults:
            continue
        api = public_name(call.old, routes, "function", pair.old_api.sources)
        text, parameters = describe_faults(call.faults, call.new_parameters), _at_fault(call)
        as_break = Break(
            kind=BreakKind.CALL_CHANGED,
            note=f"`{api.paths[0]}`: {text}",
            names=api.paths,
            related=(*(n for each in call.faults for n in each.names), *call.new_parameters),
            parameters=parameters,
            api=replace(api, is_deprecated=True) if are_deprecated(parameters, call.old) else api,
            faults=call.faults,
            is_in_doubt=not any(each.is_certain for each in call.faults),
        )
        facts = {_MAY_WORK: as_break.is_in_doubt, _INCIDENTAL: routes[0].exposure is Exposure.MAYBE}
        is_certain = not any(facts.values())
        yield Change(
            api.paths[0],
            f"Calls break: {text}" if is_certain else f"Calls may break: {text}",
            facts=facts,
            detail=other_paths(api.paths),
            hint="" if is_certain else _TRY_THEM,
            as_break=as_break,
            **place_of(call.new, pair.new_api.sources),
        )


UNREAD = define(
    "diff.unread",
    """Every public module that changed could be read.

    A break in a module that was not read goes unnoticed. Compiled modules without stubs are listed
    as skipped. The check fails if imports or classes nest so deeply that nothing could be compared.

    Fix: If its syntax is newer, run tftool on a newer Python.
    """,
    {_UNPARSED: WARN},
)


@rule(UNREAD)
def unread(pair: WheelPair) -> Iterator[Change]:
    """Find the public modules that could not be compared."""
    for name in pair.api_changes.unparsed:
        message = "The Python that runs tftool cannot parse it, so its names were not compared."
        yield Change(name, message, facts={_UNPARSED: True}, is_gap=True)
    if compiled := pair.api_changes.compiled:
        message = f"Compiled modules without stubs cannot be read: {some(compiled)}."
        yield Change(pair.new.name, message, Status.SKIP)


@rule("diff.api")
def api(pair: WheelPair) -> Iterator[Change]:
    """The report says how many public modules were compared.

    A comparison that found no public module shows nothing, so it is reported as skipped.

    Fix: Name the modules to compare with `public` under [tool.tftool.diff].
    """
    count = len(pair.api_changes.modules)
    status = Status.PASS if count else Status.SKIP
    yield Change(pair.new.name, f"Compared {plural(count, 'public module')}.", status)


def _at_fault(call: CallChange) -> tuple[str, ...]:
    """Return the parameters that break the call, or none if something else breaks it too."""
    certain = [each for each in call.faults if each.is_certain]
    # A parameter that only moved was pushed along by the one that was added or removed.
    causes = [each for each in certain if each.kind not in _MOVES] or certain
    if not all(each.parameter for each in causes):
        return ()
    return tuple(dict.fromkeys(each.parameter for each in causes))
