import io
import random
import struct
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.binaries import elf, macho, pe
from support.wheels import make_wheel
from tftool.wheels.archive.member import Member

INIT, RECORD = "demo/__init__.py", "demo-1.0.dist-info/RECORD"
reuses_fixture = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def test_a_sound_wheel_passes_every_rule(audit):
    assert audit() == []
    assert len(audit.results) > 20


@pytest.mark.parametrize(
    ("changes", "finding", "words"),
    [
        ({INIT: "x = 2"}, f"fail record {INIT}", "does not match the hash"),
        ({"demo/new.txt": ""}, "fail record demo/new.txt", "does not list it"),
        ({"demo/data": None}, "fail record demo/data", "not in the archive"),
        ({RECORD: None}, "fail record RECORD", "missing"),
        ({"demo-1.0.dist-info/x": ""}, "fail record demo.dist-info/x", "does not list it"),
    ],
)
def test_record_in_both_directions(audit, changes, finding, words):
    assert audit({INIT: "x = 1", "demo/data": ""}, after_record=changes) == [finding]
    assert words in audit.text


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (",0\n", ",7\n", "RECORD says 7"),
        ("py,sha256", "py,md5", "no hash"),
        (",0\n", "\n", "2 fields"),
    ],
)
def test_a_wrong_line_in_record(audit, wheel, old, new, words):
    with zipfile.ZipFile(wheel) as archive:
        record = archive.read(RECORD).decode()
    assert audit(after_record={RECORD: record.replace("\n", "\r\n").encode()}) == []
    assert audit(after_record={RECORD: record.replace(old, new)}) == [f"fail record {INIT}"]
    assert words in audit.text


@pytest.mark.parametrize(
    "name",
    [
        *("../outside", "/etc/passwd", "C:/x", "demo\\x", "demo/__INIT__.py"),
        *("demo-1.0.data/other/x", f"demo-1.0.data/purelib/{INIT}"),
    ],
)
def test_a_path_without_a_place_of_its_own(audit, name):
    assert audit({INIT: "", name: ""}) == [f"fail paths {name.replace('-1.0', '')}"]


def test_a_file_that_is_also_a_folder(audit):
    assert audit({INIT: "", "demo/a": "", "demo/a/b/c": ""}) == ["fail paths demo/a"]


def test_case_matters_less_on_linux(audit):
    files = {INIT: "", "demo/a.h": "", "demo/A.h": ""}
    assert audit(files, tag="py3-none-manylinux2014_x86_64") == ["warn paths demo/A.h"]


def test_a_duplicate_name(audit, wheel):
    with zipfile.ZipFile(wheel, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr(INIT, "")
    assert audit.findings(wheel) == [f"fail paths {INIT}"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [(b"content", b"CONTENT", "CRC"), (b"demo/data", b"demo/DATA", "headers disagree")],
)
def test_a_corrupt_member(audit, tmp_path, old, new, words):
    wheel = make_wheel(tmp_path, {INIT: "", "demo/data": "content"})
    wheel.write_bytes(wheel.read_bytes().replace(old, new, 1))
    assert audit.findings(wheel) == ["fail archive demo/data"]
    assert words in audit.text


def recompress(wheel, method):
    with (
        zipfile.ZipFile(io.BytesIO(wheel.read_bytes())) as old,
        zipfile.ZipFile(wheel, "w", method) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return wheel


def test_only_deflate_and_no_bomb(audit, wheel, tmp_path):
    assert f"fail archive {INIT}" in audit.findings(recompress(wheel, zipfile.ZIP_BZIP2))
    bomb = make_wheel(tmp_path, {INIT: "", "demo/zeros": bytes(65 * 2**20)})
    assert audit.findings(recompress(bomb, zipfile.ZIP_DEFLATED)) == ["fail upload ratio"]


def test_an_archive_past_a_limit_is_refused_unread(audit, wheel):
    content = bytearray(wheel.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, 2**31)
    wheel.write_bytes(content)
    assert audit.findings(wheel) == ["fail archive demo"]
    assert "over 200 times" in audit.text
    directory = struct.pack("<4sQ4x8xQQ16x", b"PK\6\6", 44, 600_000, 600_000)
    locator = struct.pack("<4s12xI", b"PK\6\7", 1)
    wheel.write_bytes(directory + locator + b"PK\5\6" + bytes(18))
    assert audit.findings(wheel) == ["fail archive demo"]
    assert "600,000 members" in audit.text


SAMPLE = {
    INIT: "def main(): pass",
    "demo/a.abi3.so": elf(
        versions={"libc.so.6": ["GLIBC_2.5"]}, imports=["PyList_New"], rpath="$ORIGIN"
    ),
    "demo/b.dylib": macho("x86_64", "arm64", imports=["PyList_New"]),
    "demo/c.dll": pe(),
}
OPTIONS = {
    "tag": "cp310-abi3-manylinux2014_x86_64",
    "metadata": [
        "Requires-Python: >=3.10",
        "Requires-Dist: a[b]>=1; os_name == 'c'",
        "",
        "A *title*",
    ],
    "entry_points": "[console_scripts]\ndemo = demo:main",
}
edits = st.lists(
    st.tuples(
        st.integers(0, 10**6), st.integers(0, 8), st.binary(max_size=4) | st.just(b"\xff" * 4)
    ),
    min_size=1,
    max_size=4,
)


def mutate(content, changes):
    content = bytearray(content)
    for position, removed, inserted in changes:
        position %= len(content) + 1
        content[position : position + (removed if removed > 5 else len(inserted))] = inserted
    return bytes(content)


@pytest.mark.slow
@settings(reuses_fixture, max_examples=200)
@given(edits)
def test_a_damaged_archive_fails_unless_its_content_is_unharmed(audit, tmp_path, changes):
    def content():
        with zipfile.ZipFile(wheel) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    wheel = recompress(make_wheel(tmp_path, SAMPLE, **OPTIONS), zipfile.ZIP_DEFLATED)
    before = content()
    wheel.write_bytes(mutate(wheel.read_bytes(), changes))
    assert audit.findings(wheel) or content() == before


@pytest.mark.slow
@settings(reuses_fixture, max_examples=300)
@given(st.integers(0, 7), edits)
def test_a_damaged_member_gives_a_finding_and_no_traceback(audit, tmp_path, index, changes):
    with zipfile.ZipFile(make_wheel(tmp_path, SAMPLE, **OPTIONS)) as archive:
        name = archive.namelist()[index]
        before = archive.read(name)
    after = mutate(before, changes)
    assert audit(SAMPLE, **OPTIONS, after_record={name: after}) or after == before or name == RECORD


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_member_reads_the_same_at_any_offset(tmp_path, method):
    chance = random.Random(0)
    content = b"".join(chance.randbytes(999) * chance.randrange(1, 600) for _ in range(50))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", method) as archive:
        archive.writestr("a", content)
    with (tmp_path / "a.zip").open("rb") as file:
        member = Member(file.fileno(), archive.getinfo("a"))
        assert b"".join(member.blocks()) == content
        for _ in range(60):
            offset, size = chance.randrange(len(content)), chance.choice([1, 4096, 2**21])
            assert member.read(offset, size) == content[offset : offset + size]
