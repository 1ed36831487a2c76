import json

import pytest

from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

FILE = "tftool-baseline.json"
SMOKE = ("--only", "smoke")


def release(folder, version, **modules):
    files = {f"demo/{name}.py": code for name, code in {"__init__": "", **modules}.items()}
    return make_wheel(folder, files, version=version)


def test_only_new_findings_block_and_those_that_are_gone_are_named(tftool, tmp_path):
    first = release(tmp_path, "1", a="import demo.lost", b="import demo.gone", c="1/0")
    assert tftool.gate(first, *SMOKE, "--write-baseline").code == 0
    written = (tmp_path / FILE).read_text()
    subjects = [each["subject"] for each in json.loads(written)["findings"]]
    assert subjects == ["demo.c", "demo.gone", "demo.lost"]

    (tmp_path / FILE).write_bytes(b"\xef\xbb\xbf" + written.replace("\n", "\r\n").encode())
    second = release(tmp_path, "2", a="import demo.lost", c="1/0")
    run = tftool("gate", second, *SMOKE, "--strict")
    assert (run.code, "2 known" in run.stdout, "demo.lost" in run.stdout) == (0, True, False)
    assert "Gone since it was written: smoke.import demo.gone" in run.stdout

    third = release(tmp_path, "3", a="import demo.lost", c="def (", d="import demo.new")
    assert {subject for _, subject in tftool.gate(third, *SMOKE).failed} == {"demo.c", "demo.new"}

    assert tftool.gate(second, "--only", "audit", "--write-baseline").code == 0
    assert "demo.gone" in (tmp_path / FILE).read_text()


def test_it_cannot_cover_a_main_package_that_does_not_import(tftool, tmp_path):
    broken = release(tmp_path, "1", __init__="1/0")
    run = tftool.gate(broken, *SMOKE, "--write-baseline")
    assert (("baseline.known", FILE) in run.failed, (tmp_path / FILE).exists()) == (True, False)

    found = run.failed["smoke.import", "demo"]
    by_hand = {"project": "demo"} | {
        key: found[key] for key in ("id", "subject", "status", "message")
    }
    write_files(tmp_path, {FILE: json.dumps({"format": 1, "findings": [by_hand]})})
    assert list(tftool.gate(broken, *SMOKE).failed) == [("smoke.import", "demo")]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("<<<<<<< HEAD", ["--write-baseline"], "is not a baseline"),
        ('{"format": 2, "findings": []}', [], "upgrade tftool"),
        ("", ["--baseline", "other.json"], "other.json does not exist"),
        ("", ["--write-baseline", "-o", "out"], "cannot go with -o"),
    ],
)
def test_a_mistake_is_refused_and_loses_nothing(tftool, tmp_path, wheel, text, flags, message):
    write_files(tmp_path, {FILE: text})
    run = tftool.gate(wheel, *flags)
    assert (run.code, message in run.stderr, (tmp_path / FILE).read_text()) == (2, True, text)


@pytest.mark.parametrize(
    ("modules", "code"),
    [
        ({"a": "import demo.lost"}, 0),
        ({"a": "import demo.lost", "b": "import demo.lost", "c": "import demo.lost"}, 1),
        ({"a": "import demo.lost", "z": "raise KeyError('other')"}, 1),
    ],
)
def test_it_covers_fewer_modules_and_never_another_or_another_cause(
    tftool, tmp_path, modules, code
):
    first = release(tmp_path, "1", a="import demo.lost", b="import demo.lost", z="raise KeyError")
    tftool.gate(first, *SMOKE, "--write-baseline")
    assert tftool.gate(release(tmp_path, "2", **modules), *SMOKE).code == code


def test_it_does_not_cover_the_same_finding_in_the_next_release(tftool, tmp_path):
    write_files(tmp_path, {"CHANGELOG.md": "## 0.9\n\n- First.\n"})

    def removal(old, new, *flags):
        previous = release(tmp_path, old, __init__="def load(): ...")
        run = tftool.gate(
            release(tmp_path, new), "--previous", previous, "--only", "diff,notes", *flags
        )
        return {id for id, _ in run.failed}

    assert not removal("1.0", "1.1", "--write-baseline")
    assert not removal("1.0", "1.1")
    assert removal("1.2", "1.3") == {"diff.removed", "notes.section"}
