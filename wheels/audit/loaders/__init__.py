"""Which libraries each system's loader would find in an installed wheel, and which it would not."""

from tftool.wheels.audit.hosts import Host
from tftool.wheels.audit.loaders.linux import LinuxLoader
from tftool.wheels.audit.loaders.loader import Loader
from tftool.wheels.audit.loaders.macos import MacLoader
from tftool.wheels.audit.loaders.windows import WindowsLoader
from tftool.wheels.audit.scan import Scan

__all__ = ["Loader", "loader_for"]

_LOADERS: dict[str, type[Loader]] = {"ELF": LinuxLoader, "Mach-O": MacLoader, "PE": WindowsLoader}


def loader_for(scan: Scan, host: Host) -> Loader:
    """Load all of the wheel's binaries as the host would, and return what came of it."""
    return _LOADERS[host.format](scan, host)
