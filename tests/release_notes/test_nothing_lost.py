"""What `notes build` must keep, and when it must refuse."""

import os
import resource

import pytest
from packaging.version import Version

from support.wheels import make_wheel, write_files
from tftool.config import NotesConfig
from tftool.errors import UsageError
from tftool.release_notes import build
from tftool.release_notes.markup.convert import convert
from tftool.release_notes.project import load_project

OLD = "## 1.0\n\n- Old.\n"
FRAGMENT = "changelog.d/1.bugfix.md"
FILES = {"CHANGELOG.md": OLD, FRAGMENT: "Fix [it](https://example.com/it) now."}


def draft_of(folder, files, version="2.0"):
    write_files(folder, files)
    project = load_project(folder, NotesConfig(git=False))
    return build.compile_notes(project, build.NotesRequest(Version(version)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(draft, folder, cause):
    before = contents(folder)
    with pytest.raises(UsageError, match=cause):
        draft.save()
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("- Old.\n", "", "Line 3 would be lost"),
        ("## 2.0", "## 3.0", "heading for 2.0"),
        ("## 1.0", "<!--\n## 1.0\n-->", "heading '1.0'"),
        ("## 2.0\n", "## 2.0\n\n## 1.5\n", "would not be in the release"),
        ("Fixed", "Added", "would not be in the release"),
        (" now", " NOW", "would not be in the release"),
        ("example.com/it", "example.com", "would not be in the release"),
    ],
)
def test_a_faulty_writer_is_caught(tmp_path, monkeypatch, right, wrong, cause):
    faulty = draft_of(tmp_path, FILES).after.replace(right, wrong)
    monkeypatch.setattr(build, "write_release", lambda *_, **__: (faulty, ""))
    assert_refused(draft_of(tmp_path, FILES), tmp_path, cause)


@pytest.mark.parametrize("lost", ["https://example.com/it", "now"])
def test_a_faulty_conversion_is_caught(tmp_path, monkeypatch, lost):
    monkeypatch.setattr(
        "tftool.release_notes.styles.render.convert", lambda text, *_, **__: text.replace(lost, "")
    )
    assert_refused(draft_of(tmp_path, FILES), tmp_path, f"would lose '{lost}'")


def test_an_open_fence_is_named_only_if_it_is_in_the_way(tmp_path):
    draft = draft_of(tmp_path, FILES | {"CHANGELOG.md": f"# Log\n\n```\n\n{OLD}"})
    assert_refused(draft, tmp_path, "Line 3 opens code")
    assert draft_of(tmp_path, {"CHANGELOG.md": f"{OLD}\n```\n"}).losses == []


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_wide_encoding_without_a_mark_is_refused(tmp_path, encoding):
    with pytest.raises(UsageError, match="not UTF-8"):
        draft_of(tmp_path, FILES | {"CHANGELOG.md": OLD.encode(encoding)})


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_changed_meanwhile_stops_the_build(tmp_path, name):
    draft = draft_of(tmp_path, FILES)
    (tmp_path / name).write_text("Saved meanwhile.")
    assert_refused(draft, tmp_path, "changed while")


def test_another_type_is_another_entry(tmp_path):
    files = {"CHANGELOG.md": "## 2.0\n\n### Added\n\n- X.\n", "changelog.d/+a.feature.md": "X."}
    assert draft_of(tmp_path, files).added == 0
    assert draft_of(tmp_path, {"changelog.d/+b.removal.md": "X."}).after.count("- X.") == 2


def test_a_version_of_one_number_can_be_found_again(tmp_path):
    draft = draft_of(tmp_path, FILES, version="2")
    assert (draft.losses, draft.after[:7]) == ([], "## 2.0\n")


def test_text_after_a_literal_block_is_written(tmp_path):
    text = "Run::\n\n" + "    one two three four five six\n" * 9 + "\nThen stop."
    draft = draft_of(tmp_path, {"NEWS.rst": "", "changelog.d/1.feature.rst": text})
    assert "Then stop. (#1)" in draft.after


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("rst", "`A <b_>`_, c_.\n\n.. _b: http://b\n.. _c: b_", "[A](http://b), [c](http://b)."),
        ("rst", "A.\n\n.. _unused: http://u", "A.\n\n[unused](http://u)"),
        ("rst", ".. _anchor:\n\nTitle\n~~~~~\n\nA.", "**Title**\n\nA."),
        ("rst", "`list<int>` and ``a\\ b``", "`list<int>` and `a\\ b`"),
        ("md", '[A][] `[A]`\n\n[a]: <http://a> "Title"', "`A <http://a>`__ (Title) ``[A]``"),
        ("md", "[A](http://a/b_(c))", "`A <http://a/b_(c)>`__"),
    ],
)
def test_links_survive_conversion(source, text, expected):
    assert convert(text, source, "md" if source == "rst" else "rst") == expected


