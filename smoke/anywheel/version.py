"""`__version__` against the metadata."""

import re
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from tftool.results import Result, Status
from tftool.smoke.anywheel.context import Context
from tftool.smoke.anywheel.probing import probe

_ID = "smoke.version"


def check_version(context: Context) -> Iterator[Result]:
    """Only the main package's: another may be a bundled project with a version of its own."""
    if not context.top_level:
        return
    wheel, name = context.wheel, context.top_level[0]
    [outcome] = probe(context.sandbox, [f"{name}:__version__"])
    if outcome.value is None:
        yield Result(_ID, name, Status.SKIP, "It has no __version__ string.")
        return
    message = f"{name}.__version__ is {outcome.value!r}, and the wheel's version {wheel.version}."
    hint = "Keep the version in one place, or read it with importlib.metadata."
    try:
        stated = Version(re.split(r"\s", outcome.value.strip())[0])
    except InvalidVersion:
        yield Result(_ID, name, Status.WARN, message, hint)
        return
    if _is_same_code(stated, wheel.version):
        yield Result(_ID, name, Status.PASS)
    else:
        is_surely_main = len(context.top_level) == 1 or name.lower() in wheel.name.replace("-", "_")
        yield Result(_ID, name, Status.FAIL if is_surely_main else Status.WARN, message, hint)


def _is_same_code(stated: Version, released: Version) -> bool:
    """A post-release, a local label or a fourth number marks only a repackaging."""
    is_repackaged = len(stated.release) == 3 and released.release[:3] == stated.release
    same_release = is_repackaged or Version(stated.base_version) == Version(released.base_version)
    return same_release and (stated.pre, stated.dev) == (released.pre, released.dev)
