"""`__version__` against the metadata."""

import re
from collections.abc import Iterator

from packaging.version import InvalidVersion, Version

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.asking import load
from tftool.smoke.probes.context import SmokeContext

_NO_VERSION = "`__version__` is text that is no version"
_MAY_BE_BUNDLED = "the wheel has several packages, and this one is not named like the project"
_VERSION = define(
    "smoke.version",
    """The main package's `__version__` is the wheel's version.

    Programs test `__version__`, and users quote it in bug reports. It may leave out a
    post-release, a local label or a fourth number.

    Fix: Keep the version in one place, or read it with importlib.metadata.
    """,
    {_NO_VERSION: WARN, _MAY_BE_BUNDLED: WARN},
)


@any_wheel_test("__version__ agrees with the metadata", tags=["version"])
def check_version(context: SmokeContext) -> Iterator[Result]:
    """Check the main package alone. Another may be a bundled project with its own version."""
    if not context.top_level:
        return
    wheel, name = context.wheel, context.top_level[0]
    [attempt] = load(context.sandbox, [f"{name}:__version__"])
    if attempt.value is None:
        yield _VERSION.skipped(name, "It has no __version__ string.", no_gap=True)
        return
    message = f"{name}.__version__ is {attempt.value!r}, and the wheel's version {wheel.version}."
    try:
        stated = Version(re.split(r"\s", attempt.value.strip())[0])
    except InvalidVersion:
        yield _VERSION.found(name, message, {_NO_VERSION: True})
        return
    if _is_same_code(stated, wheel.version):
        yield _VERSION.passed(name)
    else:
        is_surely_main = len(context.top_level) == 1 or name.lower() in wheel.name.replace("-", "_")
        yield _VERSION.found(name, message, {_MAY_BE_BUNDLED: not is_surely_main})


def _is_same_code(stated: Version, released: Version) -> bool:
    """Return whether two versions differ only in a post-release, local label or fourth number."""
    is_repackaged = len(stated.release) == 3 and released.release[:3] == stated.release
    same_release = is_repackaged or Version(stated.base_version) == Version(released.base_version)
    return same_release and (stated.pre, stated.dev) == (released.pre, released.dev)
