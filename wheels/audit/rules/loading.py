"""What makes one system refuse a binary although all of its libraries are there."""

import posixpath
from collections.abc import Callable, Iterator

from tftool.checks import Finding
from tftool.policy import LEFT_OUT, WARN
from tftool.text import some
from tftool.wheels.archive.tags import parse_platform
from tftool.wheels.audit.hosts import hosts, loadable
from tftool.wheels.audit.import_order import imports_of_modules, is_always_imported
from tftool.wheels.audit.loaders import Loader, loader_for
from tftool.wheels.audit.loaders.loader import is_command
from tftool.wheels.audit.name_lists import name_list
from tftool.wheels.audit.refusal import gravest_of_each
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Native, Scan
from tftool.wheels.binaries import Binary

_UNUSED = "it is a plug-in that nothing is seen to load, or belongs to the tests or the like"
_OLDER_SDK = "it was linked with an older SDK"
_MAY_BE_LOADED = "the library may still be loaded on that processor"
_V2 = "it needs only x86-64-v2, which nearly every processor has"
_UNREPAIRED = "the tag is plain `linux`"
_AVOIDABLE = "nothing is seen to load it, or the code may choose another binary at run time"

_LARGE_PAGE = 64 * 1024
_STRICT_SDK_FOR_LIBRARIES, _STRICT_SDK_FOR_PROGRAMS = 15, 26


@rule("audit.signature", {LEFT_OUT: WARN})
def signature(scan: Scan) -> Iterator[Finding]:
    """Each arm64 binary for macOS has a code signature that matches its content.

    Otherwise macOS kills the process that loads it, without a message. The linker signs what it
    makes, and any later edit, as by `strip` or an old `install_name_tool`, spoils that.

    Fix: After the last edit, run `codesign --force --sign -` on the file.
    """
    faults = {n.member: b.signature_fault for n, b in loadable(scan) if b.signature_fault}
    for member, fault in faults.items():
        message = f"macOS will not run its arm64 code: {fault}."
        yield Finding(member, message, facts={LEFT_OUT: scan.is_left_out(member)})


def _with_loaders(
    scan: Scan, is_suspect: Callable[[Binary], object]
) -> Iterator[tuple[Native, Binary, Loader]]:
    """Yield each suspect binary, with its file and the loader of a host that runs it."""
    for host in hosts(scan):
        if suspects := [(n, binary) for n, binary in host.binaries(scan) if is_suspect(binary)]:
            loader = loader_for(scan, host)
            yield from ((native, binary, loader) for native, binary in suspects)


@rule("audit.load-commands", {_OLDER_SDK: WARN, _UNUSED: WARN})
def load_commands(scan: Scan) -> Iterator[Finding]:
    """No binary for macOS lists the same `LC_RPATH` or the same library twice.

    Since macOS 15.4, dyld refuses such a library if it was linked with the SDK of macOS 15 or
    later, or names no SDK. For a program, that holds from the SDK of macOS 26.

    Fix: Remove one entry, as with `install_name_tool -delete_rpath`, and sign the file again.
    """
    findings = []
    for native, binary, loader in _with_loaders(scan, lambda each: each.repeated_commands):
        strict = _STRICT_SDK_FOR_LIBRARIES if binary.is_library else _STRICT_SDK_FOR_PROGRAMS
        is_refused = not binary.sdk or binary.sdk >= strict
        message = f"It repeats {some(binary.repeated_commands, 2)}. dyld refuses that"
        message += "." if is_refused else " once the file is linked with a newer SDK."
        facts = {_OLDER_SDK: not is_refused, _UNUSED: not _is_in_use(native, loader)}
        findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, load_commands.check)


@rule("audit.slice-symbols", {_MAY_BE_LOADED: WARN, _UNUSED: WARN})
def slice_symbols(scan: Scan) -> Iterator[Finding]:
    """No slice of a universal binary leaves undefined what another slice was linked with.

    Given a library for one processor, the linker only warns, and leaves its symbols undefined in
    the other slice. On that processor the import then fails with "symbol not found in flat
    namespace".

    Fix: Build each library, static ones too, for both processors. Or make a wheel for each.
    """
    findings = []
    for native, binary, loader in _with_loaders(scan, lambda each: each.lost_symbols):
        origins = set(binary.lost_symbols.values())
        named = sorted(posixpath.basename(each) or "its own code" for each in origins)
        message = (
            f"Its {binary.architecture} slice leaves {some(sorted(binary.lost_symbols))} "
            f"undefined, which another slice takes from {some(named, 2)}."
        )
        may_be_loaded = all(_may_be_loaded(each, native, loader) for each in origins)
        facts = {_MAY_BE_LOADED: may_be_loaded, _UNUSED: not _is_in_use(native, loader)}
        findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, slice_symbols.check)


