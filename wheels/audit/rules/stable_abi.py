"""Whether a wheel that is tagged for the stable ABI keeps to it."""

import re
from collections.abc import Iterator

from abi3info import DATAS, FUNCTIONS

from tftool.checks import Finding
from tftool.policy import WARN
from tftool.text import some
from tftool.wheels.archive.tags import is_stable_abi
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.loaders import loader_for
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.audit.suppliers import supplies_of

_TOO_NEW = "the stable ABI of that Python may have grown since `abi3info` was released"
_MAY_RESOLVE = "each symbol was there long before it became stable, or may be a requirement's"

# Every Python 3 that is still in use had these, unchanged, before they were declared stable.
_OLDER_THAN_THEIR_PROMISE = re.compile(
    r"PyBuffer_\w+|PyObject_(Get|Check)Buffer|PyMemoryView_FromBuffer|PyMem_Raw\w+"
    r"|PyUnicode_AsUTF8AndSize|PyFrame_GetLineNumber"
)


@rule("audit.abi3", {_TOO_NEW: WARN, _MAY_RESOLVE: WARN})
def abi3(scan: Scan) -> Iterator[Finding]:
    """An abi3 or abi3t wheel uses only the stable ABI of the oldest Python that it names.

    Any other symbol may be gone, or mean something else, in a Python that the tag admits.

    Fix: Define Py_LIMITED_API as the tagged version when compiling, or build for each Python.
    """
    oldest = scan.wheel.oldest_python
    if not oldest or not any(map(is_stable_abi, scan.wheel.tags)):
        return
    stable = (*FUNCTIONS.values(), *DATAS.values())
    added = {entry.symbol.name: (entry.added.major, entry.added.minor) for entry in stable}
    is_known = oldest < max(added.values())
    # A build for one version may lie beside the abi3 one.
    binaries = {
        native.member: (native, binary)
        for host in hosts(scan)
        for native, binary in host.binaries(scan)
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
