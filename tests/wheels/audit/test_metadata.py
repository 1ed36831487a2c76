import pytest

from support.wheels import make_wheel
from tftool.config import AuditConfig, Config

INFO = "demo-1.0.dist-info"
BAD_RST = ["", "A `broken link_"]


@pytest.mark.parametrize(
    ("lines", "findings"),
    [
        (["Requires-Dist: a (>=2.7.*)"], ["fail metadata a (>=2.7.*)"]),
        (["Requires-Dist: "], ["fail metadata "]),
        (["Requires-Dist: demo==0.9"], ["fail metadata demo"]),
        (["Provides-Extra: A_b", "Requires-Dist: demo[a-b]; extra == 'a.b'"], []),
        (
            ["Requires-Dist: demo[a]; extra == 'b'"],
            ["fail metadata demo[a]", "warn metadata demo[b]"],
        ),
        (["Requires-Python: 3.8"], ["fail metadata requires-python"]),
        (["Name: again"], ["fail metadata name", "fail metadata name"]),
        (["License-Expression: Nonsense 1"], ["fail metadata license-expression"]),
        (["Requires-Dist: a @ https://example.invalid/a.whl"], ["fail upload a"]),
        ([f"Summary: {'x' * 513}"], ["fail upload summary"]),
        ([f"Summary: {'x' * 512}"], []),
        (["Classifier: Topic :: Nothing"], ["fail classifiers Topic :: Nothing"]),
        (["Classifier: Typing :: Typed"], []),
        (["License: MIT", "License-Expression: MIT"], ["fail license License"]),
        (["License-File: LICENSE"], ["fail license LICENSE"]),
        (BAD_RST, ["fail readme description"]),
        (["Description-Content-Type: text/markdown", *BAD_RST], []),
        (["", "Sound\n=====\n\n*text*"], []),
    ],
)
def test_metadata(audit, lines, findings):
    assert audit(metadata=lines) == findings


def test_what_old_setuptools_wrote_passes(audit):
    text = "Metadata-Version: 2.1\r\nName: Demo\r\nVersion: 1.0\r\nLicense-File: LICENSE\r\n"
    assert audit({"demo.py": "", f"{INFO}/METADATA": text.encode()}) == []


@pytest.mark.parametrize(
    ("options", "findings"),
    [
        ({"tag": "py3-none-linux_x86_64"}, ["fail upload linux_x86_64"]),
        ({"version": "1.0+local"}, ["fail upload version"]),
        (
            {"files": {"demo.py": "", f"{INFO}/WHEEL": "Wheel-Version: 2.0"}},
            ["fail wheel-file WHEEL"],
        ),
        ({"after_record": {f"{INFO}/METADATA": None}}, ["fail metadata METADATA"]),
        ({"files": {"other-1.dist-info/METADATA": ""}}, ["fail metadata .dist-info"]),
    ],
)
def test_names_and_files(audit, options, findings):
    assert audit(**options) == findings


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("demo-2.0-py3-none-any.whl", ["fail filename .dist-info", "fail filename METADATA"]),
        ("demo-1.0-py2-none-any.whl", ["warn wheel-file Tag"]),
        ("demo.whl", ["fail filename demo"]),
    ],
)
def test_a_renamed_wheel(audit, wheel, name, findings):
    assert audit.findings(wheel.rename(wheel.with_name(name))) == findings


@pytest.mark.parametrize(
    ("line", "metadata", "findings"),
    [
        ("run = demo:main [extra]", [], []),
        ("run = demo.star:anything", [], []),
        ("run = demo.cli:main", ["Requires-Dist: a"], ["fail entry-points run"]),
        ("run = demo:absent", [], ["fail entry-points run"]),
        ("run = other:main", [], ["fail entry-points run"]),
        ("run = other:main", ["Requires-Dist: a"], []),
        ("run = demo", [], ["fail entry-points run"]),
        ("run", [], ["fail entry-points entry_points.txt"]),
    ],
)
def test_entry_points(audit, line, metadata, findings):
    files = {"demo/__init__.py": "def main(): pass", "demo/star.py": "from os import *"}
    assert audit(files, entry_points=f"[console_scripts]\n{line}", metadata=metadata) == findings


