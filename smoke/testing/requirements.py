"""Choosing what to install for a suite."""

import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.config import read_settings
from tftool.errors import UsageError
from tftool.smoke.testing.declared import (
    Declared,
    all_declared,
    groups_of,
    lines_of_file,
    parse_requirement,
)
from tftool.smoke.testing.frameworks import set_up_for
from tftool.smoke.testing.suite import Suite
from tftool.text import some, suggest
from tftool.wheels.archive.modules import Module, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.spec import project_in
from tftool.wheels.source.imports import read_imports

_REMOTE = re.compile(r"^(?!-\S+ file://).*://")
_HOW_TO_WRITE = "Write a requirement as pip takes it, such as `name==1.0`, in a UTF-8 file."


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a suite needs besides the wheel."""

    source: str
    """Where the list came from, for the report."""
    requirements: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    """The wheel's own extras."""
    options: tuple[str, ...] = ()
    """The lines of a requirements file that are for the installer, such as `-c FILE`."""
    changes: tuple[str, ...] = ()
    """How this differs from what the project declares."""


def needs_of(suite: Suite, interpreter: Interpreter) -> Needs:
    """Return what the configuration names, or else what the project's files show.

    A list for the tests is taken whole. From a list for developers, only what the tests use is.
    """
    if suite.config.names_requirements:
        needs, unusable = _needs("the configuration", _configured_lines(suite), suite)
        for line in unusable:
            raise UsageError(
                f"The tests are configured to need {line!r}, which cannot be installed.",
                _HOW_TO_WRITE,
            )
        return needs
    declared = _declared_for(suite)
    own = next((each for each in declared if each.is_for_tests), None)
    # A URL may lead anywhere, and nobody has asked for it to be fetched.
    remote = [line for line in (own.lines if own else ()) if _REMOTE.search(line)]
    lines = [line for line in (own.lines if own else ()) if line not in remote]
    listed = {canonicalize_name(each.name) for each in _expanded(lines, suite, interpreter)}
    more = [
        line
        for name, line in _used_by_tests(suite, declared, interpreter, has_list=bool(own))
        if name not in listed
    ]
    source = own.source if own else "what the tests import"
    needs, unusable = _needs(source, [*lines, *more], suite)
    changes = [
        *(
            f"`{line}` was left out, since only a configured list may name a URL."
            for line in remote
        ),
        *(f"`{line}` was left out, since it cannot be read as a requirement." for line in unusable),
    ]
    return replace(needs, changes=tuple(changes))


def _declared_for(suite: Suite) -> list[Declared]:
    trees = (suite.home, *suite.more_lists_in)
    return [each for tree in trees for each in all_declared(tree, suite.wheel)]


def suppliers_of(modules: Collection[str], suite: Suite, interpreter: Interpreter) -> list[str]:
    """Return the requirements, from any list of the project, that install these modules."""
    wanted = {name.lower() for module in modules for name in (*parents(module), module)}
    found = _listed_in(_declared_for(suite), suite, interpreter)
    return [
        line
        for name, line in found.items()
        if wanted.intersection(known_packages.likely_modules(name))
    ]


def lacking_with(suite: Suite, other: Wheel, interpreter: Interpreter) -> list[str]:
    """Return what a suite's own wheel installs for the tests, and another release does not."""
    extras, counts = needs_of(suite, interpreter).extras, _import_counts(suite)
    kept = {canonicalize_name(r.name) for r in other.requirements if interpreter.needs(r, extras)}
    of_extras = _expanded([f"{suite.wheel.name}[{','.join(extras)}]"], suite, interpreter)
    imported = [
        each
        for each in suite.wheel.requirements
        if interpreter.needs(each)
        and any(map(counts.get, known_packages.likely_modules(canonicalize_name(each.name))))
    ]
    dropped = (r for r in (*of_extras, *imported) if canonicalize_name(r.name) not in kept)
    return [f"{_with_extras(each)}{each.specifier}" for each in dropped]


def projects_in(needs: Needs, suite: Suite, interpreter: Interpreter) -> set[str]:
    """Return the projects that a suite asks for by name, itself or through the wheel's extras."""
    lines = [*needs.requirements, f"{suite.wheel.name}[{','.join(needs.extras)}]"]
    return {canonicalize_name(each.name) for each in _expanded(lines, suite, interpreter)}


def without_versions(needs: Needs, suite: Suite, interpreter: Interpreter) -> Needs:
    """Return the same projects at any version, since old pins often cannot be installed."""
    lines = [*needs.requirements, f"{suite.wheel.name}[{','.join(needs.extras)}]"]
    parsed = _expanded(lines, suite, interpreter)
    names = tuple(dict.fromkeys(map(_with_extras, parsed)))
    paths = tuple(line for line in needs.requirements if not parse_requirement(line))
    loosened = [*needs.options, *(f"{r.name}{r.specifier}" for r in parsed if r.specifier)]
    change = f"The list could not be used with {some(loosened, 10)}, so any version was taken."
    changes = (*needs.changes, change) if loosened else needs.changes
    return Needs(source=needs.source, requirements=(*names, *paths), changes=changes)


def without_culprit(needs: Needs, complaint: str) -> Needs | None:
    """Drop the requirement that an installer's complaint names. Return None if it names none."""
    named = list(map(canonicalize_name, re.findall(r"\w[\w.-]*", complaint)))
    by_name = {project_in(line) or line: line for line in needs.requirements}
    culprit = next((name for name in named if name in by_name and name != "pytest"), None)
    if not culprit:
        return None
    rest = tuple(line for name, line in by_name.items() if name != culprit)
    change = f"`{culprit}` was left out, since it could not be installed."
    return replace(needs, requirements=rest, changes=(*needs.changes, change))


