"""Wheels made in code."""

import base64
import csv
import hashlib
import io
import zipfile
from textwrap import dedent

from packaging.tags import parse_tag


def make_wheel(
    folder,
    files=None,
    *,
    name="demo",
    version="1.0",
    tag="py3-none-any",
    metadata=(),
    entry_points=None,
    after_record=None,
):
    """A sound wheel, unless the arguments say otherwise.

    `after_record` replaces members once RECORD is written; a value of None removes one.
    """
    stem = f"{name.replace('-', '_')}-{version}"
    info = f"{stem}.dist-info"
    headers = ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *metadata]
    tags = "".join(f"Tag: {each}\n" for each in sorted(map(str, parse_tag(tag))))
    members = {
        f"{info}/METADATA": "\n".join(headers) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: true\n{tags}",
        **({f"{info}/entry_points.txt": entry_points} if entry_points else {}),
        **({f"{name.replace('-', '_')}/__init__.py": ""} if files is None else files),
    }
    members = {path: _as_bytes(content) for path, content in members.items()}
    members[f"{info}/RECORD"] = _record(members, f"{info}/RECORD")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in (members | (after_record or {})).items():
            if content is not None:
                entry = zipfile.ZipInfo(member)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, _as_bytes(content))
    return path


def _as_bytes(content):
    return dedent(content).encode() if isinstance(content, str) else content


def _record(members, own_path):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for path, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        writer.writerow([path, f"sha256={digest.decode()}", len(content)])
    writer.writerow([own_path, "", ""])
    return text.getvalue().encode()


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_as_bytes(content))
    return folder
