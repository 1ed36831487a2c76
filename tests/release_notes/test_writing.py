import datetime
import errno
import io
import os

import pytest
from docutils.core import publish_doctree
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from support.wheels import write_files
from tftool.config import NotesConfig
from tftool.release_notes.build import NotesRequest, compile_notes
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.outline import split_lines
from tftool.release_notes.project import load_project

FRAGMENTS = {
    "changelog.d/1.breaking.md": "No `x`.",
    "changelog.d/tf.keras/layers/+a.feature.md": "New:\n\n```python\nf()\n```",
    "changelog.d/+b.bugfix.md": "Mended.",
}
FIX = {"changelog.d/+b.bugfix.md": "Mended."}


def compiled(folder, files, version="2.0.0", **config):
    """Write the files, and return the draft that their fragments compile to."""
    write_files(folder, files)
    project = load_project(folder, NotesConfig(git=False, **config))
    request = NotesRequest(
        version=Version(version) if version else None, date=datetime.date(2026, 3, 4)
    )
    return compile_notes(project, request)


def test_tensorflow_style(tmp_path):
    draft = compiled(tmp_path, FRAGMENTS, style="tensorflow")
    assert draft.file.name == "RELEASE.md"
    assert draft.after == (
        "# Release 2.0.0\n\n## Breaking Changes\n\n*   No `x`. (#1)\n\n"
        "## Major Features and Improvements\n\n*   `tf.keras`\n    *   layers\n        *   New:\n\n"
        "            ```python\n            f()\n            ```\n\n"
        "## Bug Fixes and Other Changes\n\n*   Mended.\n"
    )


def test_rst_style_is_valid(tmp_path):
    draft = compiled(tmp_path, FRAGMENTS, style="rst", repository="https://example.com/a/b")
    warnings = io.StringIO()
    tree = publish_doctree(draft.after, settings_overrides={"warning_stream": warnings}).pformat()
    assert (warnings.getvalue(), tree.count("<bullet_list"), "<literal_block" in tree) == (
        "",
        5,
        True,
    )
    assert "- No ``x``. (`#1 <https://example.com/a/b/issues/1>`__)\n" in draft.after


def test_a_template(tmp_path):
    template = (
        "## v{{ version }}\n{% for e in entries %}\n+ {{ e.kind }}: {{ e.text }}\n{% endfor %}"
    )
    assert (
        compiled(tmp_path, FIX | {"t.j2": template}, style="t.j2").after
        == "## v2.0.0\n+ bugfix: Mended.\n"
    )


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("## {{ version }}", "leaves out"),
        ("{{ nope }}", "'nope' is undefined"),
        ("{% if", "line 1"),
        ("{{ entries }}", "no heading"),
    ],
)
def test_a_faulty_template_loses_nothing(repo, template, cause):
    repo.write(FIX | {"t.j2": template})
    run = repo.build("--style", "t.j2")
    assert (run.code, cause in run.stderr, len(repo.fragments)) == (2, True, 1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## [1.0.0] - 2020-01-02 [YANKED]", "## [2.0.0] - 2026-03-04"),
        ("### demo v1.0.0 (January 2nd, 2020) 'Kiwi'", "### demo v2.0.0 (March 4th, 2026)"),
        ("## Version 1.0.0, 2 Jan 2020", "## Version 2.0.0, 4 Mar 2026"),
        ("1.0.0\n=====", "2.0.0\n====="),
        (
            "## [1.0.0](https://e.example/compare/v0.9.0...v1.0.0) (2020-01-02)",
            "## [2.0.0](https://e.example/compare/v1.0.0...v2.0.0) (2026-03-04)",
        ),
    ],
)
def test_the_heading_follows_the_file(tmp_path, old, new):
    draft = compiled(tmp_path, FIX | {"CHANGELOG.md": f"{old}\n\n#### Bug fixes\n\n+ Old.\n"})
    assert draft.after.startswith(f"{new}\n\n")
    assert " Bug fixes\n\n+ Mended.\n" in draft.after


