"""The importable modules of a wheel, and what their names say about them."""

import keyword
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

DRIVER_LIBRARY = re.compile(
    r"lib(cuda\.|nvidia-|nvcuvid|OpenCL|vulkan|EGL|OpenGL|GLX|amdhip|ze_loader|ibverbs|rdmacm|mpi)"
)
"""These belong to the machine, and no wheel may bundle them."""

_MODULE_FILE = re.compile(r"(\w+)(\.py|(?:\.(?:abi3|cp|pypy|graalpy)[\w-]*)?\.(?:so|pyd))")
_FOR_DEVELOPERS = re.compile(
    r"(\w*_)?(tests?|benchmarks?|examples|demos)|_*(test|bench|example)(_\w*)?"
    r"|_*(testsuite|testdata|conftest|setup|samples|docs?|fixtures?)",
    re.IGNORECASE,
)
_NOT_FOR_IMPORT = re.compile(r"\w*templates|__main__")
_STRAYS = ("test", "tests", "docs", "examples", "benchmarks", "conftest", "setup")
_VENDORED = re.compile(r"vendor(ed)?|third_party|extern(als?)?|\w*__mypyc")
_DYNAMIC_NAMES = re.compile(
    rb"import\s*\*|__getattr__|globals\(|locals\(|vars\(|exec\(|sys\.modules"
)


@dataclass(frozen=True)
class Module:
    name: str
    path: str
    suffix: str
    is_package: bool

    @property
    def is_extension(self) -> bool:
        return self.suffix != ".py"

    @property
    def proof(self) -> bytes | None:
        """A plain `.so` may be any library. It is a module only if it holds this symbol's name."""
        return f"PyInit_{self.name.rpartition('.')[2]}\0".encode() if self.suffix == ".so" else None


def find_modules(paths: Iterable[str]) -> dict[str, Module]:
    """Modules by dotted name. Of two with one name, the one that Python would import."""
    found = filter(None, map(module_at, paths))
    by_precedence = sorted(found, key=lambda m: (m.name, m.is_package, m.is_extension))
    return {module.name: module for module in by_precedence}


def module_at(path: str) -> Module | None:
    *folders, file = path.split("/")
    match = _MODULE_FILE.fullmatch(file)
    if not match or (match[2] == ".so" and file.startswith("lib")):
        return None
    parts = folders if match[1] == "__init__" else [*folders, match[1]]
    if not parts or not all(p.isidentifier() and not keyword.iskeyword(p) for p in parts):
        return None
    return Module(".".join(parts), path, match[2], match[1] == "__init__")


def top_level_modules(modules: Mapping[str, Module], project: str) -> list[str]:
    """What users import first, such as `yaml` or `google.protobuf`; the main one leads."""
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
    """`a` and `a.b` for `a.b.c`."""
    return [name[: dot.start()] for dot in re.finditer(r"\.", name[:1024])]


def is_in_package(module: Module, modules: Mapping[str, Module]) -> bool:
    """False below a package's folder that has no `__init__.py`, which tends to hold data."""
    is_package = [parent in modules for parent in parents(module.name)]
    return is_package == sorted(is_package)


def is_for_developers(name: str) -> bool:
    """Tests, examples and build scripts in a package. Users do not miss them."""
    return any(map(_FOR_DEVELOPERS.fullmatch, name.split(".")[1:]))


def is_auxiliary(name: str) -> bool:
    """Shipped, but not for import."""
    return is_for_developers(name) or any(map(_NOT_FOR_IMPORT.fullmatch, name.split(".")[1:]))


def is_for_users(name: str) -> bool:
    """Code that may run for them, by an import or by `python -m`."""
    return not is_auxiliary(name.removesuffix(".__main__"))


def is_auxiliary_path(path: str) -> bool:
    return is_auxiliary(path.rpartition("/")[0].replace("/", "."))


def is_public(name: str) -> bool:
    """A project may call itself `pytest_benchmark`, so less is read into the first part."""
    parts = name.split(".")
    is_private = any(part[0] == "_" or _VENDORED.fullmatch(part) for part in parts)
    return not (is_private or parts[0] in _STRAYS or is_auxiliary(name))


def surely_lacks(source: bytes, name: str) -> bool:
    """Whether a module with this source cannot have the attribute, whatever is installed."""
    word = re.escape(name.encode())
    is_mentioned = re.search(rb"%s(?<!\w%s)(?!\w)" % (word, word), source)
    return not is_mentioned and not _DYNAMIC_NAMES.search(source)
