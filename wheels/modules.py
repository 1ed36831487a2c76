"""The importable modules of a wheel, told from its paths."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tftool.wheels.wheel import Wheel

_MODULE_FILE = re.compile(r"(\w+)(?:\.py|(\.[\w-]+)?\.(so|pyd))")
_NOT_FOR_IMPORT = re.compile(
    r"_.*|tests?|test_?suite|test_.*|.*_tests?|conftest|setup|examples?|docs?|benchmarks?|.*__mypyc"
)


@dataclass(frozen=True)
class Module:
    name: str
    path: str
    is_package: bool
    is_extension: bool


def find_modules(paths: Iterable[str]) -> dict[str, Module]:
    """Modules by dotted name. Of two with one name, the one that Python would import."""
    found = filter(None, map(module_at, paths))
    by_precedence = sorted(found, key=lambda m: (m.name, m.is_package, m.is_extension))
    return {module.name: module for module in by_precedence}


def module_at(path: str) -> Module | None:
    *folders, file = path.split("/")
    match = _MODULE_FILE.fullmatch(file)
    if not match:
        return None
    stem, tag, native = match.groups()
    if native and (tag and not re.match(r"\.(abi3|cp|pypy|graalpy)", tag)):
        return None
    if native == "so" and not tag and stem.startswith("lib"):
        return None
    parts = folders if stem == "__init__" else [*folders, stem]
    if not parts or not all(p.isidentifier() and not keyword.iskeyword(p) for p in parts):
        return None
    return Module(".".join(parts), path, stem == "__init__", bool(native))


def top_level_modules(wheel: Wheel) -> list[str]:
    """What users import first, such as `yaml` or `google.protobuf`; the main one leads."""
    modules = find_modules(wheel.installed_paths)
    roots = [name for name in modules if not any(parent in modules for parent in parents(name))]
    own_name = wheel.name.replace("-", "_")
    return sorted(
        roots,
        key=lambda name: (
            name.lower().replace(".", "_") != own_name,
            name.lower() not in own_name,
            name.startswith("_"),
            name,
        ),
    )


def parents(name: str) -> list[str]:
    """`a` and `a.b` for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def is_public(name: str) -> bool:
    """False for what users do not import: private modules, tests, examples, build scripts."""
    return not any(map(_NOT_FOR_IMPORT.fullmatch, name.split(".")))
