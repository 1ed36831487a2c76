"""Whether each system's loader will find the libraries that the binaries need."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tftool import known_packages
from tftool.checks import Finding
from tftool.policy import FAIL, PASS, WARN, judge
from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.import_order import imports_of_modules
from tftool.wheels.audit.loaders import Loader, loader_for
from tftool.wheels.audit.loaders.loader import stem_of
from tftool.wheels.audit.loaders.macos import IN_USR_LIB
from tftool.wheels.audit.loaders.windows import PYTHON_DLL
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.audit.suppliers import (
    LOADED_FIRST,
    SUPPLIED,
    UNREAD,
    WITH_EXTRA,
    machine_supplier,
    plain_name,
    supplies_of,
)
from tftool.wheels.source.imports import Within

_LEFT_TO_USERS = "sound wheels leave it to users, as with libomp or the Visual C++ Redistributable"
_OF_MACHINE = "a driver or the GPU's toolkit may supply it"
_NAMED = "the wheel may load it first, as when its Python code names it"
_NOT_NEEDED = "nothing but a plug-in or an optional extension needs it"
_UNREPAIRED = "the tag is plain `linux`, which promises no library"
_NO_CRASH = "no extension loads a copy older than 14.40"

_REPAIR = {
    "ELF": "Run `auditwheel repair`, or give the binary an RPATH relative to $ORIGIN.",
    "Mach-O": "Run `delocate-wheel`. A link must start with `@loader_path/` or `@rpath/`.",
    "PE": "Run `delvewheel repair`. Another folder needs `os.add_dll_directory`, and not PATH.",
}
_OF_MINGW = re.compile(r"lib(stdc\+\+|gcc_s_\w+|winpthread|gfortran|gomp|quadmath|ssp)-\d+\.dll")
_FOR_DEBUGGING = re.compile(
    r"(ucrtbased|(vcruntime|msvc[pr]|vcomp|concrt|vccorlib)\d+(_\d)?d(_\w+)?|python\d+t?_d)\.dll"
)
_CURRENT_MUTEX = (14, 40)
_REDISTRIBUTABLE = re.compile(r"(msvc[pr]|vcomp|concrt|vccorlib|vcamp|vcruntime|mfc)\d+\w*\.dll")

_POLICY = {
    SUPPLIED: PASS,
    **dict.fromkeys([WITH_EXTRA, LOADED_FIRST, UNREAD], WARN),
    **dict.fromkeys([_LEFT_TO_USERS, _OF_MACHINE, _NAMED, _NOT_NEEDED, _UNREPAIRED], WARN),
}


@rule("audit.libraries", _POLICY)
def libraries(scan: Scan) -> Iterator[Finding]:
    """Each library that a binary needs is bundled where the loader looks, or is the system's own.

    Anything else loads on the build machine and nowhere else. On Linux the system has what the tag
    promises. On macOS a Homebrew or build path fails, and on Windows MinGW's and debug runtimes do.

    Fix: Bundle the library with `auditwheel repair`, `delocate-wheel` or `delvewheel repair`. If
    users are meant to install it, add a waiver.
    """
    findings = defaultdict(list)
    for host in hosts(scan):
        loader = loader_for(scan, host)
        # `audit.architecture` and `audit.binary` report a library that is there and cannot load.
        unfit = [native.path for native in scan.natives if native.path not in loader.binaries]
        reported = set(map(loader.file_name, [*unfit, *scan.malformed]))
        reported -= set(map(loader.file_name, loader.binaries))
        names = [
            n for n in sorted(loader.unmet) if loader.file_name(n) not in reported or n[0] == "/"
        ]
        found = {name: _finding(name, loader) for name in names}
        # Only a failure is worth asking the index about.
        failed = [n for n in names if _status(found[n]) is FAIL and _may_be_required(n, loader)]
        for name, (condition, reason) in supplies_of(failed, loader).items():
            message = f"{_who_needs(name, loader)}, which is not bundled. {reason}"
            facts = {condition: True} if condition else {}
            found[name] = replace(found[name], message=message, facts=facts)
        for name, finding in found.items():
            findings[loader.file_name(name)].append(finding)
    for of_one_file in findings.values():
        yield min(of_one_file, key=lambda each: (FAIL, WARN, PASS).index(_status(each)))


def _status(finding: Finding) -> Status:
    return judge(_POLICY, finding.facts)


def _may_be_required(name: str, loader: Loader) -> bool:
    """Return whether a library is of a kind that a requirement could supply."""
    file = loader.file_name(name)
    is_own = any(loader.file_name(path) == file for path in loader.binaries)
    return not (is_own or _kind_of_runtime(file) or _kind_of_path(name))


def _who_needs(name: str, loader: Loader) -> str:
    users = sorted(loader.unmet[name])
    return f"{some(users, 2)} {'needs' if len(users) == 1 else 'need'} {name}"


def _finding(name: str, loader: Loader) -> Finding:
    host, scan, users = loader.host, loader.scan, loader.unmet[name]
    file, roots = loader.file_name(name), set().union(*users.values())
    needs = _who_needs(name, loader)
    subject = {"ELF": name, "Mach-O": posixpath.basename(name), "PE": file}[host.format]
    hint = "Build with the tagged Python." if PYTHON_DLL.fullmatch(file) else _REPAIR[host.format]
    finding = partial(Finding, subject, hint=hint)

    is_needed = loader.is_needed(roots) and not _are_optional(roots & loader.essential, scan)

    if why := _why_left_out(name, loader):
        return finding(f"{needs}, which is not bundled. {why}", facts={_LEFT_TO_USERS: True})
    if copies := [
        p for p in loader.binaries if file in (loader.file_name(p), loader.loaded_name(p))
    ]:
        message = f"{needs}, which is at {copies[0]}, where the loader does not look."
        is_preloaded = is_needed and _may_be_preloaded(name, copies, loader)
        return finding(message, facts={_NOT_NEEDED: not is_needed, _NAMED: is_preloaded})
    supplier = machine_supplier(name, loader)
    if not supplier and (kind := _kind_of_runtime(file) or _kind_of_path(name)):
        return finding(f"{needs}, {kind}.", facts={_NOT_NEEDED: not loader.is_in_use(roots)})
    message = f"{needs}, which is neither bundled nor promised by the platform tag."
    if supplier:
        return finding(f"{message} {supplier} must supply it.", facts={_OF_MACHINE: True})
    if other := next((p for p in scan.wheel.installed_paths if loader.file_name(p) == file), None):
        message = f"{needs}, and {other} is not a library. It may have been a symbolic link."
    is_named = scan.code_names(name if host.format == "ELF" else posixpath.basename(name))
    needs_repair = parse_platform(host.platform).needs_repair
    facts = {_NAMED: is_named, _NOT_NEEDED: not is_needed, _UNREPAIRED: needs_repair}
    return finding(message, facts=facts)


def _are_optional(paths: set[str], scan: Scan) -> bool:
    """Return whether these are some of the extensions, and only functions try to import them."""
    if not paths or not paths < scan.extension_names.keys():
        return False
    names = {scan.extension_names[path] for path in paths}
    found = list(imports_of_modules(names, scan))
    tried = {name for each in found for name in (each.path, each.module)}
    return names <= tried and all((Within.FUNCTION | Within.GUARD) in each.within for each in found)


def _why_left_out(name: str, loader: Loader) -> str:
    """Say what users need, for a library that sound wheels of this system do not bundle."""
    file = loader.file_name(name)
    if loader.host.format == "Mach-O":
        if plain_name(name).startswith(known_packages.OPENMP_LIBRARIES):
            return "Users must install OpenMP themselves."
        if IN_USR_LIB.fullmatch(name.removeprefix("@rpath/")):
            return "Only some builds of Python fall back to the copy in /usr/lib."
    if _REDISTRIBUTABLE.fullmatch(file) and not _FOR_DEBUGGING.fullmatch(file):
        return "Users must have the Visual C++ Redistributable."
    return ""


def _kind_of_runtime(file: str) -> str:
    if _OF_MINGW.fullmatch(file):
        return "a runtime of MinGW that is not bundled"
    if PYTHON_DLL.fullmatch(file):
        return "which belongs to another build of Python than the tag names"
    return "a debug runtime that only developers have" if _FOR_DEBUGGING.fullmatch(file) else ""


def _kind_of_path(name: str) -> str:
    return "a path on the build machine" if name.startswith("/") else ""


def _may_be_preloaded(name: str, copies: list[str], loader: Loader) -> bool:
    """Return whether Python may have loaded a copy first, under the name that is asked for."""
    known_by_name = [path for path in copies if loader.loaded_name(path) == loader.fold(name)]
    if not loader.essential or not loader.essential.isdisjoint(known_by_name):
        return bool(known_by_name)
    return bool(known_by_name) and loader.scan.code_names(stem_of(name))


@rule("audit.shared-runtime", {_NO_CRASH: WARN})
def shared_runtime(scan: Scan) -> Iterator[Finding]:
    """A Windows wheel does not bundle `msvcp140.dll` under its own name.

    A process loads one DLL of each name. If yours comes first, then packages that were built with a
    newer compiler get your older copy, and may crash. With a copy older than 14.40, `std::mutex`
    crashes in what current compilers build.

    Fix: Run `delvewheel repair`, which gives the copy a name of its own.
    """
    for host in hosts(scan):
        copies = {
            native.path: binary
            for native, binary in host.binaries(scan)
            if posixpath.basename(native.path).lower() == "msvcp140.dll"
        }
        if copies:
            roots = loader_for(scan, host).roots
            is_too_old = any(
                (14, 0) <= binary.toolset < _CURRENT_MUTEX
                and scan.extension_names.keys() & roots[path]
                for path, binary in copies.items()
            )
            message = f"It is bundled under its own name, as {some(list(copies), 2)}."
            if is_too_old:
                message += " It is older than 14.40, and crashes packages that are imported later."
            yield Finding("msvcp140.dll", message, facts={_NO_CRASH: not is_too_old})