def test_a_clashing_link_before_a_literal_block_keeps_its_address(tmp_path):
    old = "1.0\n---\n\n- See docs_.\n\n.. _docs: https://example.com/old\n"
    text = "See docs_::\n\n    docs_\n\n.. _docs: https://example.com/new\n"
    draft = draft_of(tmp_path, {"NEWS.rst": old, "changelog.d/+a.feature.rst": text})
    assert "See `docs <https://example.com/new>`__::" in draft.after
    assert "    docs_\n" in draft.after


def test_a_hard_link_shows_the_new_text(tmp_path):
    draft = draft_of(tmp_path, FILES)
    os.link(tmp_path / "CHANGELOG.md", tmp_path / "other.md")
    draft.save()
    assert (tmp_path / "other.md").read_text() == draft.after


@pytest.mark.skipif(os.getuid() != 0, reason="Only root can give a file away.")
def test_the_owner_stays(tmp_path):
    draft = draft_of(tmp_path, FILES)
    os.chown(draft.file, 1234, 5678)
    draft.save()
    assert (draft.file.stat().st_uid, draft.file.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize(
    "command", ["init", "notes add Hello -t bugfix", "notes build --version 2.0"]
)
def test_a_failed_write_leaves_every_file_as_it_was(tftool, command):
    write_files(tftool.folder, FILES | {"pyproject.toml": ""})
    before = contents(tftool.folder)
    run = tftool(
        *command.split(),
        env={"PYTHONDONTWRITEBYTECODE": "1", "COVERAGE_PROCESS_CONFIG": None},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)),
    )
    assert (run.code, "File too large" in run.stderr) == (3, True)
    assert contents(tftool.folder) == before


def test_a_note_that_is_not_text_leaves_no_file(repo):
    run = repo.tftool("notes", "add", os.fsdecode(b"caf\xe9"), "-t", "bugfix", "-i", "1")
    assert (run.code, repo.fragments) == (2, [])


def clone(repo, *flags):
    """Make a shallow clone, and let the commands run in it."""
    repo.git("clone", "-q", *flags, repo.folder.as_uri(), "tmp/clone")
    repo.folder = repo.tftool.folder = repo.folder / "tmp/clone"


@pytest.mark.parametrize(
    ("flags", "code"),
    [("--depth=1", 3), ("--depth=2", 3), ("--depth=3", 0), ("--depth=4 --no-tags", 0)],
)
def test_a_shallow_clone_must_reach_the_last_release(repo, flags, code):
    repo.commit("Release", {"CHANGELOG.md": OLD})
    repo.git("tag", "v1.0")
    repo.commit("feat: first")
    repo.commit("fix: second")
    clone(repo, *flags.split())
    assert (repo.build().code, "first" in repo.read()) == (code, code == 0)


def test_a_ref_that_was_not_fetched_is_the_machines_fault(repo):
    repo.git("tag", "v1.0")
    repo.commit("fix: later")
    clone(repo, "--depth=1")
    assert repo.build("--since", "v1.0").code == repo.check("--against", "v1.0").code == 3


def test_a_check_needs_history_only_for_a_break_that_nothing_names(repo):
    repo.commit("Release", {"CHANGELOG.md": OLD})
    old = make_wheel(repo.folder / "tmp", {"demo/__init__.py": "def load(): ..."})
    new = make_wheel(repo.folder / "tmp", version="1.1.dev0")
    clone(repo, "--depth=1")
    assert repo.check(new, "--previous", old).code == 3
    assert repo.tftool("gate", new, "--previous", old, "--only", "diff").code == 3
    repo.write({"changelog.d/1.removal.md": "Removed `demo.load`."})
    assert repo.check(new, "--previous", old).code == 0
