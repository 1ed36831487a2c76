"""Extension modules against the Python and ABI tags."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from packaging.tags import Tag
from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.checks import Finding
from tftool.known_packages import AbiChange
from tftool.policy import WARN
from tftool.text import some
from tftool.wheels.archive.extras import is_for_developers
from tftool.wheels.archive.tags import (
    is_free_threaded,
    is_stable_abi,
    parse_platform,
    python_version,
)
from tftool.wheels.audit.hosts import hosts, loadable, pythons_of, requirements_on
from tftool.wheels.audit.loaders import loader_for
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Native, Scan
from tftool.wheels.audit.suppliers import supplies_of

_FALLBACK = "the extension has a Python module of the same name to fall back to"
_SEVERAL_SYSTEMS = "the wheel carries binaries for several systems"
_NO_EXTENSION = "the binary is no extension module"
_SEVERAL_BUILDS = "the wheel has several builds of the module, which is deliberate"
_WITH_EXTRA = "NumPy comes only with an extra"
_TOO_NEW = "the stable ABI of that Python may have grown since `abi3info` was released"
_MAY_RESOLVE = "each symbol was there long before it became stable, or may be a requirement's"

# From this version on, Python also finds `.abi3t.so` and names such as `.abi3-x86_64-linux-gnu.so`.
_MORE_STABLE_SUFFIXES = (3, 15)
_BUILD_FOR_THE_PLATFORM = (
    "Build with a Python for the tagged platform, or set the suffix to its own."
)
_PLATFORM_PART = re.compile(r"\.(?:cpython-\d+[a-z]*|cp\d+t?|abi3t?|pypy\d+-pp\d+)-([\w-]+)\.\w+")
# How a suffix spells each processor of a Linux tag.
_IN_SUFFIX = {
    "x86_64": ["x86_64"],
    "i686": ["i386", "i686", "x86"],
    "aarch64": ["aarch64"],
    "armv7l": ["arm"],
    "ppc64le": ["powerpc64le", "ppc_64"],
    "s390x": ["s390x"],
    "riscv64": ["riscv64"],
}

# Every Python 3 that is still in use had these, unchanged, before they were declared stable.
_OLDER_THAN_THEIR_PROMISE = re.compile(
    r"PyBuffer_\w+|PyObject_(Get|Check)Buffer|PyMemoryView_FromBuffer|PyMem_Raw\w+"
    r"|PyUnicode_AsUTF8AndSize|PyFrame_GetLineNumber"
)


def _extensions(scan: Scan) -> dict[str, list[Native]]:
    """Return the builds of each extension module, by the module's name."""
    builds = defaultdict(list)
    for native in scan.natives:
        if native.module and not scan.is_left_out(native.member):
            builds[native.module.name].append(native)
    return builds


def _has_python_fallback(name: str, scan: Scan) -> bool:
    path = name.replace(".", "/")
    return bool({f"{path}.py", f"{path}/__init__.py"} & scan.sources.keys())


@rule("audit.pure-tag", {_FALLBACK: WARN, _SEVERAL_SYSTEMS: WARN, _NO_EXTENSION: WARN})
def pure_tag(scan: Scan) -> Iterator[Finding]:
    """A wheel for `any` platform depends on no native code.

    It installs everywhere, and its extension loads in one place.

    Fix: Build a platform wheel: declare the extension to the backend, or retag with `wheel tags`.
    """
    if all(tag.platform != "any" for tag in scan.wheel.tags):
        return
    natives = [native for native in scan.natives if not scan.is_left_out(native.member)]
    systems = {
        native.binaries[0].format for native in natives if not native.member.endswith(".exe")
    }
    for native in natives:
        kind = f"{native.binaries[0].format} {native.binaries[0].architecture}"
        if native.module:
            has_fallback = _has_python_fallback(native.module.name, scan)
            facts = {_FALLBACK: has_fallback, _SEVERAL_SYSTEMS: len(systems) > 1}
            message = f"It is an extension module ({kind}), in a wheel for any platform."
            yield Finding(native.member, message, facts=facts)
        elif len(systems) == 1 and not native.member.endswith(".exe"):
            message = f"It runs only on {kind}, in a wheel for any platform."
            yield Finding(native.member, message, facts={_NO_EXTENSION: True})


