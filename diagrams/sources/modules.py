"""The modules of a wheel or a source tree, and which import which. Nothing is run."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool.config import read_toml
from tftool.tasks import raise_if_cancelled
from tftool.wheels.archive.modules import Module, find_modules, is_public, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.text import MAX_SOURCE_SIZE, read_source, without_text

_IMPORT = re.compile(r"import(?<!\wimport)[ \t]+((?:[\w., \t]|\\\n)+)")
_FROM = re.compile(
    r"from(?<!\wfrom)[ \t]*([\w.]+?)[ \t\\\n]*\bimport\b[ \t\\\n]*(\([^)]*|(?:[^\n;\\]|\\\n)*)"
)
_DEFINITION = re.compile(r"\n(?:def |class |@)")
_FOR_TYPE_CHECKERS = re.compile(
    r"^([ \t]*)if [\w.]*TYPE_CHECKING:.*\n(?:\1[ \t)].*\n|[ \t]*\n)*", re.MULTILINE
)
# A `package.test` without tests in it is for its users, and stays.
_TESTS = re.compile(r"(^|\.)(tests|conftest)(\.|$)|^test(\.|$)|\.(test_\w+|\w+_test)$")
_NOT_CODE = re.compile(
    r"build|dist|scripts|tools|venv|env|node_modules|site-packages|noxfile|tasks"
)


@dataclass(frozen=True)
class Imports:
    name: str
    modules: dict[str, frozenset[str]]
    """What each imports, of the others. Tests are left out."""


def imports_of_wheel(wheel: Wheel) -> Imports:
    with wheel.path.open("rb") as archive:
        code = find_modules(path for path in wheel.installed_paths if path.endswith(".py"))
        texts = {name: read_source(wheel, archive, module.path) for name, module in code.items()}
    return _link(wheel.name, wheel.modules, texts)


def imports_of_tree(folder: Path, name: str) -> Imports | None:
    """None if its packages cannot be found without a build."""
    files = {path: file for prefix, root in _roots(folder) for path, file in _files(root, prefix)}
    modules, texts = find_modules(files), {}
    for module in modules.values():
        with suppress(OSError):
            if not module.is_extension and files[module.path].stat().st_size <= MAX_SOURCE_SIZE:
                texts[module.name] = files[module.path].read_text("utf-8-sig", errors="replace")
    return _link(name, modules, texts) if modules else None


def _roots(folder: Path) -> list[tuple[str, Path]]:
    """Each file or folder of code, with the path that it has once it is installed."""
    if (folder / "__init__.py").is_file():
        return [(folder.resolve().name, folder)]
    mapping = read_toml(folder / "pyproject.toml")
    for key in ("tool", "setuptools", "package-dir"):
        mapping = mapping[key] if isinstance(mapping.get(key), dict) else {}
    roots = [(name.replace(".", "/"), folder / str(path)) for name, path in mapping.items() if name]
    for parent in () if roots else (str(mapping.get("", "src")), ".", "python", "lib"):
        found = [
            p
            for p in sorted((folder / parent).glob("*"))
            if p.stem.isidentifier() and is_public(p.stem) and not _NOT_CODE.fullmatch(p.stem)
        ]
        packages = [
            p
            for p in found
            if (p / "__init__.py").is_file() or (parent == "src" and any(p.glob("*/__init__.py")))
        ]
        modules = [p for p in found if p.suffix == ".py"] if parent != "." or not packages else []
        if packages or (modules and not roots):
            roots = [(path.name, path) for path in (*packages, *modules)]
        if packages:
            break
    return roots


def _files(root: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    if root.is_file():
        yield prefix, root
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = filter(str.isidentifier, subfolders)
        inside = Path(prefix, Path(folder).relative_to(root))
        yield from (
            (f"{inside}/{name}", Path(folder, name)) for name in names if name.endswith(".py")
        )


def _link(name: str, modules: Mapping[str, Module], texts: Mapping[str, str]) -> Imports:
    own = {each for each in modules if not _TESTS.search(each)}
    linked = {}
    for module in sorted(own):
        raise_if_cancelled()
        named = imported_names(texts.get(module, ""), modules[module])
        nearest = (next((e for e in (n, *parents(n)[-1:]) if e in modules), module) for n in named)
        linked[module] = frozenset(own.intersection(nearest)) - {module}
    return Imports(name, linked)


def imported_names(source: str, module: Module) -> set[str]:
    """Absolute: `from a import b` is `a.b`, and `import a` is `a.*`. The file need not parse."""
    # Most of a module lies below its last import. The quotes end a string that the cut is in.
    rest = _DEFINITION.search(source, max(0, source.rfind("import")))
    code = without_text(source[: rest.start()] + "\n\"\"\"'''" if rest else source) + "\n"
    code = _FOR_TYPE_CHECKERS.sub("", code) if "TYPE_CHECKING" in code else code
    names: set[str] = set()

    def take_from(match: re.Match[str]) -> str:
        rest, parts = match[1].lstrip("."), module.name.split(".")
        level = len(match[1]) - len(rest)
        base = parts[: len(parts) - level + module.is_package] if level else []
        names.update(".".join([*base, *filter(None, [rest]), each]) for each in _listed(match[2]))
        return ""

    for listed in _IMPORT.findall(_FROM.sub(take_from, code)):
        names.update(f"{each}.*" for each in _listed(listed))
    return names


def _listed(text: str) -> list[str]:
    return [
        words[0]
        for part in text.strip("(").split(",")
        if (words := part.replace("\\", " ").split())
    ]
