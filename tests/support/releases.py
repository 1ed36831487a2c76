"""Releases that have tests, and the real pytest as wheels, so that no index is needed."""

from importlib.metadata import distribution

from support.sdists import make_sdist
from support.wheels import make_wheel

PYTEST_AND_ITS_NEEDS = ["pytest", "pluggy", "iniconfig", "packaging", "pygments"]


def repack_pytest(folder):
    for each in map(distribution, PYTEST_AND_ITS_NEEDS):
        files = {str(file): file.read_binary() for file in each.files if file.suffix == ".py"}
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
