"""Names that a function or a stub uses, and that nothing defines."""

import ast
import builtins
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool.checks import Check, define
from tftool.policy import FAIL, NEW, OTHERWISE, WARN, Facts
from tftool.results import Result
from tftool.smoke.claims.own_names import OwnNames
from tftool.smoke.claims.reading import CodeToRead, history, look_up
from tftool.smoke.claims.trials import install_trial
from tftool.smoke.task import SmokeTask
from tftool.wheels.archive.modules import Module, module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.outline import Outline, callee
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.source.conditions import Conditions
from tftool.wheels.source.platform_guards import is_dead_code, statements_around
from tftool.wheels.source.ruff import RuffFailedError, run_ruff
from tftool.wheels.source.text import Function, parse_module, read_source

_ONLY_FOR_TYPES = "only an annotation in the code uses it"
UNDEFINED = define(
    "claims.undefined-name",
    """Each name that a function uses is defined.

    Importing a module does not run its functions, so a misspelt name or a lost import shows only
    when users call one. ruff finds such names, and each is then looked up in the imported module.
    So is a name that a function takes from another of the wheel's modules. A line with
    `# noqa: F821` does not count. The subject is `module:name`.

    Fix: Import or define the name, correct its spelling, or raise `requires-python`.
    """,
    {_ONLY_FOR_TYPES: WARN, NEW: FAIL, OTHERWISE: WARN},
)
_DEFINED_SOMETIMES = "the module's code defines the name in some cases"
STUB = define(
    "claims.stub",
    """A stub uses no undefined name, and declares no public name that its module lacks.

    Type checkers trust a stub. With an undefined name they lose the type, and with a name too many
    they accept code that fails. The subject is `module:name`.

    Fix: Correct the stub, or define the name in the module.
    """,
    {_DEFINED_SOMETIMES: WARN, NEW: FAIL, OTHERWISE: WARN},
)
# The second is an import under `if TYPE_CHECKING:` that the code needs at run time. The third is a
# name that only an `import *` could bring.
_FROM_RUFF = re.compile(r"(?:Undefined name |Move import |(?=.*star imports))`(?:\w+\.)*(\w+)`")
_ASKS_FOR_A_HOST = re.compile(r"sys\.modules|globals\(\)|dir\(|ipython", re.IGNORECASE)
_ONLY_IN_STUBS = re.compile(r"Protocol|TypedDict|type_check_only|TypeAlias")


@dataclass(frozen=True)
class UsedName:
    """A name of a module, and the place that needs it."""

    module: str
    name: str
    file: str
    line: int
    may_come_by_star: bool = False

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}"

    def found_by(self, check: Check, message: str, facts: Facts) -> Result:
        """Return a check's finding about this name."""
        subject = f"{self.module}:{self.name}"
        return check.found(subject, message, facts, file=self.file, line=self.line)


def check_undefined_names(code: CodeToRead, oldest: SmokeTask) -> Iterator[Result]:
    """Report the names that functions and stubs use, and that are not defined."""
    wheel, old = code.task.wheel, code.previous
    found = _undefined(wheel, [*code.files, *code.stubs], code.task.run.scratch)
    in_code = [each for each in found if each.file.endswith(".py")]
    # A module may make a name at run time, or put it among the built-ins.
    errors = _errors(oldest, [p for e in in_code for p in (e.path, f"builtins.{e.name}")])
    # Only the imported module shows what `import *` has brought.
    found = [e for e in found if not e.may_come_by_star or _is_absent(errors.get(e.path, ""), e)]
    before = _undefined_before(found, code)
    for each in found:
        facts = history(old, is_old=each in before)
        message = f"The name `{each.name}` is not defined."
        if each.file.endswith(".pyi"):
            if not (hasattr(builtins, each.name) or _is_bound_in_the_stub(each, wheel)):
                yield each.found_by(STUB, message, facts)
        elif each.path in errors and f"builtins.{each.name}" in errors:
            # The smoke tests report a name that stops the import.
            stops_the_import = f"NameError: name '{each.name}'" in errors[each.path]
            use = _kind_of_use(each, wheel)
            if use != "never" and not (stops_the_import or _is_installed_later(each, code)):
                if hasattr(builtins, each.name):
                    message = f"Python {oldest.interpreter.label} does not have `{each.name}`."
                yield each.found_by(
                    UNDEFINED, message, {**facts, _ONLY_FOR_TYPES: use == "annotation"}
                )


