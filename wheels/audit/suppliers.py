"""Whether something other than the wheel and the system supplies a library."""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.policy import Condition
from tftool.wheels.archive.extras import is_for_developers
from tftool.wheels.archive.modules import top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.hosts import pythons_of, requirements_on_any
from tftool.wheels.audit.import_order import may_be_imported_first
from tftool.wheels.audit.loaders import Loader
from tftool.wheels.audit.loaders.loader import SITE_PACKAGES, is_command, location_of, stem_of
from tftool.wheels.audit.required_wheels import Required

SUPPLIED = "a requirement that every user gets has it where the loader looks"
WITH_EXTRA = "a requirement has it there, but comes only with an extra"
LOADED_FIRST = "a requirement has it elsewhere, and may be imported first"
UNREAD = "a requirement is likely to have it, and cannot be read"

_VERSIONED = re.compile(r"\.so\.\d")  # as the libraries of a Linux system are


class Supply(NamedTuple):
    """What the requirements mean for a library that the wheel lacks."""

    condition: Condition | None
    """None if the requirement's copy is of no use."""
    reason: str


def plain_name(library: str) -> str:
    """Return a library's name as the tables of known packages have it."""
    return posixpath.basename(library).lower().removeprefix("lib")


def machine_supplier(library: str, loader: Loader) -> str:
    """Name what a user's machine has to supply a library with, if no wheel should bundle it."""
    name = plain_name(library)
    if name.startswith(known_packages.DRIVER_LIBRARIES):
        return "A driver or a system package"
    wheel = loader.scan.wheel
    required = requirements_on_any(wheel, loader.host, pythons_of(wheel), _user_extras(wheel))
    projects = [wheel.name, *(canonicalize_name(each.name) for each in required)]
    is_for_gpus = any(map(known_packages.GPU_PROJECTS.search, projects))
    is_of_toolkit = name.startswith(known_packages.GPU_TOOLKIT_LIBRARIES) and library[0] != "/"
    return "The GPU's toolkit" if is_for_gpus and is_of_toolkit else ""


def supplies_of(libraries: Collection[str], loader: Loader) -> dict[str, Supply]:
    """Look for libraries in the wheel's requirements. One that none of them has is left out."""
    wheel, supplies = loader.scan.wheel, dict[str, Supply]()
    required, lacking = Required(), list(libraries)
    for extras in ([], _user_extras(wheel)) if lacking else ():
        for required in loader.scan.required_wheels.walk(wheel, loader.host, extras):
            for library in lacking:
                if supply := _shipped(library, required.wheels, loader, is_optional=bool(extras)):
                    supplies[library] = supply
            lacking = [n for n in lacking if n not in supplies or not supplies[n].condition]
            if not lacking:
                return supplies
    for library, project in _likely_suppliers(lacking, required.unread, loader).items():
        reason = f"The requirement {project} may have it, but its wheel could not be read."
        supplies.setdefault(library, Supply(UNREAD, reason))
    return supplies


def _user_extras(wheel: Wheel) -> list[str]:
    return [extra for extra in wheel.extras if not is_for_developers(extra)]


def _shipped(
    library: str, wheels: list[Wheel], loader: Loader, *, is_optional: bool
) -> Supply | None:
    """Judge the copies of a library that these wheels hold, or return None if there is none."""
    file, places = loader.file_name(library), set(map(loader.fold, loader.searched[library]))
    copies = [
        (each, member.filename)
        for each in wheels
        for member in each.members
        if loader.fold(member.filename).endswith(file) and loader.file_name(member.filename) == file
    ]
    supply = None
    for wheel, member in sorted(copies, key=lambda c: loader.fold(location_of(c[1])) not in places):
        has_it = f"The requirement {wheel.name} {wheel.version} has it at {member}"
        if loader.fold(location_of(member)) in places:
            if is_optional:
                return Supply(WITH_EXTRA, f"{has_it}, but comes only with an extra.")
            return Supply(SUPPLIED, f"{has_it}.")
        if wheel.has_path_hooks and loader.host.format == "PE":
            return Supply(LOADED_FIRST, f"{has_it}, and has to add that folder when Python starts.")
        if _may_be_loaded_first(library, _packages_that_lead_to(wheel, wheels), loader):
            return Supply(LOADED_FIRST, f"{has_it}, and has to be imported first.")
        reason = f"{has_it}, where the loader does not look, and is not imported first."
        supply = Supply(None, reason)
    return supply


def _packages_that_lead_to(supplier: Wheel, wheels: list[Wheel]) -> set[str]:
    """Return the packages of a wheel and of those that require it. Each may load its libraries."""
    users = {supplier.name: supplier}
    while more := {
        each.name: each
        for each in wheels
        if each.name not in users
        and any(canonicalize_name(r.name) in users for r in each.requirements)
    }:
        users |= more
    modules = {
        name for each in users.values() for name in top_level_modules(each.modules, each.name)
    }
    # A wheel of libraries alone is imported as a namespace package.
    return modules or {path.partition("/")[0] for path in supplier.installed_paths}


def _may_be_loaded_first(library: str, packages: set[str], loader: Loader) -> bool:
    """Return whether one of these packages may be imported before each binary that needs it."""
    scan, roots = loader.scan, set().union(*loader.unmet[library].values())
    if library.startswith(("@loader_path", "@executable_path", "$")):
        return False  # only the file at that very path will do
    return all(
        not is_command(root)
        and (
            loader.searches_widely(root)
            or may_be_imported_first(packages, scan.extension_names.get(root, ""), scan)
        )
        for root in roots & loader.essential or roots
    )


def _likely_suppliers(
    libraries: list[str], unread: list[Requirement], loader: Loader
) -> dict[str, str]:
    """Map libraries to requirements that could not be read, where the wheel points to those."""
    likely = {n: r.name for n in libraries for r in unread if _points_to(r, n, loader)}
    # A binary that links to one of a requirement's libraries tends to link to others too.
    suppliers = {user: project for n, project in likely.items() for user in loader.unmet[n]}
    beside = {
        name: suppliers[user]
        for name in libraries
        for user in sorted(loader.unmet[name].keys() & suppliers)
        if not _VERSIONED.search(name)
    }
    return beside | likely


def _points_to(requirement: Requirement, library: str, loader: Loader) -> bool:
    """Return whether the wheel is set up to get a library from a requirement."""
    wheel = loader.scan.wheel
    project, name = canonicalize_name(requirement.name), plain_name(library)
    for known, prefixes in known_packages.SUPPLIED_LIBRARIES.items():
        if f"{project}-".startswith(f"{known}-") and name.startswith(prefixes):
            return True
    words = [word.removeprefix("lib") for word in project.split("-")]
    places = (each.removeprefix(f"{SITE_PACKAGES}/") for each in loader.searched[library])
    folders = {each.partition("/")[0] for each in places if "/" in each}
    folders = {each for each in folders if each.lower().startswith(project.partition("-")[0])}
    if folders - {path.partition("/")[0] for path in wheel.installed_paths}:
        return True  # it looks in that requirement's folder
    if folders and str(requirement.specifier) == f"=={wheel.version}":
        return not _VERSIONED.search(name)  # the two are parts of one release, in one folder
    # A like name counts only with a folder that wheels share, or with an import that comes first.
    alike = {word for word in words if len(word) > 2 and name.startswith(word)}
    packages = {*alike, *(f"lib{word}" for word in alike), stem_of(name)} - wheel.modules.keys()
    is_shared = bool(folders - wheel.modules.keys())
    return bool(alike) and (is_shared or _may_be_loaded_first(library, packages, loader))
