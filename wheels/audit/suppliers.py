"""Whether something other than the wheel and the system may supply a library."""

import posixpath
import re
from functools import cached_property

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.wheels.archive.extras import is_for_developers
from tftool.wheels.audit.loaders import Loader
from tftool.wheels.audit.loaders.loader import SITE_PACKAGES
from tftool.wheels.audit.requirements import pythons_of, requirements_on

_FOR_GPUS = re.compile(r"cuda|gpu|cu\d\d|nvidia|rocm")
# Bindings are named after the library that they need, and keep their copy of it to themselves.
_BINDINGS = re.compile(r"python-.*|.*-python|types-.*")
_VERSIONED = re.compile(r"\.so\.\d")


def plain_name(library: str) -> str:
    """Return a library's name as the tables of known packages have it."""
    return posixpath.basename(library).lower().removeprefix("lib")


class Suppliers:
    """The requirements that a wheel's users get on one host."""

    def __init__(self, loader: Loader) -> None:
        self._loader, self._wheel = loader, loader.scan.wheel

    def of(self, library: str) -> str:
        """Name what may supply a library that the loader did not find, or return ""."""
        name = plain_name(library)
        if name.startswith(known_packages.DRIVER_LIBRARIES):
            return "A driver or a system package"
        if library.startswith("/"):
            return ""
        if project := self.requirement_with(library):
            return f"The requirement {project}"
        is_for_gpus = any(map(_FOR_GPUS.search, [self._wheel.name, *self._projects]))
        is_of_toolkit = name.startswith(known_packages.GPU_TOOLKIT_LIBRARIES)
        return "The GPU's toolkit" if is_for_gpus and is_of_toolkit else ""

    def requirement_with(self, library: str) -> str:
        """Return the requirement that may have a library, or ""."""
        return self._named_like(library) or self._searched_in(library) or self._beside(library)

    @cached_property
    def _projects(self) -> list[str]:
        wheel, host = self._wheel, self._loader.host
        extras = [extra for extra in wheel.extras if not is_for_developers(extra)]
        names = {
            canonicalize_name(requirement.name)
            for python in pythons_of(wheel)
            for requirement in requirements_on(wheel, host, python, extras)
        }
        return sorted(
            name for name in names if name != wheel.name and not _BINDINGS.fullmatch(name)
        )

    def _named_like(self, library: str) -> str:
        for project in self._projects:
            known = (
                prefix
                for name, prefixes in known_packages.SUPPLIED_LIBRARIES.items()
                for prefix in prefixes
                if f"{project}-".startswith(f"{name}-")
            )
            if plain_name(library).startswith((*known, *_words(project))):
                return project
        return ""

    def _searched_in(self, library: str) -> str:
        """Return the requirement in whose folder the binary looks for the library."""
        own = {path.partition("/")[0] for path in self._wheel.installed_paths}
        places = (p for p in self._loader.searched[library] if p.startswith(f"{SITE_PACKAGES}/"))
        paths = (place.removeprefix(f"{SITE_PACKAGES}/") for place in places)
        folders = {path.partition("/")[0] for path in paths if "/" in path} - own
        names = {re.split(r"[_.]libs$", folder.lower())[0] for folder in folders}
        for project in self._projects:
            if names.intersection([*known_packages.likely_modules(project), *_words(project)]):
                return project
        return ""

    def _beside(self, library: str) -> str:
        """Return the requirement that supplies another library of the same binary.

        It may have this one too, unless the name has a version, as those of system libraries do.
        """
        loader = self._loader
        if _VERSIONED.search(library):
            return ""
        needed = {name for user in loader.unmet[library] for name in loader.binaries[user].needed}
        return next(filter(None, map(self._named_like, sorted(needed & loader.unmet.keys()))), "")


def _words(project: str) -> list[str]:
    words = (word.removeprefix("lib") for word in project.split("-"))
    return [word for word in words if len(word) > 2]