@rule("audit.extension-suffix", {_SEVERAL_BUILDS: WARN})
def extension_suffix(scan: Scan) -> Iterator[Finding]:
    """Every Python that the tags admit will find each extension module.

    Python imports only its own suffix, such as `.cpython-312-x86_64-linux-gnu.so`, or `.abi3.so`. A
    build for another version, system, processor or C library is invisible: the import fails, or
    falls back to slow code. A free-threaded Python finds `.abi3t.so` instead of `.abi3.so`, and
    from 3.15 on any Python does.

    Fix: Build with the tagged Python. For an abi3 wheel, set `py_limited_api` on the extension too.
    """
    tags = sorted((tag for tag in scan.wheel.tags if tag.platform != "any"), key=str)
    for builds in _extensions(scan).values():
        suffixes = [build.module.suffix for build in builds if build.module]
        for tag in tags:
            if not any(_finds(tag, suffix, scan.wheel.oldest_python or ()) for suffix in suffixes):
                message = f"A Python that the tag {tag} admits will not find a {suffixes[0]} file."
                facts = {_SEVERAL_BUILDS: len(builds) > 1}
                hint = "" if _is_for_platform(suffixes[0], tag) else _BUILD_FOR_THE_PLATFORM
                yield Finding(builds[0].member, message, facts=facts, hint=hint)
                break


def _finds(tag: Tag, suffix: str, oldest_python: tuple[int, ...]) -> bool:
    if suffix.endswith(".pyd") != (parse_platform(tag.platform).system == "win"):
        return False
    if suffix in (".so", ".pyd"):
        return True
    if not _is_for_platform(suffix, tag):
        return False
    if suffix.startswith(".abi3"):
        is_new_enough = max(python_version(tag), oldest_python) >= _MORE_STABLE_SUFFIXES
        if tag.interpreter.startswith("pp") or not (suffix == ".abi3.so" or is_new_enough):
            return False
        return suffix.startswith(".abi3t") or not is_free_threaded(tag)
    built = re.match(r"\.(?:cpython-|cp)(\d+[a-z]*)", suffix)
    if not built:
        return not tag.interpreter.startswith(("cp", "py"))
    if tag.abi == "none":
        return tag.interpreter == f"cp{built[1].rstrip('dmu')}"
    # On Windows the suffix never had the ABI's `m`.
    return tag.abi.replace("m", "") == f"cp{built[1].replace('m', '')}"


def _is_for_platform(suffix: str, tag: Tag) -> bool:
    """Return whether a suffix's platform part, such as `x86_64-linux-gnu`, fits a tag."""
    if not (match := _PLATFORM_PART.fullmatch(suffix)):
        return True
    part, platform = match[1], parse_platform(tag.platform)
    if platform.system == "win":
        return part == tag.platform
    if platform.system == "macosx":
        return part == "darwin"
    if not platform.is_linux:
        return True
    processor, _, c_library = part.partition("-linux-")
    if not c_library or processor not in _IN_SUFFIX.get(platform.machine, [processor]):
        return False
    if platform.system == "musllinux":
        # Up to 3.10, Python says `gnu` on musl too. Alpine's own build says `musl`.
        return c_library.startswith("musl") or (3, 0) <= python_version(tag) < (3, 11)
    return c_library.startswith("gnu") or platform.needs_repair