def test_a_misspelt_group_warns(audit):
    found = audit(entry_points="[console-scripts]\nrun = demo:main")
    assert found == ["warn entry-points console-scripts:run"]


def test_the_wheels_of_a_release_must_agree(audit, tmp_path):
    make_wheel(tmp_path / "dist", metadata=["Requires-Dist: A_b (>=1)"])
    make_wheel(tmp_path / "dist", tag="py3-none-win32", metadata=["Requires-Dist: a-b>=1"])
    assert audit.findings(tmp_path / "dist") == []
    other_version = make_wheel(tmp_path / "dist", version="0.9")
    assert audit.findings(tmp_path / "dist") == ["fail folder demo"]
    other_version.unlink()
    make_wheel(tmp_path / "dist", tag="py3-none-win_amd64")
    assert audit.findings(tmp_path / "dist") == ["fail release Requires-Dist"]


def test_size_limits(audit, tmp_path):
    wheel = make_wheel(tmp_path, {"demo.py": "", "demo.bin": bytes(101 * 2**20)})
    assert audit.findings(wheel) == ["warn size demo"]
    assert "101.0 MiB  demo.bin" in audit.text
    for limits, findings in [
        ({"*win*": 1, "*": "1GiB"}, []),
        ({"*any*": "1MB"}, ["fail size demo"]),
    ]:
        assert audit.findings(wheel, Config(audit=AuditConfig(limits))) == findings


def with_metadata(folder, lines, *, version="2.5", files=(), tag="py3-none-any"):
    text = "\n".join([f"Metadata-Version: {version}", "Name: demo", "Version: 1.0", *lines, ""])
    members = {"demo-1.0.dist-info/METADATA": text, "demo/__init__.py": ""}
    return make_wheel(folder, members | dict.fromkeys(files, ""), tag=tag)


@pytest.mark.parametrize(("version", "is_taken"), [("2.0", False), ("2.5", True), ("2.6", False)])
def test_the_metadata_versions_that_pypi_takes(audit, tmp_path, version, is_taken):
    found = audit.findings(with_metadata(tmp_path, [], version=version))
    assert found == ([] if is_taken else ["fail metadata metadata-version"])


@pytest.mark.parametrize(
    ("lines", "options", "expected"),
    [
        (["Import-Name: demo", "Import-Name: _x ; private"], {"files": ["_x.py"]}, ""),
        (["Import-Name: demo", "Import-Name: lost"], {}, "fail import-names lost"),
        (["Import-Name: demo", "Import-Name: demo.lost"], {}, "fail import-names demo.lost"),
        (["Import-Name: demo", "Import-Namespace: ns"], {}, "fail import-names ns"),
        (["Import-Name: demo", "Import-Namespace: demo"], {}, "fail import-names demo"),
        (
            ["Import-Name: demo", "Import-Name: lost"],
            {"files": ["a.pth"]},
            "warn import-names lost",
        ),
        (
            ["Import-Name: demo", "Import-Name: lost"],
            {"tag": "py3-none-win_amd64"},
            "warn import-names lost",
        ),
        (["Import-Name: "], {}, "warn import-names demo"),
        (
            ["Import-Name: demo", "Import-Name: ns.a", "Import-Namespace: ns"],
            {"files": ["ns/a/__init__.py"]},
            "",
        ),
    ],
)
def test_import_names_against_the_contents(audit, tmp_path, lines, options, expected):
    found = audit.findings(with_metadata(tmp_path, lines, **options))
    assert [each for each in found if "import-names" in each] == ([expected] if expected else [])
