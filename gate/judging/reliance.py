"""Signs that users rely on a name."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from tftool.results import Result, Status
from tftool.smoke.testing.dependents.names import NAME
from tftool.smoke.testing.suite import is_for_tests
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.modules import is_within, module_at, parents, top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import PublicName
from tftool.wheels.compare.rule import WheelPair
from tftool.wheels.source.text import parse_module
from tftool.wheels.source.tree import is_often_generated

_DOCS = re.compile(
    r"(?i)(readme[^/]*|(docs?|documentation|examples?)/.*\.(md|mdx|rst|txt|py|ipynb))"
)
_CHANGELOG = re.compile(r"(?i)change(log|s)|history|news|release|whats.?new")
_CHANGELOG_HEADING = re.compile(r"(?im)^#* *(?:change ?log|changes|history|release notes) *$")
_DOTTED = re.compile(r"\.?[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_FROM_IMPORT = re.compile(r"from ([\w.]+) import (\([^()]*\)|.*)")
# Sphinx's and mkdocstrings' ways to document all that is in a module or a class.
_WHOLE = re.compile(
    r"\.\. auto(?:module|class|exception):: +([\w.]+)\s*\n(?: +:.*\n)*? +:members: *$"
    r"|^::: +([\w.]+)",
    re.MULTILINE,
)
_LARGEST_FILE, _LONGEST_CALL = 2 * 1024**2, 1000


class _Texts:
    """Files, searched for the names that they use."""

    def __init__(self, files: Iterable[tuple[str, str]]) -> None:
        self._files_with: dict[str, set[str]] = defaultdict(set)
        self._whole: dict[str, str] = {}
        self._texts = list(files)
        for file, text in self._texts:
            names = set(_DOTTED.findall(text))
            for module, taken in _FROM_IMPORT.findall(text):
                names.update(f"{module}.{name}" for name in re.findall(r"\w+", taken))
            for name in names:
                parts = name.split(".")[:20]
                pairs = map(".".join, pairwise(parts))
                for key in (*parts, *pairs, *(f".{part}" for part in parts[1:])):
                    self._files_with[key].add(file)
            self._whole |= {sphinx or mkdocs: file for sphinx, mkdocs in _WHOLE.findall(text)}

    def file_with(self, path: str, *, is_member: bool) -> str:
        """Return a file that has the name together with its module or its class, or ""."""
        *_, owner, name = ["", *path.split(".")]
        files = set(self._files_with.get(f"{owner}.{name}", ()))
        # An ordinary word such as `load` could be anybody's, unless it is called on an object.
        is_distinctive = re.search("_|[a-z][A-Z]", name)
        if is_member or is_distinctive:
            word = name if is_distinctive else f".{name}"
            files |= self._files_with.get(word, set()) & self._files_with.get(owner, set())
        return min(files, default="")

    def file_that_passes(self, function: str, count: int) -> str:
        """Return a file with a call of the function that has this many positional arguments."""
        for file, text in self._texts:
            for call in re.finditer(rf"(?<!def )(?<!class )\b{re.escape(function)}\(", text):
                if _positional_arguments(text[call.end() : call.end() + _LONGEST_CALL]) >= count:
                    return file
        return ""

    def file_with_all_of(self, path: str, *, is_member: bool) -> str:
        """Return a file that documents everything in the name's class or module, or ""."""
        owners = parents(path)[-2:] if is_member else parents(path)[-1:]
        return next((self._whole[each] for each in owners if each in self._whole), "")


