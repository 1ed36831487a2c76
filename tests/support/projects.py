"""Project folders made in code. Each carries its own build backend, so it builds with no index."""

from support.releases import ONLY_THIS_PYTHON
from support.sdists import PYPROJECT
from support.wheels import make_wheel, write_files

BACKEND = """
import shutil, tarfile

def build_sdist(folder, config_settings=None):
    with tarfile.open(f"{{folder}}/{stem}.tar.gz", "w:gz") as sdist:
        sdist.add(".", "{stem}", filter=lambda each: None if "/." in each.name else each)
    return "{stem}.tar.gz"

def build_wheel(folder, config_settings=None, metadata_directory=None):
    shutil.copy({wheel!r}, folder)
    return "{stem}-py3-none-any.whl"
"""


def make_project(folder, files, *, version="1.0"):
    """The project `demo`. Its wheel has the package's modules, without its tests."""
    metadata = [f"Requires-Python: {ONLY_THIS_PYTHON}"]
    shipped = {k: v for k, v in files.items() if k.startswith("demo/") and "/tests/" not in k}
    wheel = make_wheel(folder.parent / "made", shipped, version=version, metadata=metadata)
    headers = ["Metadata-Version: 2.4", "Name: demo", f"Version: {version}", *metadata]
    own = {
        "pyproject.toml": f"[project]\nname = 'demo'\nversion = '{version}'\n{PYPROJECT}",
        "backend.py": BACKEND.format(stem=f"demo-{version}", wheel=str(wheel)),
        "PKG-INFO": "\n".join(headers),
    }
    return write_files(folder, own | files)
