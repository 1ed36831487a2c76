"""Importing the wheel's modules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tftool.checks import define
from tftool.process import Finished
from tftool.results import Result, Status
from tftool.smoke.anywheel.additions import check_additions
from tftool.smoke.anywheel.blame import DECLARE_IT, Blame, blame, is_own, wants_extra
from tftool.smoke.anywheel.context import IMPORTED, SmokeContext
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.anywheel.regressions import attempts_before
from tftool.smoke.probes.causes import cause_of, missing_module
from tftool.smoke.probes.imports import Attempt, probe
from tftool.text import last_lines, plural, shorten, some
from tftool.wheels.archive.modules import Module, is_within, parents
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.standard import how_to_do_without, is_standard

_CHECK = define(
    "smoke.import",
    """The top-level packages and every public module can be imported.

    Any failure of a top-level package fails, even one at Python's exit. So does a `.pth` or
    `.start` file that raises, and a name in `__all__` that is not defined. A package other than the
    main one only warns if it needs an extra, or if it raises the same RuntimeError or OSError as in
    the previous release.

    A module below the top level fails if it lacks a module, a name or a data file of the wheel's
    own. It also fails for a wrong call to the wheel's own function, a syntax error, a crash, or an
    extension that will not load. The subject is then the root cause, such as the missing module.

    Such a module only warns for a missing third-party module, any other exception, `sys.exit` or a
    hang. It also only warns if it is named for another platform, or lies in a folder without
    `__init__.py`. In a gate, these fail if the module imported in the previous release.

    Fix: The output shows where. A dependency's version may need a bound.
    """,
)
_Groups = dict[Blame, list[Attempt]]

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
            yield from _undefined_exports(name, done.output, context)
            if name == context.main_package:
                yield from check_additions(name, context)
        else:
            yield _with_history(_top_level_failure(name, done, context), done, context)


def _with_history(result: Result, done: Finished, context: SmokeContext) -> Result:
    """Judge a top-level package by the previous release, where its failure may not be a fault."""
    name, cause = result.subject, cause_of(done, context.sandbox.timeout)
    may_need_the_machine = name != context.main_package and cause.startswith(_OF_THE_MACHINE)
    if not (result.status is Status.WARN or may_need_the_machine):
        return result
    before = attempts_before([Attempt(name)], context).get(name)
    if before and not before.error:
        return _regression(result)
    if before and may_need_the_machine and before.message[:60] == cause[:60]:
        message = f"{result.message.rstrip('.')}. The previous release fails in the same way."
        hint = "It may need something that this machine lacks."
        return replace(result, status=Status.WARN, message=message, hint=hint, is_new=False)
    return result


def _undefined_exports(package: str, output: str, context: SmokeContext) -> Iterator[Result]:
    for name in re.findall(r"(?m)^-- undefined: (\w+)$", output):
        path = f"{package}.{name}"
        if not any(is_within(module, path) for module in context.wheel.modules):
            message = f"`__all__` lists it, and it is not defined: `from {package} import *` fails."
            yield _CHECK.failed(path, message, hint="Define it, or correct `__all__`.")


def _regression(result: Result) -> Result:
    message = f"{result.message}. That worked in the previous release."
    hint = "Restore what it needs, or waive this if it is meant to need an extra now."
    return replace(result, status=Status.FAIL, message=message, hint=hint, is_new=True)


def _top_level_failure(name: str, done: Finished, context: SmokeContext) -> Result:
    cause = cause_of(done, context.sandbox.timeout)
    when = "Python's exit fails after the import" if IMPORTED in done.output else "Import fails"
    missing = missing_module(cause)
    if cause.startswith("FileNotFoundError"):
        hint = "If the file is the package's own, add it to the package data."
    elif not missing:
        lacking = re.search(r"(?:from|module) '([\w.]+)'", cause)
        is_of_python = lacking and is_standard(lacking[1]) and not is_own(lacking[1], context.wheel)
        hint = how_to_do_without(lacking[1]) if lacking and is_of_python else _CHECK.fix
    elif is_own(missing, context.wheel):
        hint = "The module is the wheel's own: have the build include it."
    elif is_standard(missing):
        hint = how_to_do_without(missing)
    else:
        hint = f"{DECLARE_IT} If users choose it themselves, pass --with or --extra."
    detail = last_lines(done.output.replace(IMPORTED + "\n", ""), 80)
    is_optional = name != context.main_package and wants_extra(cause, context.facts)
    status = Status.WARN if is_optional else Status.FAIL
    return _CHECK.result(
        status, name, f"{when}: {cause}", hint=hint, detail=detail, seconds=done.seconds
    )


def _path_hooks(context: SmokeContext) -> Iterator[Result]:
    """Find `.pth` and `.start` files that raise. Python prints the error, and carries on."""
    output = context.sandbox.scrub(context.sandbox.py("--fresh", "-c", "").output)
    for file in dict.fromkeys(_STARTUP_ERROR.findall(output)):
        if file in context.wheel.installed_paths:
            message, hint = "It raises whenever Python starts.", "Correct or remove it."
            yield _CHECK.failed(file, message, hint=hint, detail=last_lines(output))
    for file in dict.fromkeys(_MISSING_FOLDER.findall(output)):
        if file in context.wheel.installed_paths:
            message = "It names a folder that does not exist, and Python says so at every start."
            yield _CHECK.warned(file, message, hint="Remove that line.", detail=last_lines(output))


@any_wheel_test("Public modules import", tags=["modules"])
def check_modules(context: SmokeContext) -> Iterator[Result]:
    """Import every module below the top level, and report each root cause of failure once."""
    public = public_modules(context)
    private = _private_but_imported(context) - set(public)
    names = [name for name in (*public, *sorted(private)) if name not in context.top_level]
    attempts = probe(context.sandbox, names)

    groups = _confirmed(_group_by_cause(attempts, private, context), context)
    doubtful = [each for found in groups if found.status is Status.WARN for each in groups[found]]
    before = attempts_before(doubtful, context)
    regressed = {name for name, each in before.items() if not (each.error or each.parent)}
    for found, failures in groups.items():
        if lost := [each for each in failures if each.reference in regressed]:
            yield _regression(_group_result(found, lost, context))
        else:
            is_old = any(each.reference in before for each in failures)
            yield replace(_group_result(found, failures, context), is_new=False if is_old else None)

    if imported := [each for each in attempts if not (each.error or each.parent)]:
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
            if attempt.reference in private:  # the function that imports it may never be called
                found = replace(found, status=Status.WARN)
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
    confirmed, kept = set[tuple[Status, str]](), {}
    for found, failures in groups.items():
        key = found.status, _cause_of_group(failures, context)
        if key in confirmed or _fails_alone(failures, found.status, context):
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


def _fails_alone(failures: list[Attempt], status: Status, context: SmokeContext) -> bool:
    """Confirm a failure alone, since an earlier import or the fork itself may have caused it."""
    tried = [failure for failure in failures if failure.error]
    if status is Status.WARN and (tried[0].missing or tried[0].error == "hang"):
        return True
    return any(
        probe(context.sandbox, [failure.reference], fresh=status is Status.FAIL)[0].error
        for failure in tried[:_MOST_CONFIRMATIONS]
    )


def _group_result(found: Blame, failures: list[Attempt], context: SmokeContext) -> Result:
    names = [failure.reference for failure in failures]
    message = f"{some(names, 2)} cannot be imported: {shorten(found.cause, 200)}"
    detail = last_lines(failures[0].detail)
    if len(names) > 2:
        detail = f"{plural(len(names), 'module')}: {some(names, 50)}\n{detail}"
    cause = "" if failures[0].missing else _cause_of_group(failures, context)
    return _CHECK.result(
        found.status, found.subject, message, hint=found.hint, detail=detail, group=cause
    )