@pytest.mark.parametrize(
    ("text", "version", "expected"),
    [
        ("# Log\n\nAbout.\n", "2.0.0", "# Log\n\nAbout.\n\n{}"),
        ("# Log\n\nAbout.\n\n## 1.0\n\n- a\n", "2.0.0", "# Log\n\nAbout.\n\n{}\n## 1.0\n\n- a\n"),
        ("## 3.0\n\n- a\n\n## 1.0\n", "2.0.0", "## 3.0\n\n- a\n\n{}\n## 1.0\n"),
        ("## 0.1\n\n## 1.0\n\n- a", "2.0.0", "## 0.1\n\n## 1.0\n\n- a\n\n{}"),
        ('<a name="1.0"></a>\n\n## 1.0\n', "2.0.0", '{}\n<a name="1.0"></a>\n\n## 1.0\n'),
        ("## Unreleased\n\n- a\n\n## 3.0\n", "2.0.0", "## Unreleased\n\n- a\n\n## 3.0\n\n{}"),
    ],
)
def test_the_place(tmp_path, text, version, expected):
    draft = compiled(tmp_path, FIX | {"CHANGELOG.md": text}, version)
    assert draft.after == expected.format(draft.section)


def test_hand_written_entries_become_the_releases(tmp_path):
    text = "## [Unreleased]\n\n### Fixed\n\n* By hand.\n\n## [1.0.0] - 2020-01-02\n"
    draft = compiled(tmp_path, FIX | {"CHANGELOG.md": text, "changelog.d/+a.feature.md": "New."})
    assert draft.after == (
        "## [Unreleased]\n\n## [2.0.0] - 2026-03-04\n\n### Added\n\n- New.\n\n"
        "### Fixed\n\n* By hand.\n* Mended.\n\n## [1.0.0] - 2020-01-02\n"
    )


def test_there_is_only_ever_one_unreleased_section(tmp_path):
    compiled(tmp_path, {"changelog.d/a/+1.bugfix.md": "One."}, version=None).save()
    after = compiled(tmp_path, {"changelog.d/a/+2.bugfix.md": "Two."}, version=None).after
    assert after == "# Changelog\n\n## [Unreleased]\n\n### Fixed\n\n- a\n  - One.\n  - Two.\n"


def test_a_fragment_that_only_resembles_an_entry_is_added(tmp_path):
    files = {
        "CHANGELOG.md": "## 2.0.0\n\n- Support Python 3 12\n",
        "changelog.d/+a.feature.md": "Support Python 3",
    }
    assert "- Support Python 3\n" in compiled(tmp_path, files).after


