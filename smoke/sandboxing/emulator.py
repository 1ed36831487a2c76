"""qemu-user, which runs a program as if on another model of this machine's processor."""

import platform
import re
import shutil
import sys
from functools import cache

from tftool import process
from tftool.errors import MachineError, UsageError
from tftool.system import HAS_LINUX_KERNEL

_LEVELS = {
    "x86-64": "qemu64,-pni,-cx16,-lahf-lm",
    "x86-64-v1": "qemu64,-pni,-cx16,-lahf-lm",
    "x86-64-v2": "Nehalem",
    "x86-64-v3": "Haswell",
    "x86-64-v4": "Skylake-Server",
}
_NOT_EMULATED = re.compile(r"doesn't support requested feature: \S*\.(avx\w*)")


def find_qemu() -> str:
    """Return the path of qemu for this machine's processor, or raise `MachineError`."""
    if not HAS_LINUX_KERNEL:
        raise MachineError("--cpu needs qemu-user, which runs only on Linux.")
    name = f"qemu-{platform.machine()}"
    if not (path := shutil.which(name) or shutil.which(f"{name}-static")):
        hint = "Install the package qemu-user, as with `apt-get install qemu-user`."
        raise MachineError(f"--cpu needs {name}, and it is not on PATH.", hint)
    return path


@cache
def emulator_for(cpu: str) -> tuple[str, ...]:
    """Return the start of a command that runs a program on a qemu model, or on a level."""
    qemu = find_qemu()
    model = _LEVELS.get(cpu.lower().replace("_", "-"), cpu)
    done = process.run([qemu, "-cpu", model, sys.executable, "--version"], timeout=60)
    if not done.ok:
        hint = f"Give x86-64-v1, x86-64-v2 or x86-64-v3, or a model from `{qemu} -cpu help`."
        raise UsageError(
            f"qemu cannot run Python with --cpu {cpu}.\n{done.output.strip()[:300]}", hint
        )
    # qemu goes on without such a feature, and sound code would then fail.
    if lacking := _NOT_EMULATED.search(done.output):
        hint = "Choose an older processor. qemu has AVX2 from version 7.2, and no AVX-512."
        raise UsageError(f"--cpu {cpu} has {lacking[1]}, which this qemu cannot emulate.", hint)
    # The other features that it warns of are for kernels.
    return qemu, "-cpu", f"{model},check=off" if "requested feature" in done.output else model
