"""A copy of a suite's source tree, in which the project's packages are the installed wheel's.

Each package in the copy is a link into site-packages. So whatever a suite does to `sys.path`, and
whichever source file it reads, it gets the wheel's code.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

from tftool.smoke.testing.suite import Suite, is_for_tests
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import Roles

_MOST_FOLDERS_ABOVE = 3


def make_workspace(
    suite: Suite, root: Path, *, site_packages: Path, packages: list[str], roles: Roles
) -> None:
    """Copy a suite's tree to `root`. `packages` and `roles` are those of the suite's own wheel.

    Tests that lie inside a package are copied into the installed package.
    """
    places = dict(_places(suite, packages))
    tests_in_packages = {}
    for file in suite.tree.files:
        source = next((each for each in places if f"{file}/".startswith(f"{each}/")), None)
        if source is None:
            _copy(suite.tree.root / file, root / file)
            continue
        inside = file.removeprefix(source)
        path = places[source] + inside
        is_shipped = path in suite.wheel.installed_paths
        if roles.of_file(path) is Role.TEST if is_shipped else is_for_tests(inside):
            tests_in_packages[path] = file

    for source, installed in places.items():
        if (site_packages / installed).exists():
            (root / source).parent.mkdir(parents=True, exist_ok=True)
            (root / source).symlink_to(site_packages / installed)
    for path, file in tests_in_packages.items():
        (site_packages / path).unlink(missing_ok=True)  # it is a hard link into the cache
        _copy(suite.tree.root / file, site_packages / path)
    # Another release's tests must not be collected with this suite's.
    for folder in {(site_packages / path).parent for path in tests_in_packages}:
        for other in folder.glob("test_*.py"):
            path = str(other.relative_to(site_packages))
            if path not in tests_in_packages and path not in suite.wheel.installed_paths:
                other.unlink()


def _places(suite: Suite, packages: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each package's path in the tree, with its path in site-packages."""
    own_name = suite.wheel.name.replace("-", "_")
    for package in packages:
        module = suite.wheel.modules[package]
        path = package.replace(".", "/") if module.is_package else module.path
        yield _source_of(path, suite) or path, path
    # If the wheel lacks the project's package, its source must not stand in for it.
    if not any(name.partition(".")[0].lower() == own_name for name in suite.wheel.modules):
        for root in ("", "src/"):
            if f"{root}{own_name}/__init__.py" in suite.tree.files:
                yield root + own_name, own_name


def _source_of(path: str, suite: Suite) -> str | None:
    """Return the topmost place outside the tests that has a package's or a module's path."""
    marks = (f"/{path}", f"/{path}/__init__.py")
    above = [
        f"/{file}".removesuffix(mark)
        for file in suite.tree.files
        for mark in marks
        if f"/{file}".endswith(mark)
    ]
    usable = [f for f in above if f.count("/") <= _MOST_FOLDERS_ABOVE and not is_for_tests(f)]
    best = min(usable, key=lambda folder: (folder.count("/"), folder != "/src"), default=None)
    return None if best is None else f"{best}/{path}".lstrip("/")


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink() or source.is_file():  # and not a socket or a pipe
        shutil.copy(source, destination, follow_symlinks=False)