def suspect_own_names(code: CodeToRead) -> list[UsedName]:
    """Return the names that functions take from other own modules, whose text lacks them."""
    wheel, old = code.task.wheel, code.previous
    if code.is_too_large:
        return []
    # A module that has lost a name breaks those that have not changed, too.
    files = code.files if wheel.is_large else code.all_files
    names = OwnNames(wheel, OwnNames(old) if old and wheel.is_large else None)
    return list({each[:2]: UsedName(*each) for each in names.absent(files)}.values())


def check_own_names(code: CodeToRead, found: list[UsedName]) -> Iterator[Result]:
    """Report the suspect names that the imported modules lack too."""
    old = code.previous
    errors = _errors(code.task, [each.path for each in found])
    absent = [each for each in found if _is_absent(errors.get(each.path, ""), each)]
    earlier = [each.file for each in absent if old and each.file in old.installed_paths]
    before = {each[:2] for each in OwnNames(old).absent(earlier)} if old else set()
    for each in absent:
        facts = history(old, is_old=(each.module, each.name) in before)
        yield each.found_by(
            UNDEFINED, f"A function uses `{each.path}`, which is not defined.", facts
        )


def check_stubs(code: CodeToRead) -> Iterator[Result]:
    """Report the public names that a stub declares, and its module does not have."""
    absent, old = _declared_and_absent(code.task, code.stubs), code.task.previous()
    files = [f for f in {each.file for each in absent} if old and f in old.wheel.installed_paths]
    before = {each.path for each in _declared_and_absent(old, files)} if old else set()
    for each in absent:
        module = code.task.wheel.modules[each.module]
        source = "" if module.is_extension else read_source(code.task.wheel, module.path)
        name = rf"\b{each.name}\b"
        is_bound = re.search(
            rf"(?m)^[ \t]+((def|class|global|from|import) .*{name}|{name} = )", source
        )
        facts = {**history(code.previous, is_old=each.path in before), _DEFINED_SOMETIMES: is_bound}
        yield each.found_by(STUB, "The stub declares it, and the module does not have it.", facts)


def _is_bound_in_the_stub(name: UsedName, wheel: Wheel) -> bool:
    """A stub may use a name above its definition, which ruff does not always allow for."""
    stub = Outline(
        Module(name=name.module, path=name.file, suffix=".pyi", is_package=False),
        read_source(wheel, name.file),
    )
    return name.name in stub.scope.bindings.keys() | stub.for_type_checkers.bindings.keys()


def _is_absent(error: str, name: UsedName) -> bool:
    return error.startswith("AttributeError") and f"'{name.name}'" in error


def _errors(task: SmokeTask, paths: list[str]) -> dict[str, str]:
    with suppress(NotInstallableError):  # other checks report that
        return look_up(install_trial(task), paths) if paths else {}
    return dict.fromkeys(paths, "")


def _declared_and_absent(task: SmokeTask, stubs: Iterable[str]) -> list[UsedName]:
    declared = list(_declared_in(task.wheel, stubs))
    errors = _errors(task, [path for each in declared for path in (each.module, each.path)])
    return [each for each in declared if each.path in errors and each.module not in errors]


def _undefined_before(names: list[UsedName], code: CodeToRead) -> set[UsedName]:
    """Return those that were undefined in the previous release too, in that file or a lost one."""
    old, wheel = code.previous, code.task.wheel
    if not (old and names):
        return set()
    lost = {
        f for f in old.installed_paths.keys() - wheel.installed_paths if f.endswith((".py", ".pyi"))
    }
    files = lost | (old.installed_paths.keys() & {each.file for each in names})
    wanted = {each.name for each in names}
    before = [e for e in _undefined(old, sorted(files), code.task.run.scratch) if e.name in wanted]
    # A name that `import *` may have brought was undefined only if the module lacked it.
    earlier, by_star = code.task.previous(), [each for each in before if each.may_come_by_star]
    errors = _errors(earlier, [each.path for each in by_star]) if earlier else {}
    before = [e for e in before if not e.may_come_by_star or e.path in errors]
    places = {(each.name, "" if each.file in lost else each.file) for each in before}
    return {each for each in names if {(each.name, each.file), (each.name, "")} & places}


