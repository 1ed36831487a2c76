"""The role that a folder gives to everything in it, such as that of tests."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from tftool.wheels.archive.modules import Module, is_within, parents, with_ancestors
from tftool.wheels.source.imports import Import, read_imports
from tftool.wheels.source.role import MAYBE_EXAMPLES, MAYBE_TESTS, Role, defines_tests, has_notice

_CONVENTIONAL_FOLDERS = {
    **dict.fromkeys(["tests", "testsuite"], Role.TEST),
    **dict.fromkeys(["examples", "demos", "samples", "benchmarks", "docs"], Role.EXAMPLE),
}
_TEST_FILE = re.compile(r"\.(test_\w+|\w+_test)$")
_VENDOR_NAMES = ("vendor", "vendored", "third_party")
_MAYBE_VENDORED = ("extern", "external", "externals")


class FolderRoles:
    """The roles of the folders in one wheel or source tree. Each folder is judged once."""

    def __init__(
        self,
        paths: Sequence[str],
        modules: Mapping[str, Module],
        read: Callable[[str], str],
        *,
        own_name: str,
    ) -> None:
        self._paths, self._modules, self._read, self._own_name = paths, modules, read, own_name
        self._folder_roles: dict[str, Role | None] = {"": None}

    def of_folder(self, folder: str) -> Role | None:
        """Return the role that a folder gives to all that it holds, or None for an ordinary one."""
        outer = None
        for current in with_ancestors(folder):
            if current not in self._folder_roles:
                is_settled = outer and outer.is_left_out
                self._folder_roles[current] = outer if is_settled else self._judge(current) or outer
            outer = self._folder_roles[current]
        return outer

    def _judge(self, folder: str) -> Role | None:
        """Judge one folder by its own name and contents."""
        parent, name = posixpath.split(folder.lower())
        if not parent and name == self._own_name:
            return None
        if role := _CONVENTIONAL_FOLDERS.get(name.lstrip("_")):
            return role
        if name == "test" and self._is_laid_out_as_tests(folder):
            return Role.TEST
        if name.lstrip("_") in _VENDOR_NAMES and self._ignores_its_host(folder):
            return Role.VENDORED
        if not parent and name != "test":
            return None  # a project may well call its package `pytest_benchmark`
        if name.endswith("templates") and self._is_data(folder):
            return Role.TEMPLATE
        if MAYBE_TESTS.fullmatch(name) and (self._is_data(folder) or self._holds_tests(folder)):
            return Role.TEST
        if MAYBE_EXAMPLES.fullmatch(name) and self._is_data(folder):
            return Role.EXAMPLE
        if name in _MAYBE_VENDORED and self._ignores_its_host(folder) and self._has_licence(folder):
            return Role.VENDORED
        return None

    def _is_laid_out_as_tests(self, folder: str) -> bool:
        """Return whether a `test` folder is not shipped, or has files named as runners expect."""
        modules = self._modules_below.get(folder)
        return modules is None or any(_TEST_FILE.search(module.name) for module in modules)

    def _is_data(self, folder: str) -> bool:
        """Return whether a folder inside a package has no `__init__.py`, or has no code at all."""
        modules = self._modules_below.get(folder)
        if modules is None:
            return False
        name = folder.replace("/", ".")
        if name not in self._modules and any(parent in self._modules for parent in parents(name)):
            return True
        return not any(each.is_extension or self._read(each.path).strip() for each in modules)

    def _holds_tests(self, folder: str) -> bool:
        """Return whether a folder has tests, other than in a `tests` folder of its own."""
        return any(
            defines_tests(self._read(module.path))
            for module in self._modules_below.get(folder, ())
            if not module.is_extension
            and "test" in posixpath.basename(module.path).lower()
            and "/tests/" not in module.path.removeprefix(folder)
        )

    def _ignores_its_host(self, folder: str) -> bool:
        """Return whether most modules in a folder import nothing from the package around it."""
        name = folder.replace("/", ".")
        modules = [each for each in self._modules_below.get(folder, ()) if not each.is_extension]

        def is_from_host(each: Import) -> bool:
            return each.package == name.partition(".")[0] and not is_within(each.path, name)

        users_of_host = [m for m in modules if read_imports(self._read(m.path), m, is_from_host)]
        return len(users_of_host) < len(modules) / 2

    def _has_licence(self, folder: str) -> bool:
        """Return whether a folder has a licence file, or code with a copyright notice."""
        paths = (path for path in self._paths if path.startswith(f"{folder}/"))
        return any(
            has_notice(self._read(path)[:2000] if path.endswith(".py") else path) for path in paths
        )

    @cached_property
    def _modules_below(self) -> dict[str, list[Module]]:
        """The modules in or below each folder. A folder of nothing but data has an empty list."""
        below: dict[str, list[Module]] = {}
        for folder in {path.rpartition("/")[0] for path in self._paths}:
            below |= {each: [] for each in with_ancestors(folder)}
        for module in self._modules.values():
            for folder in with_ancestors(module.path.rpartition("/")[0]):
                below[folder].append(module)
        return below
