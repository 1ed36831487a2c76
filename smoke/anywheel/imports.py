"""Importing the wheel's modules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tftool.checks import define
from tftool.policy import FAIL, NEW, OLD, WARN, Condition, holding
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.additions import check_additions
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.anywheel.regressions import import_histories, is_newly_needed
from tftool.smoke.probes.asking import Attempt, load
from tftool.smoke.probes.blame import (
    ADD_THE_FILE,
    DECLARE_IT,
    EXCUSES,
    OLD_AND_UNCLEAR,
    Blame,
    blame,
    extras_for_users,
    lacks_own_file,
    wants_extra,
)
from tftool.smoke.probes.causes import missing_module, why_it_failed
from tftool.smoke.probes.compare import SAME_BEFORE, observe_previous
from tftool.smoke.probes.context import IMPORTED, SmokeContext
from tftool.smoke.probes.evidence import LACKS_A_PACKAGE, is_own
from tftool.smoke.probes.observation import Failure, Observation
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.archive.modules import Module, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.standard import how_to_do_without, is_standard

_UNDECLARED = "a module that is new in this release needs a package that no extra supplies"
_OPTIONAL = "a package other than the main one needs an extra"
_PRIVATE = "the module is private, and the public modules import without it"
_NO_SUCH_FOLDER = "a `.pth` file only names a folder that does not exist"
_ONLY_LISTED = "`__all__` lists a class or a constant that nothing else in the wheel names"
_CHECK = define(
    "smoke.import",
    """The top-level packages and every public module can be imported.

    Any failure of a top-level package counts, even one at Python's exit. So does a `.pth` or
    `.start` file that raises, and a name in `__all__` that is not defined.

    A module below the top level fails too, unless the traceback or the code shows that it needs
    something which this machine lacks. Its name excuses nothing. A Django app is imported after
    `django.setup()`. The subject is the root cause, such as the missing module.

    These errors always fail, however old they are: a lost module, name or data file of the wheel's
    own, a NameError, a wrong call to the wheel's own function, a syntax error, a crash, and an
    extension that will not load.

    Fix: Correct the line that the traceback ends in.
    """,
    {
        NEW: FAIL,
        _UNDECLARED: FAIL,
        _OPTIONAL: WARN,
        _PRIVATE: WARN,
        **EXCUSES,
        OLD_AND_UNCLEAR: WARN,
        _NO_SUCH_FOLDER: WARN,
        _ONLY_LISTED: WARN,
    },
)
_Groups = dict[Blame, list[Attempt]]

_WORKED_BEFORE = "That worked in the previous release."
_RESTORE_IT = "Let it import as it did. If it needs another package now, declare that."
_MOST_CONFIRMATIONS = 3
_OF_THE_MACHINE = ("RuntimeError", "OSError")
# The first wording is that of Python 3.14 and older.
_STARTUP_ERROR = re.compile(
    r"^(?:Error processing line \d+ of|Error in import line from|Invalid entry point syntax in"
    r"|Error (?:in|resolving) entry point \S+ from) (.*?\.(?:pth|start))(?::|$)",
    re.MULTILINE,
)
_MISSING_FOLDER = re.compile(r"^In (.*?\.pth): .* does not exist", re.MULTILINE)


@any_wheel_test("Top-level packages import", tags=["core", "import"])
def check_top_level(context: SmokeContext) -> Iterator[Result]:
    """Import each top-level package in a process of its own."""
    if not context.top_level:
        yield _CHECK.skipped(context.wheel.name, "The wheel has nothing to import.")
    if context.wheel.has_path_hooks:
        yield from _path_hooks(context)
    for name in context.top_level:
        done = context.import_package(name)
        if done.ok and IMPORTED in done.output:
            yield _CHECK.passed(name, seconds=done.seconds)
            yield from _undefined_exports(name, context)
            if name == context.main_package:
                yield from check_additions(name, context)
        else:
            yield _top_level_failure(name, done, context)


def _undefined_exports(package: str, context: SmokeContext) -> Iterator[Result]:
    def probe(installed: SmokeContext) -> Observation[Failure]:
        undefined = installed.undefined_exports(package)
        return Observation(frozenset(name for name in names if name not in undefined))

    names = context.undefined_exports(package)
    stale = [name for name in names if _is_only_listed(name, context)]
    before = observe_previous(probe, context.task) if stale else None
    for name in names:
        message = f"`__all__` lists it, and it is not defined: `from {package} import *` fails."
        facts = {NEW: bool(before and before.works(name)), _ONLY_LISTED: name in stale}
        hint = "Define it, or correct `__all__`."
        yield _CHECK.found(f"{package}.{name}", message, facts, hint=hint)


def _is_only_listed(name: str, context: SmokeContext) -> bool:
    """Return whether no code has a name, which is not spelt as that of a lost module would be."""
    site, word = context.sandbox.venv.site_packages, re.compile(rb"\b%s\b" % name.encode())
    paths = [module.path for module in context.wheel.modules.values()]
    paths += [path for path in context.wheel.installed_paths if path.endswith(".pyi")]
    uses = (len(word.findall((site / path).read_bytes())) for path in paths)
    return not name.islower() and sum(uses) == 1


def _top_level_failure(name: str, done: Finished, context: SmokeContext) -> Result:
    cause = why_it_failed(done, context.sandbox.timeout)
    when = "Python's exit fails after the import" if IMPORTED in done.output else "Import fails"
    message, hint = f"{when}: {cause}", _hint(context.sandbox.scrub(cause), context.wheel)
    detail = last_lines(done.output.replace(IMPORTED + "\n", ""), 80)
    is_optional = name != context.main_package and wants_extra(cause, context.facts)
    may_need_the_machine = name != context.main_package and cause.startswith(_OF_THE_MACHINE)
    history = None
    if is_optional or may_need_the_machine:
        history = import_histories(load(context.sandbox, [name], fresh=True), context)[name]
    needs_the_machine = may_need_the_machine and history == OLD
    if history == NEW:
        message = f"{message}. {_WORKED_BEFORE}"
    elif needs_the_machine:
        message = f"{message.rstrip('.')}. {SAME_BEFORE}"
    facts = {**holding(history), _OPTIONAL: is_optional, OLD_AND_UNCLEAR: needs_the_machine}
    found = _CHECK.found(name, message, facts, detail=detail, seconds=done.seconds)
    return replace(found, hint=hint)  # which may be empty


def _hint(cause: str, wheel: Wheel) -> str:
    """Return what the error shows must be done, or "" if that would be a guess."""
    if lacks_own_file(cause, wheel):
        return ADD_THE_FILE
    if not (missing := missing_module(cause)):
        lacking = re.search(r"(?:from|module) '([\w.]+)'", cause)
        is_of_python = lacking and is_standard(lacking[1]) and not is_own(lacking[1], wheel)
        return how_to_do_without(lacking[1]) if lacking and is_of_python else ""
    if is_own(missing, wheel):
        return "The module is the wheel's own: have the build include it."
    if is_standard(missing):
        return how_to_do_without(missing)
    return f"{DECLARE_IT} If users choose it themselves, pass --with."


def _path_hooks(context: SmokeContext) -> Iterator[Result]:
    """Find `.pth` and `.start` files that raise. Python prints the error, and carries on."""
    output = context.sandbox.scrub(context.sandbox.py("-c", "", fresh=True).output)
    for file in dict.fromkeys(_STARTUP_ERROR.findall(output)):
        if file in context.wheel.installed_paths:
            message, hint = "It raises whenever Python starts.", "Correct or remove it."
            yield _CHECK.found(file, message, hint=hint, detail=last_lines(output))
    for file in dict.fromkeys(_MISSING_FOLDER.findall(output)):
        if file in context.wheel.installed_paths:
            message = "It names a folder that does not exist, and Python says so at every start."
            facts, hint = holding(_NO_SUCH_FOLDER), "Remove that line."
            yield _CHECK.found(file, message, facts, hint=hint, detail=last_lines(output))


@any_wheel_test("Public modules import", tags=["modules"])
def check_modules(context: SmokeContext) -> Iterator[Result]:
    """Import every module below the top level, and report each root cause of failure once."""
    public = public_modules(context)
    private = _private_but_imported(context) - set(public)
    names = [name for name in (*public, *sorted(private)) if name not in context.top_level]
    attempts = load(context.sandbox, names)

    groups = _confirmed(_group_by_cause(attempts, private, context), context)
    unclear = [e for found in groups if found.excuse or not found.is_mistake for e in groups[found]]
    histories = import_histories(unclear, context, among=attempts)
    for found, failures in groups.items():
        seen = {histories.get(each.reference) for each in failures}
        lost = [each for each in failures if histories.get(each.reference) == NEW]
        history = NEW if lost else OLD if seen == {OLD} else None
        yield _group_result(found, lost or failures, history, context)

    if imported := [each for each in attempts if each.has_worked]:
        message = f"{len(imported):,} of {plural(len(names), 'module')} below the top level import."
        yield _CHECK.passed(f"{context.wheel.name} (modules)", message)
    yield from context.roles.report_left_out("smoke", with_vendored=True)


def _group_by_cause(attempts: list[Attempt], private: set[str], context: SmokeContext) -> _Groups:
    by_name = {each.reference: each for each in attempts}
    groups = defaultdict(list)
    for attempt in attempts:
        # A module that was not tried shares the cause of its package's failure.
        root = by_name.get(attempt.parent, attempt)
        if root.error:
            found = blame(root, context.facts)
            # A function that imports it may never be called. An extension may need its importer.
            is_private = context.roles.of_module(attempt.reference) is Role.PRIVATE
            if attempt.reference in private or (
                is_private and not (found.is_mistake or found.excuse)
            ):
                found = replace(found, excuse=_PRIVATE)
            groups[found].append(attempt)
    return groups


def public_modules(context: SmokeContext) -> list[str]:
    """Return the modules that must import by themselves."""
    return [name for name, each in context.modules.items() if _must_import(each, context.roles)]


def _must_import(module: Module, roles: Roles) -> bool:
    """A private extension in a public package counts too, since it is the likeliest not to load."""
    role = roles.of_module(module.name)
    if module.is_extension and role is Role.PRIVATE:
        return all(roles.of_module(package).is_importable for package in parents(module.name)[-1:])
    return role.is_importable


def _private_but_imported(context: SmokeContext) -> set[str]:
    """Return the private modules that public ones import lazily or in a function."""
    modules, roles, found = context.modules, context.roles, set[str]()

    def private_modules(each: Import) -> set[str]:
        names = {each.module, each.path} & modules.keys()
        return {name for name in names if "._" in name and not name.endswith(".__main__")}

    for name, module in modules.items():
        if not module.is_extension and roles.of_module(name).is_importable:
            source = context.source(module.path)
            for each in read_imports(source, module, lambda each: bool(private_modules(each))):
                if each.within in (Within.FUNCTION, Within.LAZY):
                    found |= private_modules(each)
    return {name for name in found if not roles.of_module(name).is_left_out}


def _confirmed(groups: _Groups, context: SmokeContext) -> _Groups:
    """Keep the failures that also occur alone. A cause that many share is confirmed once."""
    confirmed, kept = set[tuple[Condition | None, str]](), {}
    for found, failures in groups.items():
        key = found.excuse, _cause_of_group(failures, context)
        if key in confirmed or _fails_alone(failures, found, context):
            confirmed.add(key)
            kept[found] = failures
    return kept


def _cause_of_group(failures: list[Attempt], context: SmokeContext) -> str:
    """Name a cause. What one line of a dependency raises is one cause, whatever its message."""
    first = next((each for each in failures if each.error), failures[0])
    is_own_code = first.file in context.wheel.installed_paths
    if is_own_code or not first.file.endswith(".py") or first.missing:
        return first.message or first.reference
    return f"{first.error} in {first.file}"


def _fails_alone(failures: list[Attempt], found: Blame, context: SmokeContext) -> bool:
    """Confirm a failure alone, since an earlier import or the fork itself may have caused it."""
    tried = [failure for failure in failures if failure.error]
    if found.excuse and (tried[0].missing or tried[0].error == "hang"):
        return True

    def fails(module: str, *, fresh: bool) -> bool:
        return bool(load(context.sandbox.with_new_home(), [module], fresh=fresh)[0].error)

    # A fork is quick, and mostly shows already that another import was the cause.
    needs_fresh = context.sandbox.forks and not found.excuse
    return any(
        fails(each.reference, fresh=False)
        and (not needs_fresh or fails(each.reference, fresh=True))
        for each in tried[:_MOST_CONFIRMATIONS]
    )


def _group_result(
    found: Blame, failures: list[Attempt], history: Condition | None, context: SmokeContext
) -> Result:
    names = [failure.reference for failure in failures]
    message = f"{some(names, 2)} cannot be imported: {shorten(found.cause, 200)}"
    detail = last_lines(failures[0].detail)
    if len(names) > 2:
        detail = f"{plural(len(names), 'module')}: {some(names, 50)}\n{detail}"
    cause = "" if failures[0].missing else _cause_of_group(failures, context)
    parts = tuple(f"{name}: {shorten(found.cause, 200)}" for name in names)
    hint, is_undeclared = found.hint, _is_undeclared(found, failures, context)
    facts = {
        **holding(history, found.excuse),
        _UNDECLARED: is_undeclared,
        OLD_AND_UNCLEAR: history == OLD and not found.is_mistake,
    }
    if history == NEW:
        message = f"{message}. {_WORKED_BEFORE}"
        hint = _RESTORE_IT if found.excuse else hint
    elif is_undeclared:
        hint = "The module is new. Declare the package as a requirement, or in an extra."
    return _CHECK.found(
        found.subject, message, facts, hint=hint, detail=detail, group=cause, parts=parts
    )


def _is_undeclared(found: Blame, failures: list[Attempt], context: SmokeContext) -> bool:
    """Return whether a new module simply imports a package that its users are never given."""
    old = context.task.previous_wheel() if found.excuse == LACKS_A_PACKAGE else None
    roots = (each.root or each for each in failures if old and each.reference not in old.modules)
    new = [each for each in roots if each.missing]
    if not (old and new) or wants_extra(found.cause, context.facts):
        return False
    module, extras = new[0].missing, extras_for_users(context.wheel)
    is_new = is_newly_needed(module.partition(".")[0], old, context)
    with context.task.required_wheels() as required:
        return is_new and not required.have_module(context.wheel, module, extras)
