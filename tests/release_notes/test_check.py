import pytest
from packaging.version import Version

from support.wheels import make_wheel, write_files
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.matching.breaks import mentions_since
from tftool.release_notes.matching.mentions import Mentions, Note
from tftool.wheels.compare.change import Break, BreakKind

KINDS = {
    "diff.removed": BreakKind.REMOVED,
    "diff.signature": BreakKind.CALL_CHANGED,
    "diff.abstract": BreakKind.MADE_ABSTRACT,
    "diff.python": BreakKind.PYTHON_DROPPED,
    "diff.platform": BreakKind.PLATFORM_DROPPED,
    "diff.script": BreakKind.SCRIPT_REMOVED,
    "diff.data-file": BreakKind.FILE_REMOVED,
}

OLD = {
    "demo/__init__.py": "from .old import Thing\ndef escape(): ...",
    "demo/old.py": "class Thing: ...",
}


@pytest.fixture
def pair(repo):
    old = make_wheel(repo.folder / "tmp", OLD, entry_points="[console_scripts]\nrun = demo:escape")
    return make_wheel(repo.folder / "tmp", version="1.1.0"), "--previous", str(old)


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        (None, "notes.section"),
        ("## 1.0\n\n- Old.\n", "notes.section"),
        ("## 1.1.0\n\n### Added\n", "notes.section"),
        ("## 1.1.0\n\n<!-- write here -->\n\n### Added\n\n-\n\n## 1.0\n", "notes.section"),
        ("## 1.1.0\n\n- \\[Short description of the change.\\]\n", "notes.placeholder"),
        ("## 1.1.0\n\n<INSERT SMALL BLURB>\n", "notes.placeholder"),
        ("## 1.1.0\n\n* <DOCUMENT BREAKING\n  CHANGES HERE>\n", "notes.placeholder"),
        ("## 1.1.0\n\n- TODO\n", "notes.placeholder"),
        ("## 1.1\n\n- Press <TAB>, or `<INSERT X>`.\n\n## 1.0\n\n<INSERT X>\n", None),
    ],
)
def test_the_section(repo, text, failed):
    repo.write({"CHANGELOG.md": text} if text else {})
    assert [id for id, _ in repo.check().failed] == ([failed] if failed else [])


def test_a_fragment_left_behind_warns(repo):
    repo.write({"CHANGELOG.md": "## 1.1.0\n\n- A.\n", "changelog.d/1.feature.md": "B."})
    assert list(repo.check().having("warn")) == [("notes.pending", "CHANGELOG.md")]


def test_breaks_must_be_named_in_a_release_since_the_previous_one(repo, pair):
    repo.write(
        {
            "CHANGELOG.md": (
                "## 1.1.0\n\n- We escape more.\n\n## 1.0.5\n\n- `demo.old` is gone.\n\n## "
                "1.0\n\n- Added `escape`.\n"
            )
        }
    )
    assert set(repo.check(*pair).failed) == {("notes.break", "demo.escape"), ("notes.break", "run")}


def test_a_waiver_may_name_either_check(repo, pair):
    waivers = (
        "[[waive]]\nid = 'diff.removed'\nreason = 'A'\n[[waive]]\nid = "
        "'notes.break'\nsubject = 'run'\nreason = 'B'"
    )
    repo.write({"CHANGELOG.md": "## 1.1.0\n\n- A.\n", "tftool.toml": waivers})
    run = repo.check(*pair, "--strict")
    assert (run.code, len(run.having("waived"))) == (0, 4)


@pytest.mark.parametrize("style", ["keepachangelog", "rst", "tensorflow"])
def test_drafted_entries_satisfy_the_check(repo, pair, style):
    repo.write({"changelog.d/1.removal.md": "No more `escape`."})
    assert repo.build(*pair, "--style", style).code == 0
    assert repo.check(*pair).failed == {}
    assert "demo.escape" not in repo.tftool("notes", "show").stdout
    assert "up to date" in repo.build(*pair).stderr


