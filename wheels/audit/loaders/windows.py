"""The search for DLLs, as Python 3.8 and later set it up."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from tftool.wheels.archive.tags import is_free_threaded, is_stable_abi, python_version
from tftool.wheels.audit.hosts import pythons_of
from tftool.wheels.audit.loaders.loader import Loader
from tftool.wheels.audit.name_lists import name_list

PYTHON_DLL = re.compile(r"python(\d)(\d*)(t?)\.dll")

_API_SETS = ("api-ms-", "ext-ms-")
_BESIDE_PYTHON = re.compile(r"(vcruntime140(_1)?|libpypy[\d.]*-c|python-native)\.dll")
_SHARES_ABI3T = (3, 15)  # from this version on, a Python with the GIL has python3t.dll too
_DELVEWHEEL = re.compile(rb"def _delvewheel_")
_WIDENS_THE_SEARCH = re.compile(
    rb"add_dll_directory|(Add|Set)DllDirectory|(LoadLibrary\w*+|(Win|C)DLL(?=\())"
    # To load one of the system's own libraries brings in none of the wheel's.
    rb"""(?!\(\s*["'](?i:kernel32|user32|shell32|advapi32|ole32|ntdll|msvcrt|libc\.))"""
)
_SETS_PATH = re.compile(rb"environ\[.(PATH|Path).\]")


class WindowsLoader(Loader):
    """Searches the folder of the module or the program, and those that the code may add."""

    def places(self, name: str, chain: Sequence[str]) -> list[str]:
        beside = self.folder_of(chain[0])
        others = self._folders_with.get(self.fold(name), [])
        if others and beside not in others and self.searches_widely(chain[0]):
            return [f"{folder}/{name}" for folder in others if not self._is_passed_over(folder)]
        return [f"{beside}/{name}"]

    def system_has(self, name: str, places: Sequence[str]) -> bool:
        name = self.fold(name)
        if python := PYTHON_DLL.fullmatch(name):
            version = tuple(int(number) for number in python.group(1, 2) if number)
            return self._python_has_dll(version, is_free_threaded_dll=bool(python[3]))
        if name.startswith(_API_SETS) or _BESIDE_PYTHON.fullmatch(name):
            return True
        return name.removesuffix(".dll") in name_list("windows-dlls")

    def loaded_name(self, path: str) -> str:
        return self.file_name(path)

    def searches_widely(self, root: str) -> bool:
        # Whatever loads a plug-in has its own way to find the plug-in's libraries.
        if root not in self.essential or self._adds_folders:
            return True
        # PATH serves programs. Since 3.8, Python does not search it for an extension's DLLs.
        uses_path = not self.binaries[root].is_library or all(
            python < (3, 8) for python in pythons_of(self.scan.wheel)
        )
        return uses_path and self.scan.code_has(_SETS_PATH)

    def _is_passed_over(self, folder: str) -> bool:
        """Return whether this is a folder of delvewheel's, and its patch names another one."""
        name = posixpath.basename(folder)
        is_delvewheels = re.fullmatch(r".+\.libs", name) and self.scan.code_has(_DELVEWHEEL)
        return bool(is_delvewheels) and not self.scan.code_names(name)

    def _python_has_dll(self, version: tuple[int, ...], *, is_free_threaded_dll: bool) -> bool:
        """Return whether the tagged Python has a DLL such as python3.dll or python313t.dll."""
        wheel = self.scan.wheel
        stable = list(filter(is_stable_abi, wheel.tags))
        if stable and version != (3,):
            return True  # `audit.abi3` reports it
        if (
            version == (3,)
            and is_free_threaded_dll
            and (wheel.oldest_python or ()) >= _SHARES_ABI3T
        ):
            return True
        if stable:
            return all(is_free_threaded(tag) == is_free_threaded_dll for tag in stable)
        return any(
            (version == (3,) or python_version(tag) in (version, version[:1]))
            and (tag.abi == "none" or is_free_threaded(tag) == is_free_threaded_dll)
            for tag in wheel.tags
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