def _may_be_loaded(library: str, user: Native, loader: Loader) -> bool:
    """Return whether something other than the binary that uses a library may load it."""
    file = loader.file_name(library)
    # The linker would have bound the symbols if a library that it was given had them.
    if not library or file in map(loader.file_name, loader.links[user.path]):
        return False
    copies = [n.path for n in loader.scan.natives if loader.file_name(n.path) == file]
    if not copies:
        return True  # it is a requirement's, or `audit.libraries` reports it
    return any(path in loader.binaries and loader.is_in_use(loader.roots[path]) for path in copies)


@rule("audit.isa-level", {_V2: WARN, _UNREPAIRED: WARN, _AVOIDABLE: WARN})
def isa_level(scan: Scan) -> Iterator[Finding]:
    """No Linux binary is marked as needing more than the first level of x86-64.

    The tag admits every x86-64 processor. On one below the marked level, glibc refuses the binary
    with "CPU ISA level is lower than required", and auditwheel refuses to repair such a wheel.

    A binary in its level's `glibc-hwcaps` folder passes.

    Fix: Build without `-march`, on a system whose own libraries are for any x86-64 processor.
    """
    findings = []
    for native, binary, loader in _with_loaders(scan, lambda each: each.isa_level > 1):
        levels = range(binary.isa_level, 5)
        if not any(f"/glibc-hwcaps/x86-64-v{level}/" in f"/{native.member}" for level in levels):
            message = (
                f"It is marked as needing x86-64-v{binary.isa_level}, which older processors lack."
            )
            facts = {
                _V2: binary.isa_level == 2,
                _UNREPAIRED: parse_platform(loader.host.platform).needs_repair,
                _AVOIDABLE: binary.isa_level > 2 and not _has_no_alternative(native, loader),
            }
            findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, isa_level.check)


def _has_no_alternative(native: Native, loader: Loader) -> bool:
    """Return whether a binary for newer processors is loaded on older ones too."""
    scan, roots = loader.scan, loader.roots[native.path]
    if not _is_in_use(native, loader):
        return False
    modules = [n.module.name for n in scan.natives if n.module and n.path in roots]
    if any(map(is_command, roots)) or any(is_always_imported(each, scan) for each in modules):
        return True
    newer = {
        root
        for path, each in loader.binaries.items()
        if each.isa_level > 2
        for root in loader.roots[path]
    }
    is_guarded = any(each.is_guarded for each in imports_of_modules(modules, scan))
    return not is_guarded and (loader.essential or set().union(*loader.roots.values())) <= newer


@rule("audit.page-size", {_UNUSED: WARN})
def page_size(scan: Scan) -> Iterator[Finding]:
    """On aarch64 and ppc64le, the binaries load on a kernel with 64 KiB pages.

    Red Hat's kernels and those of many Arm servers have such pages, and the build machine most
    likely has 4 KiB.

    Fix: Link with `-Wl,-z,max-page-size=65536`, and repair with a current patchelf.
    """
    findings = []
    for native, binary, loader in _with_loaders(scan, _needs_small_pages):
        message = (
            f"Its segments are aligned to {binary.largest_page:,} bytes, "
            "so it does not load on a kernel with 64 KiB pages."
        )
        facts = {_UNUSED: not _is_in_use(native, loader)}
        findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, page_size.check)


def _needs_small_pages(binary: Binary) -> bool:
    is_aligned = not (binary.largest_page or 0) % _LARGE_PAGE
    return binary.architecture in ("aarch64", "ppc64le") and not is_aligned


@rule("audit.musl", {_UNUSED: WARN})
def musl(scan: Scan) -> Iterator[Finding]:
    """A musllinux wheel needs no symbol that only glibc has.

    An object file or a static library that was built for glibc links without complaint, and musl
    then refuses to load the result.

    Fix: Build all of it on musl, including the static libraries and the C++ runtime.
    """
    findings = []
    for host in hosts(scan):
        if not host.platform.startswith("musllinux"):
            continue
        glibc_only = name_list("glibc-only")
        # `audit.linux-tag` reports a binary that links to glibc itself.
        suspects = [(n, b) for n, b in host.binaries(scan) if "libc.so.6" not in b.needed]
        lacking = scan.not_defined(s for _, binary in suspects for s in binary.imports & glibc_only)
        loader = loader_for(scan, host)
        for native, binary in suspects:
            if symbols := sorted(binary.imports & lacking):
                message = f"It needs {some(symbols)}, which glibc has and musl does not."
                facts = {_UNUSED: not _is_in_use(native, loader)}
                findings.append(Finding(native.member, message, facts=facts))
    yield from gravest_of_each(findings, musl.check)


def _is_in_use(native: Native, loader: Loader) -> bool:
    is_left_out = loader.scan.is_left_out(native.member)
    return not is_left_out and loader.is_in_use(loader.roots[native.path])