@pytest.mark.parametrize(
    ("id", "name", "text", "is_named"),
    [
        ("diff.removed", "tensorflow.estimator", "Removed tf.estimator.", True),
        ("diff.removed", "keras.layers.Conv2D", "Conv2D is gone", True),
        ("diff.removed", "demo.load", "No more load()", False),
        ("diff.removed", "demo.load", "`load` is no longer exported", True),
        ("diff.removed", "demo.load", "This release removes `load`", True),
        ("diff.removed", "demo.load", "Renamed `load` to `read`", True),
        ("diff.removed", "demo.load", "`load(sort=True)` now sorts the keys", False),
        ("diff.removed", "demo.load", "`load` no longer drops comments", False),
        ("diff.removed", "demo.load", "`load` calls `remove` less often", False),
        ("diff.removed", "demo.load", "Deprecated `load`, which will be removed in 3.0", False),
        ("diff.removed", "demo.load", "`load` is scheduled for removal", False),
        ("diff.removed", "demo.load", "`load` will eventually be moved", False),
        ("diff.removed", "demo.load", "`load` is going to be removed", False),
        ("diff.removed", "demo.load", "We plan to remove `load`", False),
        ("diff.removed", "demo.load", "To simplify we removed `load`", True),
        ("diff.removed", "demo.load", "We decided to remove `load`", False),
        ("diff.script", "run", "The `run` command is faster", False),
        ("diff.data-file", "cacert.pem", "Updated `cacert.pem`", False),
        ("diff.platform", "Windows", "Add Windows arm64 wheels", False),
        ("diff.platform", "manylinux", "Switched to manylinux_2_28", True),
        ("diff.removed", "demo.load", "Removed load times", False),
        ("diff.removed", "demo.load", "Removed `json.load` and `load_all`", False),
        ("diff.removed", "demo.load", "Removed <!-- `load` -->", False),
        ("diff.signature", "demo.load", "Make `load` faster.", False),
        ("diff.signature", "demo.load", "`load` is now twice as fast on large files.", False),
        ("diff.signature", "demo.load", "`load` caches, in order to keep line breaks.", False),
        ("diff.signature", "demo.load", "`load` no longer calls `remove`.", False),
        ("diff.signature", "demo.load", "`load` no longer takes `strict`.", True),
        ("diff.signature", "demo.load", "Changed the signature of `load`.", True),
        ("diff.signature", "demo.load", "`load` is now `async`.", True),
        ("diff.abstract", "demo.Store", "A subclass of `Store` must define `flush`.", True),
        ("diff.abstract", "demo.Store", "`Store` is faster.", False),
        ("diff.python", "3.8", "Fix a crash on Python 3.8.", False),
        ("diff.script", "run", "The run command is gone", True),
        ("diff.script", "run", "Removed tests that run long", False),
        ("diff.script", "to-pb", "Removed `to-pb-2`", False),
        ("diff.python", "3.8", "Dropped Python 3.7 and 3.8.", True),
        ("diff.python", "3.1", "Added Python 3.12", False),
        ("diff.python", "3.8", "Needs numpy 3.8", False),
    ],
)
def test_what_counts_as_naming(id, name, text, is_named):
    broken = Break(kind=KINDS[id], note="", names=(name,), related=("strict", "async"))
    assert bool(Mentions([Note(text)]).announcement_of(broken)) is is_named


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ("Changed the default of `Config.verify` to `False`.", True),
        ("`verify` now defaults to `False`.", True),
        ("`Config` no longer verifies by default.", True),
        ("Document the default of `verify` in `Config`.", False),
        ("The new `--verify` option is on by default.", False),
    ],
)
def test_what_announces_another_default(text, is_named):
    kind = BreakKind.DEFAULT_CHANGED
    broken = Break(kind=kind, note="", names=("demo.Config",), related=("verify",))
    assert bool(Mentions([Note(text)]).announcement_of(broken)) is is_named


