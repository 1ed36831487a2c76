"""A copy of a suite's source tree, in which tests see the packages exactly as they are installed.

Each package in the copy is made of links into site-packages, for tests that read its files. It is
imported from site-packages itself, so it has nothing beside it or inside it that the wheel lacks.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tftool.config import ModulesConfig
from tftool.smoke.sandboxing.origins import packages_of
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.suite import Suite, is_for_tests
from tftool.system.files import link
from tftool.wheels.archive.modules import module_at, parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import Import, read_imports
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source_file, short_strings

_MOST_FOLDERS_ABOVE = 3
_IMPORTS_BY_NAME = re.compile(r"import_module\(|__import__\(")


class WorkingCopy:
    """The folder in which one suite runs."""

    def __init__(self, suite: Suite, root: Path, sandbox: Sandbox, config: ModulesConfig) -> None:
        self._suite, self.root, self._sandbox, self._config = suite, root, sandbox, config
        self._site = sandbox.venv.site_packages
        self._wheels = (suite.wheel, *suite.companions)
        self.places = {
            source: installed for each in self._wheels for source, installed in self._places(each)
        }
        """Each package's path in the tree, with its path in site-packages."""

    def make(self) -> None:
        """Copy the files, link the packages, and tell the sandbox's Python where to import."""
        tests = self._tests_in_packages()
        for file in self._suite.tree.files:
            if file in tests or not self._installed_path(file):
                self._suite.tree.copy(file, self.root)
        left_out = self._tests_of_another_release()
        for source, installed in self.places.items():
            _link(self._site / installed, self.root / source, left_out)
        self._redirect(tests)

    def _places(self, wheel: Wheel) -> Iterator[tuple[str, str]]:
        own_name = wheel.name.replace("-", "_")
        for package in packages_of(wheel, roles_of_wheel(wheel, self._config)):
            module = wheel.modules[package]
            path = package.replace(".", "/") if module.is_package else module.path
            yield _source_of(path, self._suite) or path, path
        # If the wheel lacks the project's package, its source must not stand in for it.
        if not any(name.partition(".")[0].lower() == own_name for name in wheel.modules):
            for folder in ("", "src/"):
                if f"{folder}{own_name}/__init__.py" in self._suite.tree.files:
                    yield folder + own_name, own_name

    def _installed_path(self, file: str) -> str:
        """Return where a file of the tree would be installed, or "" if it is in no package."""
        source = next((each for each in self.places if f"{file}/".startswith(f"{each}/")), None)
        return self.places[source] + file.removeprefix(source) if source else ""

    def _tests_in_packages(self) -> dict[str, str]:
        """Return the files in the packages that belong to the tests, with their installed paths."""
        wheels = [(each, roles_of_wheel(each, self._config)) for each in self._wheels]
        test_files = set(self._suite.test_files)

        def is_test(file: str, path: str) -> bool:
            for wheel, roles in wheels:
                if path in wheel.installed_paths:
                    return roles.of_file(path) is Role.TEST
            return file in test_files or is_for_tests(path.partition("/")[2])

        paths = {file: self._installed_path(file) for file in self._suite.tree.files}
        return {file: path for file, path in paths.items() if path and is_test(file, path)}

    def _tests_of_another_release(self) -> set[Path]:
        """Return the tests that only the installed release ships, and the folders above them."""
        other, own = self._sandbox.wheel, self._suite.wheel
        roles = roles_of_wheel(other, self._config)
        added = other.installed_paths.keys() - own.installed_paths if other.name == own.name else ()
        tests = [self._site / path for path in added if roles.of_file(path) is Role.TEST]
        return {each for test in tests for each in (test, *test.parents)}

    def _redirect(self, tests: dict[str, str]) -> None:
        folders, homes = set[Path](), dict[str, Path]()
        for source, installed in self.places.items():
            folders.add((self.root / source).parent)
            homes[_module_name(installed)] = (self._site / installed).parent
        beside = self._modules_beside_the_packages()
        inside = self._modules_of_tests(tests)
        for name in self._needed_by_the_wheel(beside | inside):
            folders.add((inside.pop(name, None) or beside[name]).parent)
            homes[name] = (self._site / name.replace(".", "/")).parent
        for name, file in inside.items():
            if name.rpartition(".")[0] not in inside:  # or its package leads to it
                folders.add((self._site / name.replace(".", "/")).parent)
                homes[name] = file.parent
        arguments = sorted(map(str, folders)), {name: str(home) for name, home in homes.items()}
        self._sandbox.call_at_every_start("redirects", f"redirect{arguments!a}")

    def _modules_beside_the_packages(self) -> dict[str, Path]:
        """Return what else could be imported from the folders that hold the packages."""
        folders = {self.root, *((self.root / source).parent for source in self.places)}
        installed = {_module_name(each).partition(".")[0] for each in self.places.values()}
        found = {path.stem: path for each in folders for path in each.glob("*") if _is_module(path)}
        return {name: path for name, path in found.items() if name not in installed}

    def _modules_of_tests(self, tests: dict[str, str]) -> dict[str, Path]:
        """Return each module among the tests in the packages, with its file or its folder."""
        found = {}
        for file, path in tests.items():
            if module := module_at(path):
                place = (self.root / file).parent if module.is_package else self.root / file
                found[module.name] = place
                for name, folder in zip(parents(module.name)[::-1], place.parents, strict=False):
                    if not (self._site / name.replace(".", "/")).exists():
                        found[name] = folder
        return {name: place for name, place in found.items() if "." in name}

    def _needed_by_the_wheel(self, modules: dict[str, Path]) -> set[str]:
        """Return those of the copy's modules that the wheel imports and lacks. Users have none."""
        wheel, found = self._sandbox.wheel, set[str]()
        roles = roles_of_wheel(wheel, self._config)
        tests = [self.root / file for file in self._suite.test_files]
        holding_tests = {*tests, *(folder for each in tests for folder in each.parents)}
        absent = {name for name, place in modules.items() if place not in holding_tests}
        absent -= wheel.modules.keys()
        for name, module in wheel.modules.items() if absent else ():
            source = "" if module.is_extension else read_source_file(self._site / module.path)
            imports = read_imports(source, module, lambda each: bool(_loaded_by(each) & absent))
            named = absent & short_strings(source) if _IMPORTS_BY_NAME.search(source) else set()
            if (imports or named) and not roles.of_module(name).is_left_out:
                found.update(named)
                found.update(*(_loaded_by(each) for each in imports if not each.is_guarded))
        return found & absent