def _needs(source: str, lines: Iterable[str], suite: Suite) -> tuple[Needs, list[str]]:
    """Sort the lines of a list. Also return those that are of no known kind."""
    requirements, extras, options, unusable = list[str](), list[str](), list[str](), list[str]()
    for line in ("pytest", *lines):
        parsed = parse_requirement(line)
        if parsed and canonicalize_name(parsed.name) == suite.wheel.name:
            extras += sorted(parsed.extras)
        elif line.startswith("-"):
            options.append(line)
        elif parsed or "://" in line:
            requirements.append(line)
        elif "/" in line and os.path.exists(suite.home.root / line.partition("[")[0]):
            requirements.append(str(suite.home.root / line))
        else:
            unusable.append(line)
    needs = Needs(
        source=source, requirements=(*requirements,), extras=(*extras,), options=(*options,)
    )
    return needs, unusable


def _configured_lines(suite: Suite) -> Iterator[str]:
    config, wheel = suite.config, suite.wheel
    if config.group:
        groups = {canonicalize_name(each.name): each for each in groups_of(suite.home)}
        if not (group := groups.get(canonicalize_name(config.group))):
            message = f"There is no dependency group {config.group!r} in {suite.home.origin}."
            raise UsageError(message, suggest(config.group, groups))
        yield from group.lines
    for extra in config.extras:
        if canonicalize_name(extra) not in wheel.extras:
            raise UsageError(f"{wheel.name} has no extra {extra!r}.", suggest(extra, wheel.extras))
        yield f"{wheel.name}[{extra}]"
    entries = config.requirements
    for entry in [entries] if isinstance(entries, str) else entries:
        path = suite.home.root / entry
        if path.is_file() and path.suffix != ".whl":
            read_settings(path)  # refuses what is not UTF-8
            yield from lines_of_file(suite.home, entry, wheel)
        elif path.exists():
            yield f"./{entry}"
        elif parse_requirement(entry) and not entry.endswith((".txt", ".in")):
            yield entry
        else:
            raise UsageError(f"{entry!r} is neither a requirement nor a file of the project.")


def _expanded(lines: Iterable[str], suite: Suite, interpreter: Interpreter) -> list[Requirement]:
    """Parse the lines that apply here, and replace the wheel's extras with what they require."""
    found, extras = [], set[str]()
    pending = [each for line in lines if (each := parse_requirement(line))]
    pending = [each for each in pending if interpreter.needs(each)]
    for each in pending:
        if canonicalize_name(each.name) != suite.wheel.name:
            found.append(each)
        elif new := each.extras - extras:
            extras |= new
            optional = (r for r in suite.wheel.requirements if not interpreter.needs(r))
            pending += [r for r in optional if interpreter.needs(r, new)]
    return [each for each in found if not each.url]


def _listed_in(lists: Iterable[Declared], suite: Suite, interpreter: Interpreter) -> dict[str, str]:
    """Return the first requirement that the lists have for each project, by its name."""
    found = _expanded((line for each in lists for line in each.lines), suite, interpreter)
    return {canonicalize_name(r.name): f"{_with_extras(r)}{r.specifier}" for r in found[::-1]}


def _with_extras(requirement: Requirement) -> str:
    extras = ",".join(sorted(requirement.extras))
    return f"{requirement.name}[{extras}]" if extras else requirement.name


def _used_by_tests(
    suite: Suite, declared: list[Declared], interpreter: Interpreter, *, has_list: bool
) -> Iterator[tuple[str, str]]:
    """Yield the name and the requirement of each project that the tests show a need for."""
    listed_in = partial(_listed_in, suite=suite, interpreter=interpreter)
    for_developers = listed_in(each for each in declared if each.is_for_developers)
    optional = listed_in(
        e for e in declared if e.name in suite.wheel.extras and not e.is_for_developers
    )
    known = {name: name for name in known_packages.TEST_HELPERS} | listed_in(declared)
    counts = _import_counts(suite)
    for name, line in (known | for_developers).items():
        count = max(counts[module] for module in known_packages.likely_modules(name))
        # An optional package would hide what breaks without it, so most tests must need it.
        if count > (len(suite.test_files) / 2 if name in optional else 0):
            yield name, line
    if not has_list:
        yield from (each for each in for_developers.items() if each[0].startswith("pytest-"))
    text = suite.settings if has_list else "\n".join([suite.settings, *suite.code.values()])
    for name, sign in known_packages.PYTEST_PLUGIN_SIGNS.items():
        if re.search(sign, text, re.IGNORECASE):
            yield name, name
    yield from ((name, name) for name in set_up_for(suite).requirements)


def _import_counts(suite: Suite) -> Counter[str]:
    """Count the test files that need each module. What a conftest.py imports, all of them need."""
    counts = Counter[str]()
    local = {part.removesuffix(".py") for file in suite.code for part in file.split("/")}
    for file, source in suite.code.items():
        module = Module(name="tests.module", path=file, suffix=".py", is_package=False)
        imports = read_imports(source, module)
        names = {
            name.lower()
            for each in imports
            if not each.is_guarded and each.package not in {*local, *sys.stdlib_module_names}
            for name in (*parents(each.path), each.path)
        }
        counts.update(names)
        if file.endswith("conftest.py") and file.count("/") <= 1:
            at_the_top = {each.package.lower() for each in imports if each.runs_on_import}
            counts.update(dict.fromkeys(at_the_top & names, len(suite.test_files)))
    return counts
