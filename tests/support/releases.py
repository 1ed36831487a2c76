"""Releases that have tests, and the real pytest as wheels, so that no index is needed."""

import sys
from importlib.metadata import distribution

from support.sdists import make_sdist
from support.wheels import make_wheel

PYTEST_AND_ITS_NEEDS = ["pytest", "pluggy", "iniconfig", "packaging", "pygments"]
PYTEST_AND_ITS_NEEDS += ["colorama"] if sys.platform == "win32" else []
ONLY_THIS_PYTHON = f"==3.{sys.version_info.minor}.*"


def repack_pytest(folder):
    for each in map(distribution, PYTEST_AND_ITS_NEEDS):
        files = {file.as_posix(): file.read_binary() for file in each.files if file.suffix == ".py"}
        metadata = [f"Requires-Dist: {line}" for line in each.requires or ()]
        make_wheel(folder, files, name=each.name.lower(), version=each.version, metadata=metadata)
    return folder


def make_release(folder, code, tests=None, *, name="demo", version="1.0", source=None, **options):
    """A wheel and its sdist. `code` is the package's `__init__.py`, or a dict of files."""
    files = {f"{name}/__init__.py": code} if isinstance(code, str) else code
    make_wheel(folder, files, name=name, version=version, **options)
    members = {"demo/__init__.py": None, **(source or files), **(tests or {})}
    metadata = options.get("metadata", ())
    make_sdist(folder, members, name=name, version=version, metadata=metadata)
    return folder


def make_demo(folder, code, *requires, version="1.0", python=None, more=(), **options):
    """The wheel `demo`. `code` is its `__init__.py`, or a dict of its modules."""
    modules = {"__init__": code} if isinstance(code, str) else {"__init__": "", **code}
    metadata = [f"Requires-Python: {python or ONLY_THIS_PYTHON}", *more]
    metadata += [f"Requires-Dist: {each}" for each in requires]
    files = {f"demo/{name}.py": text for name, text in modules.items()}
    return make_wheel(folder / version, files, version=version, metadata=metadata, **options)


def make_versions(index, name, versions, code, requires=()):
    """One wheel of a dependency for each major version. `code` gives the text for a version."""
    for version in versions:
        files, metadata = {f"{name}.py": code(version)}, [f"Requires-Dist: {r}" for r in requires]
        make_wheel(index, files, name=name, version=f"{version}.0", metadata=metadata)


def having(name, versions):
    """Code for `make_versions` that defines a name only in some versions."""
    return lambda version: f"{name} = 1" if version in versions else ""