def _loaded_by(statement: Import) -> set[str]:
    return {*parents(statement.path), statement.path}


def _module_name(installed: str) -> str:
    return installed.partition(".")[0].replace("/", ".")


def _is_module(path: Path) -> bool:
    return path.stem.isidentifier() and (path.suffix == ".py" or path.is_dir())


def _source_of(path: str, suite: Suite) -> str | None:
    """Return the topmost place outside the tests that has a package's or a module's path."""
    marks = (f"/{path}", f"/{path}/__init__.py")
    above = [
        f"/{file}".removesuffix(mark)
        for file in suite.tree.files
        for mark in marks
        if f"/{file}".endswith(mark)
    ]
    usable = [f for f in above if f.count("/") <= _MOST_FOLDERS_ABOVE and not is_for_tests(f)]
    best = min(usable, key=lambda folder: (folder.count("/"), folder != "/src"), default=None)
    return None if best is None else posixpath.join(best, path).lstrip("/")


def _link(installed: Path, place: Path, left_out: Collection[Path]) -> None:
    """Link to what is installed. A folder that holds tests gets a link for each of the rest."""
    if installed.name == "__pycache__" or not installed.exists():
        return
    if not os.path.lexists(place) and installed not in left_out:
        place.parent.mkdir(parents=True, exist_ok=True)
        link(installed, place)
    elif installed.is_dir() and not (place.is_symlink() or place.is_file()):
        for each in installed.iterdir():
            _link(each, place / each.name, left_out)
