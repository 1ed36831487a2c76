"""Files, metadata and tags, and the command itself."""

import pytest

from support.wheels import make_wheel, write_files

READS = "from pathlib import Path\nDATA = Path(__file__).parent / {!r}\n"


@pytest.mark.parametrize(
    ("gone", "code", "expected"),
    [
        ("demo/data/base.json", READS.format("data/base.json"), ["demo/data/base.json"]),
        ("base.json", READS.format("base.json"), ["base.json"]),
        ("demo/themes/dark.css", READS.format("themes"), ["demo/themes"]),
        ("demo/py.typed", "", ["demo/py.typed"]),
        ("demo/base.json", '"""Once read base.json."""  # "base.json"', []),
        ("demo/include/version/a.h", READS.format("version"), []),
        ("demo/a/base.json", READS.format("b/base.json"), []),
        ("demo/tests/base.json", READS.format("base.json"), []),
    ],
)
def test_a_vanished_file_fails_only_if_it_is_missed(changes, gone, code, expected):
    assert list(changes({"demo/__init__.py": code, gone: ""}, code)) == expected


def test_a_file_that_moved_is_not_missed(changes):
    code = {"demo/__init__.py": READS.format("base.json")}
    assert changes(code | {"demo/a/base.json": ""}, code | {"demo/b/base.json": ""}) == {}


def test_scripts_plugins_and_extras(changes):
    was = {
        "entry_points": "[console_scripts]\nrun = demo:main\n[pytest11]\nplug = demo\n",
        "metadata": ["Provides-Extra: Fast_IO", "Provides-Extra: gpu"],
    }
    old = {"demo-1.0.data/scripts/tool": "#!python"}
    found = changes(old, "", was, {"metadata": ["Provides-Extra: fast-io"]})
    assert set(found) == {"run", "tool", "pytest11:plug", "gpu"}


def test_dependencies_are_listed_and_do_not_fail(changes):
    was, now = (
        {"metadata": [f"Requires-Dist: {r}" for r in each]}
        for each in (["a>=1", "b"], ["A>=2", "c"])
    )
    assert changes("", "", was, now) == {}
    found = changes("", "", was, now, passes=True)
    assert [found[name] for name in "abc"] == [
        "pass From >=1 to >=2.",
        "pass No longer required (was any version).",
        "pass Newly required: any version.",
    ]


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        (">=3.8", ">=3.10", "3.8 to 3.9"),
        (">=3.8", ">=3.8,<3.13", "3.13 and later"),
        (">=3.9", ">=3.8", None),
        (">=2.7", ">=3", None),
    ],
)
def test_requires_python(changes, old, new, dropped):
    found = changes("", "", *({"metadata": [f"Requires-Python: {each}"]} for each in (old, new)))
    assert found["Requires-Python"].endswith(f"drops Python {dropped}.") if dropped else found == {}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("cp311-cp311-manylinux2014_x86_64", "cp311-cp311-manylinux_2_28_x86_64", "fail"),
        ("cp311-cp311-macosx_11_0_arm64", "cp311-cp311-macosx_14_0_arm64", "fail"),
        ("py3-none-any", "cp311-cp311-manylinux_2_17_x86_64", "warn"),
        ("cp311-cp311-win_amd64", "cp312-cp312-win_amd64", "warn"),
        ("cp311-cp311-manylinux2014_x86_64", "cp311-cp311-manylinux_2_17_x86_64", None),
        ("cp311-cp311-manylinux_2_17_x86_64", "cp311-cp311-linux_x86_64", None),
        ("cp311-cp311-macosx_11_0_arm64", "cp39-abi3-macosx_10_9_universal2", None),
        ("cp311-cp311-win32", "py3-none-any", None),
    ],
)
def test_platform_tags(changes, old, new, status):
    found = changes("", "", {"tag": old}, {"tag": new})
    assert [text[:4] for text in found.values()] == ([status] if status else [])


def test_between_whole_releases_a_missing_wheel_fails(tftool, tmp_path):
    for platform in ("win_amd64", "manylinux_2_17_x86_64"):
        make_wheel(tmp_path / "old", tag=f"cp311-cp311-{platform}")
    make_wheel(tmp_path / "new", version="2", tag="cp311-cp311-manylinux_2_17_x86_64")
    assert list(tftool("diff", "old", "new", "--format", "json").failed) == [
        ("diff.platform", "win_amd64")
    ]


def test_the_command_lists_additions_explains_the_size_and_runs_nothing(tftool, tmp_path):
    old = make_wheel(tmp_path, {"demo/__init__.py": "open('ran', 'w')"})
    files = {"demo/__init__.py": "open('ran', 'w')\ndef f(): ...", "demo/big.bin": bytes(50_000)}
    run = tftool("diff", old, make_wheel(tmp_path, files, version="2"))
    assert run.code == 0
    assert "PASS diff.added demo.f: A new function." in run.stdout
    assert "+48.8 KiB  demo/big.bin" in run.stdout
    assert not (tmp_path / "ran").exists()


def test_waivers_apply_and_warn_once_unused(tftool, tmp_path):
    old = make_wheel(tmp_path, {"demo/__init__.py": "def f(): ..."})
    write_files(tmp_path, {"tftool.toml": "[[waive]]\nid = 'diff.removed'\nreason = 'Unused'"})
    run = tftool("diff", old, make_wheel(tmp_path, version="2"), "--format", "json")
    assert (run.code, list(run.having("waived"))) == (0, [("diff.removed", "demo.f")])
    assert tftool("diff", old, old, "--strict").code == 1


def test_bad_input_is_named(tftool, tmp_path, wheel):
    (tmp_path / "demo-2-py3-none-any.whl").write_text("no zip")
    run = tftool("diff", wheel, "demo-2-py3-none-any.whl", "--format", "json")
    assert list(run.failed) == [("audit.archive", "demo")]
    run = tftool("diff", wheel, wheel, "--public", "deno")
    assert (run.code, "Did you mean 'demo'?" in run.stderr) == (2, True)


@pytest.mark.slow
def test_real_releases(tftool):
    def broken(name, old, new):
        run = tftool("diff", f"{name}=={old}", f"{name}=={new}", "--format", "json")
        return {subject for id, subject in run.failed if id != "diff.python"}

    assert broken("packaging", "21.3", "22.0") == {
        "packaging.version.LegacyVersion",
        "packaging.specifiers.LegacySpecifier",
    }
    removed = broken("jinja2", "3.0.3", "3.1.0")
    assert len(removed) == 15
    assert {"jinja2.Markup", "jinja2.escape", "jinja2.contextfilter", "jinja2.ext.with_"} < removed
    assert broken("jinja2", "3.1.3", "3.1.4") == set()
    assert "keras.layers.Conv2DTranspose" in broken("keras", "3.10.0", "3.11.0")


def test_losing_all_compiled_code_warns(changes):
    assert changes({"demo/_speedups.abi3.so": ""}, "")["demo"].startswith("warn It has no compiled")


def test_losing_every_translation_is_a_break(changes):
    german, french = ({f"demo/locale/{each}/LC_MESSAGES/demo.mo": ""} for each in ("de", "fr"))
    assert changes(german | french, french) == {}
    assert changes(german | french, {})["*.mo"].startswith("fail")


def test_a_lost_template_is_lost_data(changes):
    code = {"demo/__init__.py": "PAGE = 'templates/page.html'"}
    found = changes(code | {"demo/templates/page.html": ""}, code)
    assert list(found) == ["demo/templates/page.html"]
