"""The names that PyPI accepts: of a wheel's file, its platforms and its scripts."""

import re
from collections.abc import Iterator

from packaging.utils import canonicalize_name, canonicalize_version

from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.refusal import Refusal

_LINUX = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_MAC = "ppc|ppc64|i386|x86_64|arm64|intel|fat|fat3|fat64|universal|universal2"
_ACCEPTED_PLATFORMS = (
    "any",
    "win32|win_(amd64|arm64|ia64)",
    "linux_armv[67]l",
    "manylinux(1|2010)_(x86_64|i686)",
    f"manylinux2014_({_LINUX}|ppc64)",
    rf"manylinux_\d+_\d+_({_LINUX}|ppc64|riscv64)",
    rf"musllinux_\d+_\d+_({_LINUX}|riscv64)",
    rf"macosx_10_\d+_({_MAC})",
    # From 26 on macOS is named for the year, and PyPI adds each version as it comes out.
    rf"macosx_(1[1-5]|2[6-9]|3\d)_0_({_MAC})",
    r"ios_\d+_\d+_(arm64|x86_64)_(iphoneos|iphonesimulator)",
    r"android_\d+_(armeabi_v7a|arm64_v8a|x86|x86_64)",
    r"pyemscripten_\d+_\d+_wasm32",
)
# PyPI stores the metadata in a file of the same name with this suffix.
_LONGEST_FILE_NAME = 255 - len(".metadata")
_REBUILD = "Build with a current backend, such as setuptools 75.8.1 or newer."


def is_accepted_platform(platform: str) -> bool:
    """Return whether PyPI accepts a platform tag, such as `manylinux_2_28_x86_64`."""
    return any(re.fullmatch(pattern, platform) for pattern in _ACCEPTED_PLATFORMS)


def is_accepted_script(name: str) -> bool:
    """Return whether PyPI accepts this name for a console script or a GUI script."""
    return bool(re.fullmatch(r"[\w.-]+", name))


def refused_file_names(wheel: Wheel) -> Iterator[Refusal]:
    """Find what PyPI refuses in the name of a wheel's file and of its `.dist-info` folder."""
    file = wheel.path.name
    name, version, _ = file.split("-", 2)
    if name != (normalised := wheel.name.replace("-", "_")):
        message = f"PyPI refuses a file name that starts with {name}. It must be {normalised}."
        yield Refusal("file name", message, hint=_REBUILD)
    elif re.search(r"[\x00-\x1f\x7f\\]", file):
        yield Refusal("file name", "PyPI refuses a backslash or a control character in it.")
    elif len(file.encode(errors="replace")) > _LONGEST_FILE_NAME:
        yield Refusal("file name", f"PyPI refuses one of over {_LONGEST_FILE_NAME} bytes.")
    expected = f"{name}-{version}.dist-info"
    # A folder of another project or version is left to audit.filename.
    if wheel.dist_info != expected and _release_of(wheel.dist_info) == _release_of(expected):
        message = f"PyPI looks for {expected}, as in the file name, and not {wheel.dist_info}."
        yield Refusal(".dist-info", message, hint=_REBUILD)


def _release_of(dist_info: str) -> tuple[str, str]:
    name, _, version = dist_info.removesuffix(".dist-info").rpartition("-")
    return canonicalize_name(name), canonicalize_version(version.replace("_", "-"))