def test_a_draft_touches_nothing(repo):
    repo.commit("Add", FIX)
    assert "- Mended.\n" in repo.draft()
    assert repo.git("status", "--porcelain") == ""


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    draft = compiled(tmp_path, FIX | {"CHANGELOG.md": "# Log\n"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        draft.save()
    assert (tmp_path / "CHANGELOG.md").read_text() == "# Log\n"
    assert sorted(p.name for p in tmp_path.rglob("*")) == [
        "+b.bugfix.md",
        "CHANGELOG.md",
        "changelog.d",
    ]


def test_a_link_and_permissions_survive(tmp_path):
    write_files(tmp_path, {"real.md": "# Log\n"})
    (tmp_path / "real.md").chmod(0o640)
    (tmp_path / "CHANGELOG.md").symlink_to("real.md")
    compiled(tmp_path, FIX).save()
    assert "Mended." in (tmp_path / "real.md").read_text()
    assert (tmp_path / "real.md").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("previous", "type", "expected"),
    [
        ("1.2.3", "breaking", "2.0.0"),
        ("0.2.3", "removal", "0.3.0"),
        ("1.2.3", "feature", "1.3.0"),
        ("1.2", "bugfix", "1.2.1"),
    ],
)
def test_the_bump(tmp_path, previous, type, expected):
    files = {"CHANGELOG.md": f"## {previous}\n", f"changelog.d/1.{type}.md": "A."}
    assert str(compiled(tmp_path, files, version="9").bump.version) == expected


BLOCKS = [
    *("# Log\n", "Words.\n", "## Unreleased\n", "## 2.0.0\n", "## 1.0 (2020-01-02)\n", "## 3.0\n"),
    *("### Fixed\n", "### Added\n", "- a\n  - b\n", "* `tf.keras`\n", "```\n## 9.9\n```\n", "\n"),
    "[1.0]: https://example.com\n",
]


@given(
    st.lists(st.sampled_from(BLOCKS), max_size=9), st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_building_only_inserts_and_only_once(tmp_path_factory, blocks, newline, has_bom):
    bom = "\ufeff" if has_bom else ""
    before = bom + "".join(blocks).replace("\n", newline)
    folder = tmp_path_factory.mktemp("log")
    after = compiled(folder, FRAGMENTS | {"CHANGELOG.md": before.encode()}).after
    lines = iter(split_lines(after.removeprefix("\ufeff")))
    assert all(line in lines for line in split_lines(before.removeprefix("\ufeff")))
    assert after.startswith("\ufeff") == has_bom
    assert newline == "\n" or not blocks or "\n" not in after.replace("\r\n", "")
    changelog = Changelog(after, "md")
    section = changelog.source(changelog.sections_of(Version("2"))[0].node)
    assert [section.count(words) for words in ("No `x`.", "f()", "Mended.")] == [1, 1, 1]
    assert compiled(folder, {"CHANGELOG.md": after.encode()}).after == after


def test_an_empty_release_that_gains_an_entry_stops_saying_so(tmp_path):
    compiled(tmp_path, {}).save()
    assert compiled(tmp_path, FIX).section == "## [2.0.0] - 2026-03-04\n\n### Fixed\n\n- Mended.\n"


def test_a_flat_file_with_the_date_under_the_heading(tmp_path):
    text = "".join(
        f"Version {v}\n-----------\n\nReleased 2020-01-02\n\n-   A.\n\n" for v in ("1.1", "1.0")
    )
    section = compiled(tmp_path, FIX | {"CHANGES.rst": text}).section
    assert section == "Version 2.0.0\n-------------\n\nReleased 2026-03-04\n\n-   Mended.\n"
    after = compiled(tmp_path, {"CHANGES.rst": text}, version="1.1").after
    assert after == text.replace("-   A.\n", "-   A.\n-   Mended.\n", 1)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_headings_without_any_mark(repo, newline):
    old = (
        "Version 1.0.1 released 2026-01-02\n\n* Works with Python\n3.9\n\n"
        "Version 1.0 released 2025-01-02\n\n* First.\n"
    ).replace("\n", newline)
    repo.write({"CHANGES.txt": old})
    for word in ("One", "Two"):
        repo.write({f"changelog.d/+{word}.bugfix.md": f"{word}."})
        assert repo.build().code == 0
    new = "Version 1.1.0 released 2026-03-04\n\n* One.\n* Two.\n\n".replace("\n", newline)
    assert repo.read("CHANGES.txt") == new + old
    assert repo.check().failed == {}


@pytest.mark.parametrize(
    "old",
    [
        "".join(f"What is new in 1.0.{n}, you ask:\n  Little.\n\n" for n in (3, 2, 1)),
        "**1.0.0** (Jan 1)\n\n- First.\n",
    ],
)
def test_a_file_whose_releases_are_not_understood_needs_a_marker(repo, old):
    repo.write({"NEWS": old, "changelog.d/1.bugfix.md": "Mended."})
    assert (repo.build().code, repo.read("NEWS"), repo.fragments) == (2, old, ["1.bugfix.md"])
    repo.write({"NEWS": f"<!-- version list -->\n\n{old}"})
    assert repo.build().code == 0
    assert ("Mended" in repo.read("NEWS"), repo.read("NEWS").endswith(old)) == (True, True)
