"""Whether a source tree has tests. Which of them run is for pytest to say."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath

from tftool.config import TestsConfig
from tftool.smoke.testing.project_files import pytest_settings
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.declared import PROJECT_FILES
from tftool.wheels.source.role import MAYBE_TESTS

_PYTEST_NAMES = ("test_*.py", "*_test.py")
_UNITTEST_NAME = re.compile(r"(?i)\w*test\w*\.py")
_TEST_CASE = re.compile(r"(?m)^class \w+\([^)]*Test[\s\S]*^[ \t]+(async )?def test")
_ANY_TEST = re.compile(r"(?m)^[ \t]*(async )?def test")
_VENDORED = re.compile(r"_?vendor(ed)?|third[_-]?party|extern(al)?|deps")
_NEVER_COLLECTED = re.compile(r"(.*/)?(\.[^/]+|build|dist|node_modules|venv)/")


@dataclass(frozen=True, kw_only=True)
class Suite:
    """The tests of one release, and the files around them."""

    tree: SourceTree
    wheel: Wheel
    """The wheel that was built from these files."""
    config: TestsConfig
    paths: tuple[str, ...]
    """The folders and files to give pytest. Without any, it follows its own settings."""
    test_files: tuple[str, ...]
    """The files that pytest is likely to run. They show what to install before it can be asked."""
    unittest_files: tuple[str, ...] = ()
    """Those of them that unittest would run, and pytest would pass over."""
    other_projects: tuple[str, ...] = ()
    """The folders whose tests are another project's, unless pytest's `testpaths` say otherwise."""
    companions: tuple[Wheel, ...] = ()
    """The other wheels that these tests are for, if they are those of a workspace's root."""
    project: SourceTree | None = None
    """The project's own folder, if `tree` is that of its workspace."""
    more_lists_in: tuple[SourceTree, ...] = ()
    """Where else its requirements may be declared."""
    disabled_plugins: tuple[str, ...] = ()
    """The plug-ins with which pytest turned out not to start."""

    @property
    def home(self) -> SourceTree:
        """The files that the paths in the project's settings count from."""
        return self.project or self.tree

    @cached_property
    def settings(self) -> str:
        """pytest's settings, as lines of `key = value`."""
        return "\n".join(f"{key} = {value}" for key, value in pytest_settings(self.tree).items())

    @cached_property
    def code(self) -> dict[str, str]:
        """The text of the test files, and of the Python files that support them."""
        tests = set(self.test_files)
        places = self.paths or {file.partition("/")[0] for file in tests}

        def supports_tests(file: str) -> bool:
            is_another_test = _matches(file, _PYTEST_NAMES)
            is_near = file == "conftest.py" or _lies_in(file, places)
            return file.endswith(".py") and is_near and is_for_tests(file) and not is_another_test

        return {f: self.tree.read(f) for f in self.tree.files if f in tests or supports_tests(f)}


def is_for_tests(path: str) -> bool:
    """Return whether a file is named as a test is, or lies in a folder that is."""
    parts = path.removesuffix(".py").split("/")
    return parts[-1] == "conftest" or any(map(_is_named_for_tests, parts))


def find_suite(tree: SourceTree, wheel: Wheel, config: TestsConfig) -> Suite | None:
    """Return a tree's tests, or None if it has none."""
    settings = pytest_settings(tree)
    patterns = settings.get("python_files", "").split() or _PYTEST_NAMES
    named = [file for file in tree.files if _matches(file, patterns)]
    unusual = [] if "python_files" in settings else _unittest_files(tree, set(named))
    files = [
        each for each in sorted([*named, *unusual]) if not _is_only_a_helper(each, tree, wheel)
    ]

    paths = _existing(map(posixpath.normpath, config.paths), tree)
    others: list[str] = []
    if config.paths and not paths:
        return None
    if places := paths or _existing(settings.get("testpaths", "").split(), tree):
        files = [file for file in files if file in places or _lies_in(file, places)]
    else:
        files = [file for file in files if not _NEVER_COLLECTED.match(file)]
        others = _other_projects(files, tree)
        files = [file for file in files if not _lies_in(file, others)]
        paths = [] if settings else _folder_with_settings(files, tree)
    if not (files or paths or _may_collect_other_files(tree, config)):
        return None
    return Suite(
        tree=tree,
        wheel=wheel,
        config=config,
        paths=tuple(paths),
        test_files=tuple(files),
        unittest_files=tuple(sorted(set(unusual).intersection(files))),
        other_projects=tuple(others),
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
    """Return the files such as `tests.py` that unittest or nose would run, and pytest would not."""
    files = set(tree.files)

    def has_tests(file: str) -> bool:
        is_the_whole_suite = not known and re.search(r"(^|[/_])tests\.py$", file)
        return bool((_ANY_TEST if is_the_whole_suite else _TEST_CASE).search(tree.read(file)))

    def would_hide_a_folder(file: PurePosixPath) -> bool:
        is_top_level = str(file.with_name("__init__.py")) not in files
        return is_top_level and (tree.root / file.stem).is_dir()

    return [
        file
        for file in sorted(files - known)
        if _UNITTEST_NAME.fullmatch(posixpath.basename(file))
        and (is_for_tests(file) or "/" not in file)
        and not file.endswith("conftest.py")
        and has_tests(file)
        and not would_hide_a_folder(PurePosixPath(file))
    ]


def _may_collect_other_files(tree: SourceTree, config: TestsConfig) -> bool:
    options = [pytest_settings(tree).get("addopts", ""), *config.args]
    conftests = (file for file in tree.files if posixpath.basename(file) == "conftest.py")
    return any("--doctest" in each for each in options) or any(
        "def pytest_collect_file" in tree.read(file) for file in conftests if file.count("/") <= 1
    )


def _existing(patterns: Iterable[str], tree: SourceTree) -> list[str]:
    inside = (each for each in patterns if not each.startswith(("/", "..")))
    found = (
        [tree.root] if pattern.strip("/") == "." else sorted(tree.root.glob(pattern))
        for pattern in inside
    )
    return [path.relative_to(tree.root).as_posix() for paths in found for path in paths]


def _lies_in(file: str, folders: Iterable[str]) -> bool:
    return any(folder == "." or file.startswith(f"{folder}/") for folder in folders)


def _other_projects(test_files: list[str], tree: SourceTree) -> list[str]:
    """Return the outermost folders with tests that hold vendored code or a project of their own."""

    def is_other(folder: PurePosixPath) -> bool:
        names = {each.name for each in (tree.root / folder).iterdir()}
        is_project = "__init__.py" not in names and not names.isdisjoint(PROJECT_FILES)
        return not is_for_tests(str(folder)) and bool(
            is_project or _VENDORED.fullmatch(folder.name)
        )

    folders = {each for file in test_files for each in PurePosixPath(file).parents[:-1]}
    others = set(filter(is_other, folders))
    return sorted(str(each) for each in others if others.isdisjoint(each.parents))


def _folder_with_settings(test_files: list[str], tree: SourceTree) -> list[str]:
    """pytest reads `tests/pytest.ini` only if it is given that folder."""
    tops = {file.partition("/")[0] for file in test_files}
    return [top for top in tops if len(tops) == 1 and f"{top}/pytest.ini" in tree.files]
