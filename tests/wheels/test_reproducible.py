"""Two builds of one commit give the same sdist."""

import io
import os
import shutil
import tarfile

import pytest

from support.wheels import write_files
from tftool.wheels.acquire.reproducible import make_reproducible

EPOCH = 1_612_325_106
LONG_NAME = "demo-1.0/" + "ü" * 120


def pack(path, members, **fields):
    with tarfile.open(path, "w:gz") as archive:
        for name, kind, mode, text in members:
            info, is_file = tarfile.TarInfo(name), kind == tarfile.REGTYPE
            info.type, info.mode = kind, mode & ~fields["umask"]
            info.mtime, info.uid, info.uname = fields["mtime"], fields["uid"], str(fields["uid"])
            info.size, info.linkname = (len(text), "") if is_file else (0, text)
            archive.addfile(info, io.BytesIO(text.encode()) if is_file else None)
    return path


def test_times_owners_modes_and_order_go_and_the_content_stays(tmp_path):
    members = [
        ("demo-1.0", tarfile.DIRTYPE, 0o777, ""),
        ("demo-1.0/run", tarfile.REGTYPE, 0o777, "script"),
        ("demo-1.0/empty", tarfile.DIRTYPE, 0o777, ""),
        ("demo-1.0/link", tarfile.SYMTYPE, 0o777, "run"),
        (LONG_NAME, tarfile.REGTYPE, 0o666, "text"),
    ]
    linked = [*members, ("demo-1.0/a", tarfile.LNKTYPE, 0o666, LONG_NAME)]
    copied = [*members, ("demo-1.0/a", tarfile.REGTYPE, 0o666, "text")][::-1]
    (tmp_path / "other").mkdir()
    one = pack(tmp_path / "a.tar.gz", linked, mtime=5.5, uid=0, umask=0o002)
    two = pack(tmp_path / "other/a.tar.gz", copied, mtime=2e9, uid=3_000_000, umask=0o077)
    for each in (one, two):
        make_reproducible(each, str(EPOCH))
    assert one.read_bytes() == two.read_bytes()
    with tarfile.open(one) as archive:
        assert {each.mtime for each in archive} == {EPOCH}
        assert archive.getmember("demo-1.0/link").linkname == "run"
        assert {
            each.name: (each.mode, None if each.isdir() else archive.extractfile(each).read())
            for each in archive.getmembers()
        } == {
            "demo-1.0": (0o755, None),
            "demo-1.0/a": (0o644, b"text"),
            "demo-1.0/empty": (0o755, None),
            "demo-1.0/link": (0o755, b"script"),
            "demo-1.0/run": (0o755, b"script"),
            LONG_NAME: (0o644, b"text"),
        }


def test_a_damaged_file_is_left_as_it_is(tmp_path):
    path = pack(tmp_path / "a.tar.gz", [("a", tarfile.REGTYPE, 0, "a")], mtime=0, uid=0, umask=0)
    path.write_bytes(damaged := path.read_bytes()[:-9])
    make_reproducible(path, str(EPOCH))
    assert path.read_bytes() == damaged


@pytest.mark.slow
def test_two_copies_of_a_project_give_the_same_sdist(tftool, tmp_path):
    pyproject = "project = { name = 'demo', version = '1.0' }"
    one = write_files(tmp_path / "one", {"pyproject.toml": pyproject, "demo/__init__.py": ""})
    for path in shutil.copytree(one, tmp_path / "two").rglob("*"):
        path.chmod(path.stat().st_mode & 0o700)
        os.utime(path, (EPOCH - 99, EPOCH - 99))
    for name in ("one", "two"):
        assert tftool("build", name, env={"SOURCE_DATE_EPOCH": EPOCH}).code == 0
    first, second = tmp_path.glob("*/dist/demo-1.0.tar.gz")
    assert first.read_bytes() == second.read_bytes()
