"""What PyPI refuses, and what it accepts although it looks odd."""

import io
import struct
import zipfile

import pytest

from support.index import serve_index
from support.wheels import make_wheel

INFO = "demo-1.0.dist-info"
INIT = "demo/__init__.py"
MAIN = {INIT: "def main(): pass"}


@pytest.mark.parametrize(
    ("line", "subject"),
    [
        ("Project-URL: Source, example.org/demo", "Project-URL Source"),
        ("Project-URL: Source, git+https://example.org/demo", "Project-URL Source"),
        ("Project-URL: Mail, mailto:a@example.org", "Project-URL Mail"),
        ("Project-URL: Docs, <https://example.org>", "Project-URL Docs"),
        ("Project-URL: https://example.org", "Project-URL https://example.org"),
        ("Project-URL: , https://example.org", "Project-URL"),
        (f"Project-URL: {'x' * 33}, https://example.org", f"Project-URL {'x' * 33}"),
        (f"Project-URL: {'x' * 32}, HTTPS://example.org/a b?é#c", None),
        ("Home-page: www.example.org", "Home-page"),
        ("Download-URL: ftp://example.org/demo", "Download-URL"),
        ("Home-page: UNKNOWN", None),
        ("Home-page: ", None),
        ("Author-email: me at example dot org", "Author-email"),
        ("Maintainer-email: Ann <ann@localhost>", "Maintainer-email"),
        ("Author-email: ann@example..org", "Author-email"),
        ("Author-email: UNKNOWN", None),
        ('Author-email: "Lee, Ann" <ann@example.org>', None),
        ("Author-email: Zoë <zoë@exämple.org>", None),
        ("Author-email: Lee, Ann <ann@example.org>", None),
        ("Author-email: ann[at]example.org", None),
        ("Provides-Dist: a b c", "Provides-Dist"),
        ("Obsoletes-Dist: old @ https://example.org/old.whl", "old"),
        ("Provides-Dist: other (==1.0)", None),
        ("Dynamic: Dynamic", "Dynamic"),
        ("License: UNKNOWN\nLicense-Expression: MIT", None),
        ("Description-Content-Type: UNKNOWN", None),
    ],
)
def test_fields(audit, line, subject):
    assert audit(metadata=[line]) == ([f"fail upload {subject}"] if subject else [])


@pytest.mark.parametrize(
    ("file", "folder", "findings"),
    [
        ("my_demo-1.0", "my_demo-1.0", []),
        ("my_demo-01.0", "my_demo-01.0", []),
        ("My_Demo-1.0", "My_Demo-1.0", ["fail upload file name"]),
        ("my.demo-1.0", "my.demo-1.0", ["fail upload file name"]),
        ("my_demo-1.0", "My.Demo-1.0", ["fail upload .dist-info"]),
        ("my_demo-1.0", "my_demo-1.0.0", ["fail upload .dist-info"]),
        (f"my_demo-1.0-1{'x' * 220}", "my_demo-1.0", ["fail upload file name"]),
    ],
)
def test_file_and_folder_names(audit, tmp_path, file, folder, findings):
    name, version = folder.split("-")
    wheel = make_wheel(tmp_path, {"my_demo.py": ""}, name=name, version=version)
    assert audit.findings(wheel.rename(tmp_path / f"{file}-py3-none-any.whl")) == findings


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("[console_scripts]\ndemo++ = demo:main", ["fail upload demo++"]),
        ("[gui_scripts]\na:b = demo:main", ["fail upload a:b"]),
        ("[console_scripts]\na b = demo:main", ["fail entry-points a b"]),
        ("[console_scripts]\n../a = demo:main", ["fail entry-points ../a"]),
        ("[console_scripts]\ndémo-3.1_x = demo:main", []),
        ("[demo.plugins]\nc++ = demo:main", []),
    ],
)
def test_script_names(audit, text, findings):
    assert audit(MAIN, entry_points=text) == findings


@pytest.mark.parametrize(
    ("path", "content", "is_refused"),
    [
        ("demo/a.py", "__pyarmor" + "__(__name__, __file__, b'')", True),
        ("demo/a.pye", "---BEGIN PYE" + " FILE---\nabc\n---END PYE" + " FILE---", True),
        ("demo/a.py", "'made with pyarmor'", False),
    ],
)
def test_encrypted_code(audit, path, content, is_refused):
    assert audit({INIT: "", path: content}) == ([f"fail upload {path}"] if is_refused else [])


class Stream(io.BytesIO):
    """zipfile writes data descriptors to a file in which it cannot seek."""

    def seek(self, *arguments):
        raise OSError


