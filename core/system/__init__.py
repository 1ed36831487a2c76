"""All that differs between Linux, macOS and Windows. No other module asks which one this is."""

import sys

PLATFORM: str = sys.platform
"""What the code of a wheel sees as `sys.platform`."""

HAS_LINUX_KERNEL = sys.platform == "linux"
"""Only there are namespaces, qemu-user, the adoption of orphans and a safe fork after an import."""
