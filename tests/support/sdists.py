"""Sdists made in code. Each carries its own build backend, so it builds with no index."""

import io
import tarfile
from textwrap import dedent

BACKEND = """
import glob, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name, info = "{stem}-py3-none-any.whl", "{stem}.dist-info"
    with zipfile.ZipFile(f"{{folder}}/{{name}}", "w") as wheel:
        for path in glob.glob("demo/**/*.py", recursive=True):
            wheel.write(path)
        wheel.write("PKG-INFO", f"{{info}}/METADATA")
        wheel.writestr(f"{{info}}/WHEEL", "Wheel-Version: 1.0\\nTag: py3-none-any\\n")
        wheel.writestr(f"{{info}}/RECORD", "")
    return name
"""
PYPROJECT = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"


def make_sdist(folder, files=None, *, name="demo", version="1.0", metadata=(), file=None, extra=()):
    """A sound sdist, unless the arguments say otherwise. A file whose text is None is left out."""
    stem = f"{name}-{version}"
    headers = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *metadata]
    members = {
        "PKG-INFO": "\n".join(headers) + "\n",
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.format(stem=stem),
        "demo/__init__.py": "",
        **(files or {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (file or f"{stem}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for member, text in members.items():
            if text is not None:
                info = tarfile.TarInfo(f"{stem}/{member}")
                content = dedent(text).encode()
                info.size, info.mtime = len(content), 1_700_000_000
                archive.addfile(info, io.BytesIO(content))
        for info in extra:
            archive.addfile(info)
    return path
