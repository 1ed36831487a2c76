"""The search for DLLs, as Python 3.8 and later set it up."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from tftool.wheels.archive.tags import is_stable_abi, python_version
from tftool.wheels.audit.loaders.loader import Loader
from tftool.wheels.audit.name_lists import name_list

_API_SETS = ("api-ms-", "ext-ms-")
_BESIDE_PYTHON = re.compile(r"(python3t?|vcruntime140(_1)?|libpypy[\d.]*-c|python-native)\.dll")
_OF_ONE_PYTHON = re.compile(r"python(\d)(\d+)t?\.dll")
_DELVEWHEEL = re.compile(rb"def _delvewheel_")
_WIDENS_THE_SEARCH = re.compile(
    rb"add_dll_directory|(Add|Set)DllDirectory|LoadLibrary|(Win|C)DLL\(|environ\[.(PATH|Path).\]"
)


class WindowsLoader(Loader):
    """Searches the folder of the module or the program, and those that the code may add."""

    def places(self, name: str, chain: Sequence[str]) -> list[str]:
        beside = self.folder_of(chain[0])
        others = self._folders_with.get(self.fold(name), [])
        # Whatever loads a plug-in has its own way to find the plug-in's libraries.
        if (
            others
            and beside not in others
            and (chain[0] not in self.essential or self._adds_folders)
        ):
            return [f"{folder}/{name}" for folder in others if not self._is_passed_over(folder)]
        return [f"{beside}/{name}"]

    def system_has(self, name: str, places: Sequence[str]) -> bool:
        name = self.fold(name)
        if python := _OF_ONE_PYTHON.fullmatch(name):
            return self._may_run_on((int(python[1]), int(python[2])))
        if name.startswith(_API_SETS) or _BESIDE_PYTHON.fullmatch(name):
            return True
        return name.removesuffix(".dll") in name_list("windows-dlls")

    def loaded_name(self, path: str) -> str:
        return self.file_name(path)

    def _is_passed_over(self, folder: str) -> bool:
        """Return whether this is a folder of delvewheel's, and its patch names another one."""
        name = posixpath.basename(folder)
        is_delvewheels = re.fullmatch(r".+\.libs", name) and self.scan.code_has(_DELVEWHEEL)
        return bool(is_delvewheels) and not self.scan.code_names(name)

    def _may_run_on(self, python: tuple[int, int]) -> bool:
        # Under a stable ABI, it is `audit.abi3` that reports such a DLL.
        tags = self.scan.wheel.tags
        return any(
            is_stable_abi(tag) or python_version(tag) in (python, python[:1]) for tag in tags
        )

    @cached_property
    def _folders_with(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self.binaries:
            folders[self.file_name(path)].append(self.folder_of(path))
        return folders

    @cached_property
    def _adds_folders(self) -> bool:
        return self.scan.code_has(_WIDENS_THE_SEARCH) or self.scan.wheel.has_path_hooks