@rule("audit.dependency-abi", {_WITH_EXTRA: WARN})
def dependency_abi(scan: Scan) -> Iterator[Finding]:
    """No extension was built against NumPy 1 while the metadata admits NumPy 2.

    Installers take the newest NumPy, and that refuses such an extension.

    Fix: Build against NumPy 2, which also runs on NumPy 1. Or require `numpy<2`.
    """
    for project, change in known_packages.ABI_CHANGES.items():
        old = [
            build.member
            for builds in _extensions(scan).values()
            for build in builds
            if (marks := scan.marks.get(build.member, set())).intersection(change.old_marks)
            and change.new_mark not in marks
        ]
        extras = [extra for extra in scan.wheel.extras if not is_for_developers(extra)]
        if old and _admits(scan, project, change, extras):
            message = (
                f"{some(old, 2)} cannot load with {project} {change.version}, having been built "
                "against an older one. The metadata admits it."
            )
            facts = {_WITH_EXTRA: not _admits(scan, project, change, extras=[])}
            yield Finding(project, message, facts=facts)


def _admits(scan: Scan, project: str, change: AbiChange, extras: list[str]) -> bool:
    """Return whether the wheel requires a project in a way that lets in the changed version."""
    pythons = [each for each in pythons_of(scan.wheel) if each >= change.oldest_python]
    versions = [f"{change.version}.{minor}.{patch}" for minor in range(30) for patch in (0, 99)]
    for host, python in product(hosts(scan), pythons):
        required = requirements_on(scan.wheel, host, python, extras)
        bounds = [each.specifier for each in required if canonicalize_name(each.name) == project]
        if bounds and any(all(version in bound for bound in bounds) for version in versions):
            return True
    return False


@rule("audit.abi3", {_TOO_NEW: WARN, _MAY_RESOLVE: WARN})
def abi3(scan: Scan) -> Iterator[Finding]:
    """An abi3 or abi3t wheel uses only the stable ABI of the oldest Python that it names.

    Any other symbol may be gone, or mean something else, in a Python that the tag admits.

    Fix: Define Py_LIMITED_API as the tagged version when compiling, or build for each Python.
    """
    oldest = scan.wheel.oldest_python
    if not oldest or not any(map(is_stable_abi, scan.wheel.tags)):
        return
    from abi3info import DATAS, FUNCTIONS  # noqa: PLC0415  # slow, and few wheels need it

    stable = (*FUNCTIONS.values(), *DATAS.values())
    added = {entry.symbol.name: (entry.added.major, entry.added.minor) for entry in stable}
    is_known = oldest < max(added.values())
    # A build for one version may lie beside the abi3 one.
    binaries = {
        native.member: (native, binary)
        for native, binary in loadable(scan)
        if not re.search(r"\.(cpython-|cp)\d+", native.member)
    }
    used = {s for _, each in binaries.values() for s in each.imports if re.match(r"_?Py[A-Z_]", s)}
    unstable = scan.not_defined(used - added.keys())
    too_new = {symbol for symbol in used if added.get(symbol, oldest) > oldest}
    built_on_others = _built_on_requirements(scan) if unstable else set()
    for name, (native, binary) in binaries.items():
        dlls = [dll for dll in binary.needed if re.fullmatch(r"(?i)python3\d+t?\.dll", dll)]
        outside, early = sorted(binary.imports & unstable), sorted(binary.imports & too_new)
        since = ["{} (stable since {}.{})".format(symbol, *added[symbol]) for symbol in early]
        if problems := [*dlls, *outside, *since]:
            is_outside = bool(outside) and native.path not in built_on_others
            is_too_new = not all(map(_OLDER_THAN_THEIR_PROMISE.fullmatch, early))
            message = (
                f"It uses {some(problems)}, outside the stable ABI of {oldest[0]}.{oldest[1]}."
            )
            doubts = {_TOO_NEW: not is_known, _MAY_RESOLVE: not (is_outside or is_too_new)}
            # Nothing excuses the DLL of one version.
            facts = {} if dlls else doubts
            yield Finding(name, message, facts=facts, detail="\n".join(problems[:40]))


def _built_on_requirements(scan: Scan) -> set[str]:
    """Return the binaries that link to a library of one of the wheel's requirements."""
    found: set[str] = set()
    for host in hosts(scan):
        # On the other systems, a symbol says which library it comes from.
        if host.format == "ELF":
            loader = loader_for(scan, host)
            found.update(*(loader.unmet[name] for name in supplies_of(loader.unmet, loader)))
    return found
