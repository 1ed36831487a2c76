"""Which of a wheel's files are importable modules, judged by their paths."""

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

_MODULE_FILE = re.compile(r"(\w+)(\.py|(?:\.(?:abi3|cp|pypy|graalpy)[\w-]*)?\.(?:so|pyd))")


@dataclass(frozen=True)
class Module:
    """A file that Python can import. For a package, this is its `__init__` file."""

    name: str
    path: str
    suffix: str
    is_package: bool

    @property
    def is_extension(self) -> bool:
        return self.suffix != ".py"

    @property
    def entry_symbols(self) -> tuple[bytes, ...]:
        """A plain `.so` file is a module, and not just a library, if it holds one of these."""
        if self.suffix != ".so":
            return ()
        name = self.name.rpartition(".")[2]
        return f"PyInit_{name}\0".encode(), f"PyModExport_{name}\0".encode()


def find_modules(paths: Iterable[str]) -> dict[str, Module]:
    """Return the modules by dotted name. If two share a name, keep the one that Python imports."""
    found = filter(None, map(module_at, paths))
    by_precedence = sorted(found, key=lambda m: (m.name, m.is_package, m.is_extension))
    return {module.name: module for module in by_precedence}


def module_at(path: str) -> Module | None:
    """Return the module that a path in site-packages holds, or None if it cannot be imported."""
    *folders, file = path.split("/")
    match = _MODULE_FILE.fullmatch(file)
    if not match or (match[2] == ".so" and file.startswith("lib")):
        return None
    is_package = match[1] == "__init__"
    parts = folders if is_package else [*folders, match[1]]
    if not parts or not all(p.isidentifier() and not keyword.iskeyword(p) for p in parts):
        return None
    return Module(name=".".join(parts), path=path, suffix=match[2], is_package=is_package)


def top_level_modules(modules: Mapping[str, Module], project: str) -> list[str]:
    """Return what users import first, such as `yaml` or `google.protobuf`. The main one leads."""
    roots = [name for name in modules if not any(parent in modules for parent in parents(name))]
    own_name = project.replace("-", "_")
    return sorted(
        roots,
        key=lambda name: (
            name.lower().replace(".", "_") != own_name,
            name.lower() not in own_name,
            name.startswith("_"),
            name.count("."),
            name,
        ),
    )


def parents(name: str) -> list[str]:
    """Return the packages above a module: `a` and `a.b` for `a.b.c`."""
    return [name[: dot.start()] for dot in re.finditer(r"\.", name[:1024])]


def with_ancestors(folder: str) -> list[str]:
    """Return `a`, `a/b` and `a/b/c` for the folder `a/b/c`."""
    return [folder[: end.start()] for end in re.finditer(r"/|$", folder[:1024])]


def is_within(name: str, package: str) -> bool:
    """Return whether a dotted name is the package itself or lies below it."""
    return f"{name}.".startswith(f"{package}.")


def is_in_package(module: Module, modules: Mapping[str, Module]) -> bool:
    """Return False if a folder without `__init__.py` lies between the module and its package.

    Such a folder tends to hold data. Folders above the first package are namespaces, and are fine.
    """
    is_package = [parent in modules for parent in parents(module.name)]
    return is_package == sorted(is_package)