def repack(
    wheel, *, output=None, prefix=b"", gap=b"", zip64=False, comment=b"", note=b"", extra=b""
):
    output = output or io.BytesIO()
    output.write(prefix)
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(output, "w") as new:
        new.comment = comment
        for name in old.namelist():
            info = zipfile.ZipInfo(name)
            info.compress_type = zipfile.ZIP_DEFLATED
            info.comment, info.extra = note, extra
            with new.open(info, "w", force_zip64=zip64) as member:
                member.write(old.read(name))
            new.start_dir += output.write(gap)
    wheel.write_bytes(output.getvalue())
    return wheel


@pytest.mark.parametrize(
    ("options", "finding"),
    [
        ({}, None),
        ({"zip64": True}, None),
        ({"comment": b"signed"}, None),
        ({"extra": struct.pack("<HHB", 0x5455, 1, 0)}, None),
        ({"extra": b"\0\0"}, "upload zip: a malformed extra field"),
        ({"extra": struct.pack("<HH", 1, 0) * 2}, "upload zip: a malformed extra field"),
        ({"note": b"hello"}, "upload zip: a comment"),
        ({"prefix": b"#!/bin/sh\n"}, "archive stray bytes"),
        ({"gap": b"hidden"}, "archive stray bytes"),
    ],
)
def test_how_it_is_packed(audit, wheel, options, finding):
    assert audit.findings(repack(wheel, **options)) == ([f"fail {finding}"] if finding else [])


@pytest.mark.parametrize("zip64", [False, True])
def test_data_descriptors_are_one_finding(audit, wheel, zip64):
    repack(wheel, output=Stream(), zip64=zip64)
    assert audit.findings(wheel) == ["fail upload zip: a data descriptor"]


def test_zip64_end_records_pass(audit, wheel, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    assert b"PK\6\6" in repack(wheel).read_bytes()
    assert audit.findings(wheel) == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: data + b"\n", "1 stray byte after its end"),
        (lambda data: b"ab" + data, "2 stray bytes before the first member"),
        (lambda data: data + data, "before the first member"),
        (lambda data: data[:-14] + b"\7\0\7\0" + data[-10:], "does not describe its directory"),
        (lambda data: data[:-2] + b"\7\0", "cut short"),
    ],
)
def test_bytes_outside_the_records(audit, wheel, change, words):
    wheel.write_bytes(change(wheel.read_bytes()))
    assert audit.findings(wheel) == ["fail archive stray bytes"]
    assert words in audit.text


def test_a_name_that_is_not_marked_as_utf8(audit, tmp_path):
    wheel = make_wheel(tmp_path, {INIT: "", "demo/é": ""})
    assert audit.findings(wheel) == []
    wheel.write_bytes(wheel.read_bytes().replace(b"\x14\0\0\x08", b"\x14\0\0\0"))
    assert "fail upload zip: a name that is not marked as UTF-8" in audit.findings(wheel)


REFUSED = [
    "Home-page: example.org",
    "Classifier: Topic :: Nothing",
    "License: MIT",
    "License-Expression: Nonsense 1",
    "License-File: LICENSE",
    "Invented: field",
    "",
    "A `broken link_",
]


def statuses(run):
    found = [result for result in run.results if result["status"] in ("fail", "warn")]
    return {(result["id"], result["subject"]): result["status"] for result in found}


@pytest.mark.slow
@pytest.mark.parametrize("command", [("audit",), ("gate", "--only", "audit")])
def test_a_release_from_the_index_only_warns_of_refusals(tftool, tmp_path, command):
    scripts = "[console_scripts]\ndemo++ = demo:main"
    wheel = make_wheel(tmp_path / "files", MAIN, metadata=REFUSED, entry_points=scripts)
    repack(wheel, output=Stream())
    local = statuses(tftool("audit", wheel, "--format", "json"))
    assert (len(local), set(local.values())) == (9, {"fail"})

    with serve_index(tmp_path / "files") as (url, _):
        run = tftool(*command, "demo", "--index-url", url, "--format", "json")
    assert statuses(run) == dict.fromkeys(local, "warn")
    warnings = [result for result in run.results if result["status"] == "warn"]
    assert all("the rule may be newer" in result["message"] for result in warnings)


@pytest.mark.slow
def test_what_breaks_installers_fails_a_release_from_the_index(tftool, tmp_path):
    text = "Metadata-Version: 2.0\nName: demo\nVersion: 1.0\nRequires-Dist: a (>=2.7.*)\n"
    wheel = make_wheel(tmp_path / "files", {INIT: "", f"{INFO}/METADATA": text})
    wheel.write_bytes(wheel.read_bytes() + b"\n")
    with serve_index(tmp_path / "files") as (url, _):
        run = tftool("audit", "demo", "--index-url", url, "--format", "json")
    assert statuses(run) == {
        ("audit.archive", "stray bytes"): "fail",
        ("audit.metadata", "metadata-version"): "warn",
        ("audit.metadata", "a (>=2.7.*)"): "fail",
    }
