import tarfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.sdists import make_sdist
from support.wheels import make_wheel, write_files
from tftool.config import AuditConfig, Config
from tftool.wheels.audit.sdist import audit_sdist


def link(target):
    info = tarfile.TarInfo("demo-1.0/link")
    info.type, info.linkname = tarfile.SYMTYPE, target
    return info


@pytest.mark.parametrize(
    ("options", "findings"),
    [
        ({}, []),
        ({"extra": [link("demo/__init__.py")]}, []),
        ({"metadata": ["Requires-Dist: a", "Dynamic: Requires-Dist"]}, []),
        ({"files": {"PKG-INFO": None}}, ["fail sdist-archive PKG-INFO"]),
        ({"extra": [tarfile.TarInfo("other/a")]}, ["fail sdist-archive top folder"]),
        ({"extra": [link("../../a")]}, ["fail sdist-archive link"]),
        ({"extra": [link("/a")]}, ["fail sdist-archive link"]),
        ({"files": {"a.py~": "", "tests/a.py~": ""}}, ["warn stray-files a.py~"]),
        (
            {"files": {"PKG-INFO": "Metadata-Version: 2.6\nName: demo\nVersion: 1.0"}},
            ["fail upload metadata-version"],
        ),
        ({"metadata": ["Home-page: example.org"]}, ["fail upload Home-page"]),
        ({"file": "Demo-1.0.tar.gz"}, ["fail sdist-name demo"]),
        ({"file": "demo-1.0.zip"}, ["fail sdist-name demo"]),
        ({"version": "0.9", "file": "demo-1.0.tar.gz"}, ["fail sdist-name PKG-INFO"]),
        ({"metadata": ["Requires-Dist: a"]}, ["fail sdist-metadata Requires-Dist"]),
        ({"metadata": ["Requires-Python: >=3.9"]}, ["fail sdist-metadata Requires-Python"]),
        ({"metadata": ["License-File: COPYING"]}, ["fail sdist-metadata COPYING"]),
    ],
)
def test_an_sdist_beside_its_wheel(audit, tmp_path, options, findings):
    make_wheel(tmp_path / "dist")
    make_sdist(tmp_path / "dist", **options)
    assert audit.findings(tmp_path / "dist") == findings


def test_spelling_is_no_disagreement(audit, tmp_path):
    make_wheel(tmp_path / "dist", metadata=["Requires-Dist: A_b (>=1, <2); os_name=='nt'"])
    make_sdist(tmp_path / "dist", metadata=['Requires-Dist: a-b<2,>=1; os_name == "nt"'])
    assert audit.findings(tmp_path / "dist") == []


def test_a_limit_applies_to_the_sdist_too(audit, tmp_path):
    make_wheel(tmp_path / "dist")
    make_sdist(tmp_path / "dist")
    config = Config(audit=AuditConfig({"*.tar.gz": 10}))
    assert audit.findings(tmp_path / "dist", config) == ["fail sdist-size demo"]


def test_a_refusal_only_warns_for_a_file_that_the_index_has(tmp_path):
    path = make_sdist(tmp_path, file="Demo-1.0.tar.gz")
    results = audit_sdist(path, [], Config(), is_published=True)
    assert [(r.id, r.status) for r in results if r.status != "pass"] == [
        ("audit.sdist-name", "warn")
    ]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_cut_or_flipped_byte_fails_with_no_traceback(tmp_path, data):
    path = make_sdist(tmp_path)
    content = bytearray(path.read_bytes())
    # The gzip header, which holds the file's name, and the last byte's padding are not checked.
    position = data.draw(st.integers(30, len(content) - 10))
    if data.draw(st.booleans()):
        del content[position:]
    else:
        content[position] ^= 0xFF
    path.write_bytes(content)
    assert [(r.id, r.status) for r in audit_sdist(path, [], Config())] == [
        ("audit.sdist-archive", "fail")
    ]


@pytest.mark.parametrize(
    ("add", "findings"),
    [
        (lambda folder: make_wheel(folder, version="0.9"), ["fail folder demo"]),
        (lambda folder: make_sdist(folder, version="0.9"), ["fail folder demo"]),
        (lambda folder: make_wheel(folder, name="other"), ["warn folder other"]),
        (lambda folder: make_sdist(folder, name="other"), ["fail folder other"]),
        (lambda folder: make_wheel(folder, name="demo-cli", version="3"), []),
        (lambda folder: make_wheel(folder, name="plugin", metadata=["Requires-Dist: demo"]), []),
        (lambda folder: write_files(folder, {"docs.zip": "", "notes.txt": ""}), []),
    ],
)
def test_what_may_lie_beside_a_release(audit, tmp_path, add, findings):
    make_wheel(tmp_path / "dist")
    add(tmp_path / "dist")
    assert audit.findings(tmp_path / "dist") == findings
