"""What makes one system refuse a binary although all of its libraries are there."""

from collections.abc import Iterator

from tftool.checks import Finding, fail_if
from tftool.text import some
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.loaders import Loader, loader_for
from tftool.wheels.audit.name_lists import name_list
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Native, Scan
from tftool.wheels.binaries import Binary

_LARGE_PAGE = 64 * 1024


@rule("audit.signature")
def signature(scan: Scan) -> Iterator[Finding]:
    """Each arm64 binary for macOS has a code signature that matches its content.

    Otherwise macOS kills the process that loads it, without a message. The linker signs what it
    makes, and any later edit, as by `strip` or an old `install_name_tool`, spoils that.

    Fix: After the last edit, run `codesign --force --sign -` on the file.
    """
    faults = {n: b.signature_fault for n, b in _members(scan) if b.signature_fault}
    for member, fault in faults.items():
        message = f"macOS will not run its arm64 code: {fault}."
        yield Finding(member, message, fail_if(not scan.is_left_out(member)))


def _members(scan: Scan) -> Iterator[tuple[str, Binary]]:
    return ((n.member, binary) for host in hosts(scan) for n, binary in host.binaries(scan))


@rule("audit.page-size")
def page_size(scan: Scan) -> Iterator[Finding]:
    """On aarch64 and ppc64le, the binaries load on a kernel with 64 KiB pages.

    Red Hat's kernels and those of many Arm servers have such pages, and the build machine most
    likely has 4 KiB. It only warns for a plug-in that nothing is seen to load.

    Fix: Link with `-Wl,-z,max-page-size=65536`, and repair with a current patchelf.
    """
    findings = {}
    for host in hosts(scan):
        if host.format != "ELF" or host.architecture not in ("aarch64", "ppc64le"):
            continue
        loader = loader_for(scan, host)
        for native, binary in host.binaries(scan):
            if binary.largest_page and binary.largest_page % _LARGE_PAGE:
                message = (
                    f"Its segments are aligned to {binary.largest_page:,} bytes, "
                    "so it does not load on a kernel with 64 KiB pages."
                )
                status = fail_if(_is_in_use(native, loader))
                findings[native.member] = Finding(native.member, message, status)
    yield from findings.values()


@rule("audit.musl")
def musl(scan: Scan) -> Iterator[Finding]:
    """A musllinux wheel needs no symbol that only glibc has.

    An object file or a static library that was built for glibc links without complaint, and musl
    then refuses to load the result. It only warns for a plug-in that nothing is seen to load.

    Fix: Build all of it on musl, including the static libraries and the C++ runtime.
    """
    findings = {}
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
                status = fail_if(_is_in_use(native, loader))
                findings[native.member] = Finding(native.member, message, status)
    yield from findings.values()


def _is_in_use(native: Native, loader: Loader) -> bool:
    return not loader.scan.is_left_out(native.member) and loader.is_in_use(
        loader.roots[native.path]
    )