def _module_of(file: str) -> str:
    module = module_at(re.sub(r"^(\w+)-stubs/", r"\1/", file.removesuffix("i")))
    return module.name if module else ""


def _undefined(wheel: Wheel, files: list[str], scratch: Path) -> list[UsedName]:
    """Return the first use of each undefined name in each file."""
    if not files:
        return []
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(read_source(wheel, file), encoding="utf-8")
    found: dict[tuple[str, str], UsedName] = {}
    try:
        # Each name that `import *` may bring takes an import, which is slow for a large wheel.
        rules = "F821,TC004" if wheel.is_large else "F405,F821,TC004"
        complaints = run_ruff(folder, [f"--select={rules}", "--target-version=py38"])
    except RuffFailedError:
        return []  # the audit reports that
    for each in complaints:
        if name := _FROM_RUFF.match(each.message):
            by_star = "star imports" in each.message
            use = UsedName(_module_of(each.file), name[1], each.file, each.line, by_star)
            found.setdefault((each.file, name[1]), use)
    return list(found.values())


def _declared_in(wheel: Wheel, stubs: Iterable[str]) -> Iterator[UsedName]:
    """Yield the public names that stubs declare on every system, and not only for type checkers."""
    for file in stubs:
        tree, module = parse_module(read_source(wheel, file)), _module_of(file)
        names: dict[str, int] = {}
        for node in (
            tree.body if tree and module in wheel.modules and "._" not in f".{module}" else ()
        ):
            marks = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
            if isinstance(node, ast.AnnAssign):
                name, marks = callee(node.target), [node.annotation]
            else:
                name = node.name if isinstance(node, ast.ClassDef | Function) else "_"
            if name[:1] != "_" and not any(_ONLY_IN_STUBS.match(callee(each)) for each in marks):
                names.setdefault(name, node.lineno)
        yield from (UsedName(module, name, file, line) for name, line in names.items())


def _kind_of_use(name: UsedName, wheel: Wheel) -> str:
    """Return whether code runs the name, only an "annotation" has it, or it "never" runs."""
    if not (tree := parse_module(read_source(wheel, name.file))):
        return "code"
    annotations = (
        getattr(n, field, None) for n in ast.walk(tree) for field in ("annotation", "returns")
    )
    for_types = {id(node) for each in annotations if each for node in ast.walk(each)}
    uses = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name.name]
    lines = [
        each.lineno for each in uses if id(each) not in for_types and type(each.ctx) is ast.Load
    ]
    if not lines:
        return "annotation"
    conditions = Conditions(ast.walk(tree))
    deleted = {
        callee(e) for node in ast.walk(tree) if isinstance(node, ast.Delete) for e in node.targets
    }

    def is_guarded(line: int) -> bool:
        around = statements_around(tree, line)
        if any(isinstance(each, Function) and each.name in deleted for each in around):
            return True  # it ran during the import, before the module deleted both
        tests = [each.test for each in around if isinstance(each, ast.If)]
        is_a_newer_built_in = hasattr(builtins, name.name)
        return is_dead_code(tree, line) or any(
            _ASKS_FOR_A_HOST.search(ast.unparse(test))
            or (is_a_newer_built_in and conditions.is_guard(test, ()))
            for test in tests
        )

    return "never" if all(map(is_guarded, lines)) else "code"


def _is_installed_later(name: UsedName, code: CodeToRead) -> bool:
    """Return whether some function puts the name among the built-ins, as `gettext.install` does."""
    installs = r"\.install\(" if name.name in ("_", "ngettext") else rf"builtins\W+{name.name}\b"
    return any(re.search(installs, read_source(code.task.wheel, file)) for file in code.files)