class Reliance:
    """Looks for a sign that users rely on a name. What is slow to read is read only if needed."""

    def __init__(
        self,
        pair: WheelPair,
        *,
        old_tree: Callable[[], SourceTree | None],
        new_tree: Callable[[], SourceTree | None],
        dependents: Callable[[], Iterable[Result]],
    ) -> None:
        self._pair, self._old_tree, self._new_tree = pair, old_tree, new_tree
        self._dependents = dependents

    def sign(self, api: PublicName) -> str:
        """Return a sentence that gives the first sign, or "" if there is none."""
        return next(self._signs(api), "")

    def sign_of_passing(self, api: PublicName, position: int) -> str:
        """Return a sentence that shows a call with an argument in this position, or ""."""
        names = sorted({path.removesuffix(".__init__").rpartition(".")[2] for path in api.paths})
        for texts in (self._docs, self._tests):
            for file in filter(None, (texts.file_that_passes(name, position) for name in names)):
                return f"A call in {file} passes that argument by position."
        return next(self._dependents_of(api), "")

    def sign_of_accident(self, api: PublicName) -> str:
        """Return a sentence that shows that the build lost a module, or "" if nothing does."""
        if not api.is_whole_module:
            return ""
        if self._new_readme.file_with(api.paths[0], is_member=False):
            return "The new README still uses it."
        module, tree = self._pair.old.modules.get(api.paths[0]), self._new_tree()
        if module and tree and not {module.path, f"src/{module.path}"}.isdisjoint(tree.files):
            return "It is still in the source, so the build left it out."
        return ""

    def _signs(self, api: PublicName) -> Iterator[str]:
        names = self._pair.old_api.sources.names
        is_member = api.paths[0].rpartition(".")[0] not in names
        it = "Its class" if is_member else "It"
        if api.is_whole_module and not self._was_left_over(api.paths[0]):
            yield "It is a whole public module."
        if not (api.is_incidental or api.is_whole_module):
            if api.is_exported:
                yield f"{it} is exported."
            modules = (next(filter(names.__contains__, parents(p)[::-1]), "") for p in api.paths)
            if self._top_level.intersection(modules):
                yield f"{it} is at the top level."
        for path in api.paths:
            if file := self._declared_for_cython(path):
                yield f"It is declared in {file}, so compiled dependents look it up."
            if file := self._docs.file_with(path, is_member=is_member):
                yield f"It is documented in {file}."
            file = self._docs.file_with_all_of(path, is_member=is_member)
            if file and not api.is_incidental:
                yield f"It is documented in {file}, with all that is beside it."
            # An `__all__` says what is public, and a project's own tests reach beyond that.
            if not api.is_unlisted and (file := self._tests.file_with(path, is_member=is_member)):
                yield f"The previous release's {file} uses it."
        yield from self._dependents_of(api)

    def _dependents_of(self, api: PublicName) -> Iterator[str]:
        for each in self._dependents():
            dependent, _, used = each.subject.partition(":")
            is_finding = each.id == NAME.id and each.status in (Status.FAIL, Status.WARN)
            if is_finding and any(is_within(used, path) for path in api.paths):
                yield f"{dependent} uses it."

    @cached_property
    def _top_level(self) -> set[str]:
        old = self._pair.old
        return set(top_level_modules(old.modules, old.name))

    def _was_left_over(self, name: str) -> bool:
        """Return whether a module lay in the previous wheel though its source had been deleted."""
        module = self._pair.old.modules.get(name)
        if (
            not module
            or module.is_extension
            or module.is_package
            or is_often_generated(module.path)
        ):
            return False
        files = [f"/{file}" for file in tree.files] if (tree := self._old_tree()) else []
        package = f"/{posixpath.dirname(module.path)}/__init__.py"
        # A file with another suffix may be what the build made the module from.
        stem = f"/{module.path.removesuffix('py')}"
        return any(f.endswith(package) for f in files) and not any(stem in f for f in files)

    def _declared_for_cython(self, path: str) -> str:
        module, _, name = path.rpartition(".")
        file, sources = f"{module.replace('.', '/')}.pxd", self._pair.old_api.sources
        is_there = file in sources.wheel.installed_paths
        return file if is_there and re.search(rf"\b{name}\b", sources.text(file)) else ""

    @cached_property
    def _docs(self) -> _Texts:
        """The docs that users have read. The new ones stand in if those are not at hand."""

        def is_doc(file: str) -> bool:
            return bool(_DOCS.fullmatch(file)) and not _CHANGELOG.search(file)

        files = _read(self._old_tree(), is_doc)
        if not any("/" in file for file, _ in files):
            files += _read(self._new_tree(), is_doc)
        return _Texts([*files, _readme(self._pair.old)])

    @cached_property
    def _new_readme(self) -> _Texts:
        return _Texts([_readme(self._pair.new)])

    @cached_property
    def _tests(self) -> _Texts:
        sources = self._pair.old_api.sources

        def is_test(file: str) -> bool:
            module = module_at(file.removeprefix("src/"))
            is_library = (
                module and module.name in sources.code and not sources.roles.is_test(module.name)
            )
            return file.endswith(".py") and is_for_tests(file) and not is_library

        files = _read(self._old_tree(), is_test)
        shipped = (each.path for name, each in sources.code.items() if sources.roles.is_test(name))
        return _Texts(files or ((path, sources.text(path)) for path in shipped))


def _positional_arguments(text: str) -> int:
    """Count them in the text that follows a call's opening bracket."""
    text = re.sub(r"\n *\.\.\. ", "\n", text)  # as a doctest goes on
    for bracket in re.finditer(r"\)", text):
        if tree := parse_module(f"call({text[: bracket.end()]}"):
            return len(next(each for each in ast.walk(tree) if isinstance(each, ast.Call)).args)
    return 0


def _readme(wheel: Wheel) -> tuple[str, str]:
    return "the README", _CHANGELOG_HEADING.split(wheel.metadata.get("description", ""))[0]


def _read(tree: SourceTree | None, is_wanted: Callable[[str], bool]) -> list[tuple[str, str]]:
    if not tree:
        return []
    paths = {file: tree.root / file for file in filter(is_wanted, tree.files)}
    small = (
        f for f, path in paths.items() if path.is_file() and path.stat().st_size < _LARGEST_FILE
    )
    return [(file, tree.read(file)) for file in small]
