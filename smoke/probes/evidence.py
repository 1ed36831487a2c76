"""The signs that a failed import is due to this machine, and not to the wheel.

Each is read from the traceback or from the wheel's code. A module's name is no such sign.
"""

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass

from tftool import known_packages
from tftool.policy import Condition
from tftool.smoke.probes.asking import Attempt
from tftool.system import PLATFORM
from tftool.wheels.archive.modules import Module, is_in_package, module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.source.platform_guards import Machine, importers_of, statements_around
from tftool.wheels.source.standard import ONLY_ON_OTHER_SYSTEMS, added_or_removed, is_standard
from tftool.wheels.source.text import parse_module

NOT_FOR_HERE = "the code shows that the module is for another system or another Python"
LACKS_A_PACKAGE = "the module needs a third-party package that is not installed"
NEEDS_THE_MACHINE = "the module needs a system library, the network, a variable or settings"
DECLINES = "the module tests a condition, and raises ImportError itself"
NO_LIBRARY_CODE = "the module reads the command line, or the wheel uses it only as a file"

_SYSTEM_LIBRARY = re.compile(
    r"OSError: (cannot load library )?'?(/|[^/:]+:)|undefined symbol"
    r"|FileNotFoundError: Could not find module '[^'/]+'"  # the wheel's own files have a slash
)
_FILE_TEST = re.compile(r"(exists|is_?file|is_?dir)\(")
_NETWORK = re.compile(r"[\w.]*(gaierror|URLError|Connect\w*Error|MaxRetryError)\b")


@dataclass(frozen=True, kw_only=True)
class WheelFacts:
    """What is known about a wheel and where it was installed."""

    wheel: Wheel
    source: Callable[[str], str]
    """Returns the text of one of the wheel's Python files."""
    interpreter: Interpreter
    installed: Collection[str]
    """The names of the distributions in the venv."""
    can_import: Callable[[str], bool]
    """Tells whether the venv has a top-level package."""
    is_shipped_elsewhere: Callable[[str], bool] = lambda module: False
    """Tells whether the release's wheel for another system has a module."""
    system: str = PLATFORM

    @property
    def machine(self) -> Machine:
        python = self.interpreter
        return Machine(
            system=self.system, implementation=python.implementation, minor=python.version[1]
        )


def is_own(name: str, wheel: Wheel) -> bool:
    """Return whether a module belongs in the wheel, so that nothing else could supply it."""
    return any(parent in wheel.modules for parent in (*parents(name), name))


def find_excuse(attempt: Attempt, subject: str, facts: WheelFacts) -> Condition | None:
    """Return why a failure may not be the wheel's fault. `subject` is what is at its root."""
    root, name = attempt.root or attempt, attempt.reference.partition(":")[0]
    if _lacks_part_of_another_system(root):
        return NOT_FOR_HERE
    if root.missing and not (is_own(root.missing, facts.wheel) or is_standard(root.missing)):
        return LACKS_A_PACKAGE
    is_own_refusal = (
        attempt.error == "ImproperlyConfigured" and attempt.file in facts.wheel.installed_paths
    )
    if is_own_refusal or any(map(_needs_the_machine, (attempt, root))):
        return NEEDS_THE_MACHINE
    if attempt.error == "SystemExit" and re.search(
        r"(argparse|optparse|click/core)\.py$", attempt.file
    ):
        return NO_LIBRARY_CODE
    if excuse := _from_the_failing_line(attempt, facts):
        return excuse
    modules, read = facts.wheel.modules, facts.source
    if any(facts.machine.never_imports(e, modules, read) for e in (*parents(name)[1:], name)):
        return NOT_FOR_HERE
    is_lost = "/" not in subject and is_own(subject, facts.wheel) and subject not in modules
    if is_lost and facts.is_shipped_elsewhere(subject):
        return NOT_FOR_HERE
    return NO_LIBRARY_CODE if name in modules and _is_only_a_file(modules[name], facts) else None


