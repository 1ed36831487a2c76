"""Names that a function or a stub uses, and that nothing defines."""

import ast
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tftool.checks import define
from tftool.policy import FAIL, NEW, OTHERWISE, WARN
from tftool.results import Result
from tftool.smoke.claims.reading import CodeToRead, history, look_up
from tftool.smoke.claims.trials import install_trial
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.outline import Function, callee
from tftool.wheels.source.platform_guards import is_dead_code
from tftool.wheels.source.ruff import RuffFailedError, run_ruff
from tftool.wheels.source.text import parse_module, read_source

_ONLY_FOR_TYPES = "only an annotation in the code uses it"
UNDEFINED = define(
    "claims.undefined-name",
    """Each name that a function uses is defined.

    Importing a module does not run its functions, so a misspelt name or a lost import shows only
    when users call one. ruff finds such names, and each is then looked up in the imported module. A
    line with `# noqa: F821` does not count. The subject is `module:name`.

    Fix: Import or define the name, or correct its spelling.
    """,
    {_ONLY_FOR_TYPES: WARN, NEW: FAIL, OTHERWISE: WARN},
)
STUB = define(
    "claims.stub",
    """A stub uses no undefined name, and declares no public name that its module lacks.

    Type checkers trust a stub. With an undefined name they lose the type, and with a name too many
    they accept code that fails. The subject is `module:name`.

    Fix: Correct the stub, or define the name in the module.
    """,
    {NEW: FAIL, OTHERWISE: WARN},
)
_ONLY_IN_STUBS = re.compile(r"Protocol|TypedDict|type_check_only|TypeAlias")


@dataclass(frozen=True)
class _Name:
    module: str
    name: str
    file: str
    line: int


def check_undefined_names(code: CodeToRead) -> Iterator[Result]:
    """Report the undefined names in the code and in the stubs, and the stubs' names too many."""
    task, old = code.task, code.previous
    undefined = _undefined(task.wheel, [*code.files, *code.stubs], task.run.scratch)
    declared = list(_declared_in(task.wheel, code.stubs))
    in_code = [each for each in undefined if each.file.endswith(".py")]
    absent = _absent(code, [*in_code, *declared])
    found = [e for e in undefined if e not in in_code or e in absent] + [
        e for e in declared if e in absent
    ]
    # A name that has only moved to another file is old too.
    old_files = [
        f for f in (old.installed_paths if old and found else ()) if f.endswith((".py", ".pyi"))
    ]
    suspects = [f for f in old_files if old and any(e.name in read_source(old, f) for e in found)]
    before = _undefined(old, suspects, task.run.scratch) if old else []
    for each in found:
        if each in declared:
            is_old = _was_declared_and_absent(each, code)
            message = "The stub declares it, and the module does not have it."
        else:
            is_old = any(_is_the_same(each, was, task.wheel) for was in before)
            message = f"The name `{each.name}` is not defined."
        check, facts = STUB, history(old, is_old=is_old)
        if each in in_code:
            use = _kind_of_use(each, task.wheel)
            if use == "never":
                continue
            check, facts = UNDEFINED, {**facts, _ONLY_FOR_TYPES: use == "annotation"}
        yield check.found(
            f"{each.module}:{each.name}", message, facts, file=each.file, line=each.line
        )


def _is_the_same(now: _Name, was: _Name, wheel: Wheel) -> bool:
    return now.name == was.name and (now.file == was.file or was.file not in wheel.installed_paths)


def _module_of(file: str) -> str:
    module = module_at(re.sub(r"^(\w+)-stubs/", r"\1/", file.removesuffix("i")))
    return module.name if module else ""


def _undefined(wheel: Wheel, files: list[str], scratch: Path) -> list[_Name]:
    """Return the first use of each undefined name in each file."""
    if not files:
        return []
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(read_source(wheel, file), encoding="utf-8")
    found: dict[tuple[str, str], _Name] = {}
    try:
        complaints = run_ruff(folder, ["--select=F821", "--target-version=py314"])
    except RuffFailedError:
        return []  # the audit reports that
    for each in complaints:
        if name := re.match(r"Undefined name `(\w+)`", each.message):
            use = _Name(_module_of(each.file), name[1], each.file, each.line)
            found.setdefault((each.file, name[1]), use)
    return list(found.values())


def _declared_in(wheel: Wheel, stubs: Iterable[str]) -> Iterator[_Name]:
    """Yield the public names that stubs declare on every system, and not only for type checkers."""
    for file in stubs:
        tree, module = parse_module(read_source(wheel, file)), _module_of(file)
        names: dict[str, int] = {}
        for node in tree.body if tree and module in wheel.modules else ():
            marks = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
            if isinstance(node, ast.AnnAssign):
                name, marks = callee(node.target), [node.annotation]
            else:
                name = node.name if isinstance(node, ast.ClassDef | Function) else "_"
            if name[:1] != "_" and not any(_ONLY_IN_STUBS.match(callee(each)) for each in marks):
                names.setdefault(name, node.lineno)
        yield from (_Name(module, name, file, line) for name, line in names.items())


def _absent(code: CodeToRead, names: list[_Name]) -> set[_Name]:
    """Return the names that neither their module nor the built-ins have, once it is imported.

    In a module that does not import, only what ruff has found counts.
    """
    paths = [
        path for e in names for path in (e.module, f"{e.module}.{e.name}", f"builtins.{e.name}")
    ]
    errors = look_up(install_trial(code.task), paths) if paths else {}
    return {
        each
        for each in names
        if f"{each.module}.{each.name}" in errors and f"builtins.{each.name}" in errors
        if each.module not in errors or each.file.endswith(".py")
    }


def _was_declared_and_absent(name: _Name, code: CodeToRead) -> bool:
    task, path = code.task.previous(), f"{name.module}.{name.name}"
    if not (task and name.file in task.wheel.installed_paths):
        return False
    was_declared = any(each.name == name.name for each in _declared_in(task.wheel, [name.file]))
    return was_declared and path in look_up(install_trial(task), [path])


def _kind_of_use(name: _Name, wheel: Wheel) -> str:
    """Return whether code runs the name, only an "annotation" has it, or it "never" runs."""
    if not (tree := parse_module(read_source(wheel, name.file))):
        return "code"
    annotations = (
        getattr(n, field, None) for n in ast.walk(tree) for field in ("annotation", "returns")
    )
    for_types = {id(node) for each in annotations if each for node in ast.walk(each)}
    uses = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name.name]
    lines = [each.lineno for each in uses if id(each) not in for_types]
    if not lines:
        return "annotation"
    return "never" if all(is_dead_code(tree, line) for line in lines) else "code"
