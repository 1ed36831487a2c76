"""Finding the tests in a source tree."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from tftool.config import TestsConfig
from tftool.smoke.testing.project_files import pytest_settings
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.role import MAYBE_EXAMPLES, MAYBE_TESTS

_PYTEST_NAMES = ("test_*.py", "*_test.py")
_UNITTEST_NAME = re.compile(r"(?i)(\w*test\w*)\.py")
_OF_OTHERS = re.compile(r"\..*|_?vendor(ed)?|third[_-]?party|extern(al)?|deps|node_modules")


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The tests of one release, and the files around them."""

    tree: SourceTree
    wheel: Wheel
    """The wheel that was built from these files."""
    config: TestsConfig
    paths: tuple[str, ...]
    """The folders and files to give pytest."""
    test_files: tuple[str, ...]
    options: tuple[str, ...] = ()
    """The options without which pytest would not find all the test files."""
    disabled_plugins: tuple[str, ...] = ()
    """The plug-ins with which pytest turned out not to start."""

    @cached_property
    def settings(self) -> dict[str, str]:
        return pytest_settings(self.tree)

    @cached_property
    def code(self) -> dict[str, str]:
        """The text of the test files, and of the Python files that support them."""
        tests = set(self.test_files)
        return {
            file: self.tree.read(file)
            for file in self.tree.files
            if file.endswith(".py")
            and (file in tests or file == "conftest.py" or self._supports_tests(file))
        }

    def _supports_tests(self, file: str) -> bool:
        return is_for_tests(file) and _lies_in(file, self.paths)


def is_for_tests(path: str) -> bool:
    """Return whether a file is named as a test is, or lies in a folder that is."""
    parts = path.removesuffix(".py").split("/")
    return parts[-1] == "conftest" or any(map(_is_named_for_tests, parts))


def find_suite(tree: SourceTree, wheel: Wheel, config: TestsConfig) -> Suite | None:
    """Return a tree's tests, or None if it has none."""
    settings = pytest_settings(tree)
    patterns = settings.get("python_files", "").split() or list(_PYTEST_NAMES)
    named = [file for file in tree.files if _matches(file, patterns)]
    unusual = [] if "python_files" in settings else _unittest_files(tree, set(named))
    candidates = sorted([*named, *unusual])

    configured = [posixpath.normpath(path) for path in config.paths]
    paths = _existing(configured or settings.get("testpaths", "").split(), tree)
    if not paths and not configured:
        paths = _usual_places(
            [f for f in candidates if not _is_only_a_helper(f, tree, wheel)], wheel
        )
    files = tuple(file for file in candidates if _lies_in(file, paths) or file in paths)
    has_doctests = "--doctest" in " ".join([settings.get("addopts", ""), *config.args])
    if not paths or not (files or configured or has_doctests):
        return None
    names = sorted({posixpath.basename(file) for file in unusual if file in files})
    options = ("-o", f"python_files={' '.join([*patterns, *names])}") if names else ()
    return Suite(
        tree=tree, wheel=wheel, config=config, paths=tuple(paths), test_files=files, options=options
    )


def _is_named_for_tests(name: str) -> bool:
    return bool(MAYBE_TESTS.fullmatch(name) or re.fullmatch(r"testing|unittests?|tests_\w+", name))


def _is_only_a_helper(file: str, tree: SourceTree, wheel: Wheel) -> bool:
    """A package may offer its users a `test_utils.py`, which holds no test."""
    is_shipped = file.removeprefix("src/") in wheel.installed_paths
    return is_shipped and not re.search(r"(?m)^\s*(async )?def test|^class .*Test", tree.read(file))


def _matches(file: str, patterns: Iterable[str]) -> bool:
    name = posixpath.basename(file)
    return file.endswith(".py") and any(
        fnmatchcase(f"/{file}", f"*/{each}") if "/" in each else fnmatchcase(name, each)
        for each in patterns
    )


def _unittest_files(tree: SourceTree, known: set[str]) -> list[str]:
    """Return the files such as `tests.py` that unittest would run, and pytest would not."""
    return [
        file
        for file in tree.files
        if file not in known
        and _UNITTEST_NAME.fullmatch(posixpath.basename(file))
        and (is_for_tests(file) or "/" not in file)
        and not file.endswith("conftest.py")
        and re.search(r"(?m)^class .*Test.*\):[\s\S]*^\s+(async )?def test", tree.read(file))
    ]


def _existing(patterns: Iterable[str], tree: SourceTree) -> list[str]:
    inside = (each for each in patterns if not each.startswith(("/", "..")))
    found = (
        [tree.root] if pattern.strip("/") == "." else sorted(tree.root.glob(pattern))
        for pattern in inside
    )
    return [str(path.relative_to(tree.root)) for paths in found for path in paths]


def _lies_in(file: str, folders: Iterable[str]) -> bool:
    return any(folder == "." or file.startswith(f"{folder}/") for folder in folders)


def _usual_places(test_files: list[str], wheel: Wheel) -> list[str]:
    """Return the outermost test folders. Those at the top or in the package are preferred."""
    packages = {path.partition("/")[0] for path in wheel.installed_paths}
    usual, others = set[str](), set[str]()
    for file in test_files:
        parts = file.split("/")
        depth = next((n for n, part in enumerate(parts) if _is_named_for_tests(part)), len(parts))
        above = parts[:depth][: len(parts) - 1]
        place = "/".join(parts[: depth + 1])
        if not any(_OF_OTHERS.fullmatch(part) or MAYBE_EXAMPLES.fullmatch(part) for part in above):
            is_usual = not above or packages.intersection(above[:2])
            (usual if is_usual else others).add(place)
    return sorted(usual or others)