def _is_only_a_file(module: Module, facts: WheelFacts) -> bool:
    """Nothing imports it. It lies in a folder of data, or other code names its file in a string."""
    modules, file = facts.wheel.modules, re.escape(posixpath.basename(module.path))
    if any(importers_of(module.name, modules, facts.source)):
        return False
    others = (each for each in modules.values() if each is not module and not each.is_extension)
    is_named = (re.search(rf"[\"'/]{file}[\"']", facts.source(each.path)) for each in others)
    folder = posixpath.dirname(module.path) + "/"
    beside = (path for path in facts.wheel.installed_paths if path.startswith(folder))
    is_among_data = not is_in_package(module, modules) and not all(map(module_at, beside))
    return is_among_data or (not module.is_package and any(is_named))


def _lacks_part_of_another_system(attempt: Attempt) -> bool:
    is_of_every_python = attempt.missing in sys.stdlib_module_names
    return (is_of_every_python and not added_or_removed(attempt.missing)) or bool(
        ONLY_ON_OTHER_SYSTEMS.match(attempt.message)
    )


def _needs_the_machine(attempt: Attempt) -> bool:
    message, file = attempt.message, attempt.file
    is_from_a_loader = re.search(r"(/ctypes/__init__|^cffi/api)\.py$", file)
    return bool(
        (is_from_a_loader and _SYSTEM_LIBRARY.search(message))
        or (attempt.error == "KeyError" and re.search(r"^<frozen os>$|^(\w:)?/.*/os\.py$", file))
        or (attempt.error == "ImportError" and _lacks_a_driver(message))
        or _NETWORK.match(message)
        or known_packages.SET_UP_ERRORS.match(message)
    )


def _lacks_a_driver(message: str) -> bool:
    library = re.match(r"ImportError: lib(\S+): cannot open shared object", message)
    return bool(library and library[1].lower().startswith(known_packages.DRIVER_LIBRARIES))


def _from_the_failing_line(attempt: Attempt, facts: WheelFacts) -> Condition | None:
    """Read the statement that failed, and the conditions around it."""
    is_in_wheel = module_at(attempt.file) and attempt.file in facts.wheel.installed_paths
    tree = parse_module(facts.source(attempt.file)) if is_in_wheel else None
    if not (tree and (around := statements_around(tree, attempt.line))):
        return None
    statement, tests = around[-1], [each.test for each in around if isinstance(each, ast.If)]
    is_on_purpose = isinstance(statement, ast.Raise) or attempt.error == "SystemExit"
    if isinstance(statement, ast.Assert) and facts.machine.decides(statement.test) is False:
        return NOT_FOR_HERE
    if is_on_purpose and facts.machine.branches_to(tree, attempt.line)[-1:] == [True]:
        return NOT_FOR_HERE
    on_the_line = [each for each in around if each is statement or each.lineno == attempt.line]
    header = [
        n for each in on_the_line for n in ast.iter_child_nodes(each) if not isinstance(n, ast.stmt)
    ]
    nodes = (
        node for part in (*header, *(tests if is_on_purpose else ())) for node in ast.walk(part)
    )
    if attempt.error == "IndexError" and "sys.argv[" in ast.unparse(statement):
        return NO_LIBRARY_CODE
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    if attempt.error == "NameError":
        used &= set(re.findall(r"name '(\w+)'", attempt.message))
    elif not (is_on_purpose or "NoneType" in attempt.message or attempt.error == "AssertionError"):
        used = set()
    if used & _optional_names(tree, facts):
        return LACKS_A_PACKAGE
    says_unavailable = attempt.error in ("ImportError", "ModuleNotFoundError", "SkipTest")
    looks_for_a_file = any(_FILE_TEST.search(ast.unparse(each)) for each in tests)
    is_conditional = is_on_purpose and len(around) > 1 and not looks_for_a_file
    return DECLINES if says_unavailable and is_conditional and not attempt.root else None


def _optional_names(tree: ast.Module, facts: WheelFacts) -> set[str]:
    """Return the names that a `try` binds, if it imports a package that is not installed."""
    names = set[str]()
    for statement in (each for each in tree.body if isinstance(each, ast.Try)):
        nodes = list(ast.walk(statement))
        aliases = [each for each in nodes if isinstance(each, ast.alias)]
        modules = [a.name for n in nodes if isinstance(n, ast.Import) for a in n.names]
        modules += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        packages = {each.partition(".")[0] for each in modules}
        if any(not (is_standard(each) or facts.can_import(each)) for each in packages):
            names |= {each.asname or each.name.partition(".")[0] for each in aliases}
            names |= {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    return names