@pytest.mark.parametrize(
    ("method", "text", "is_named"),
    [
        ("__lt__", "`Release` objects can no longer be sorted.", True),
        ("__lt__", "`Release` objects are sorted by date.", False),
        ("__hash__", "`Release` objects can no longer be sorted.", False),
        ("__setattr__", "`Release` is now frozen.", True),
    ],
)
def test_a_special_method_may_be_named_by_what_it_does(method, text, is_named):
    broken = Break(kind=BreakKind.REMOVED, note="", names=(f"demo.Release.{method}",))
    assert bool(Mentions([Note(text)]).announcement_of(broken)) is is_named


@pytest.mark.parametrize(
    ("body", "is_named"),
    [
        ("### Removed\n\n- `load`, deprecated since 0.9.", True),
        ("Deprecated APIs are removed:\n\n- `load` (deprecated in 0.9).", True),
        ("### Fixed\n\n- `load` keeps comments.", False),
        ("### Deprecations and Removals\n\n- `load`.", True),
        ("### Deprecations and Removals\n\n- `load` is deprecated.", False),
        ("- `demo`\n  - Faster `load`.\n  - Removed `save`.", False),
        ("- Removed from `demo`:\n  - `load`", True),
    ],
)
def test_an_entry_is_read_with_its_parents_and_not_its_siblings(body, is_named):
    notes = mentions_since(Changelog(f"## 2.0\n\n{body}\n", "md"), Version("1"), None, None)
    broken = Break(kind=BreakKind.REMOVED, note="", names=("demo.load",))
    assert bool(notes.announcement_of(broken)) is is_named


@pytest.mark.parametrize(
    ("entries", "code"),
    [
        (["The `proxies` argument has been removed.", "Removed the `app` parameter."], 0),
        (["The `proxies` argument has been removed."], 1),
        (["`get` now respects `proxies` on Windows."], 1),
        (["`get` no longer takes `proxies`."], 0),
        (["Removed the `proxies` argument of `other`.", "Removed the `app` parameter."], 1),
    ],
)
def test_naming_each_lost_parameter_is_enough(repo, entries, code):
    old, new = (
        make_wheel(repo.folder / "tmp", {"demo/__init__.py": f"def get({given}): ..."}, version=v)
        for given, v in [("url, *, proxies=0, app=0", "1.0"), ("url", "1.1.0")]
    )
    repo.write({"CHANGELOG.md": "\n- ".join(["## 1.1.0\n", *entries])})
    assert repo.check(new, "--previous", old).code == code


@pytest.mark.parametrize(
    ("message", "files", "status"),
    [
        ("Work", {}, "fail"),
        ("chore: work", {"changelog.d/README.md": "How."}, "fail"),
        ("Work", {"CHANGELOG.md": "# Log\n"}, "fail"),
        ("Work", {"CHANGELOG.md": "# Log\n\n- A, reworded.\n\n"}, "fail"),
        ("Work", {"changelog.d/2.feature.md": "B."}, "pass"),
        ("Work", {"CHANGELOG.md": "# Log\n\n- A.\n- B.\n"}, "pass"),
        ("fix: work", {}, "pass"),
        ("Work\n\nRELNOTES=n/a", {}, "pass"),
    ],
)
def test_a_branch_needs_a_note_of_its_own(repo, message, files, status):
    repo.commit("feat: base", {"changelog.d/1.feature.md": "A.", "CHANGELOG.md": "# Log\n\n- A.\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit(message, {"code.py": ""} | files)
    run = repo.check("--against", "main")
    assert (run.result("notes.branch")["status"], run.code) == (status, status == "fail")


def test_an_unknown_ref_is_wrong_usage(repo):
    assert repo.check("--against", "--all").code == 2


@pytest.mark.parametrize("command", [("check",), ("build", "--draft")])
def test_previous_none_asks_the_index_for_nothing(tftool, command):
    files = {"pyproject.toml": "[project]\nname = 'demo'\nversion = '1.0'"}
    write_files(tftool.folder, files | {"CHANGELOG.md": "## 1.0 - 2026-01-02\n\n- First.\n"})
    assert tftool("notes", *command, "--previous", "None", "--no-index").code == 0
