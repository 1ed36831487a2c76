"""A new release is written in the changelog's own hand."""

import datetime

import docutils.core
import docutils.nodes
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tftool.release_notes.changelog.dates import find_date, format_date_like
from tftool.release_notes.markup.convert import convert, escape
from tftool.release_notes.styles.wrapping import wrap

URL = "https://example.com/team/demo2"


def build(repo, changelog, *flags, name="CHANGELOG.md", text="Fix it."):
    repo.write({name: changelog, "changelog.d/12.bugfix": text})
    run = repo.build(*flags)
    assert run.code == 0, run.stderr
    return repo.read(name)


@pytest.mark.parametrize(
    "entry",
    [
        f"- `#N <{URL}/issues/N>`_: Fix it.",
        "-   Fix it. :issue:`N`",
        "- Fix it. {issue}`N`",
        "- Fix it ({demo-issue}`#N`).",
        f"- Fix it. {URL}/pull/N",
        f"- Fix it.\n  [#N]({URL}/issues/N)",
        "* Fix it. See #N.",
        "- [GH-N] Fix it.",
    ],
)
def test_an_issue_is_cited_as_the_file_does(repo, entry):
    old = entry.replace("N", "2").replace("Fix it", "Old")
    written = build(repo, f"## 1.0\n\n### Fixed\n\n{old}\n")
    assert written.startswith(f"## 1.1.0\n\n### Fixed\n\n{entry.replace('N', '12')}\n\n## 1.0")


def test_a_named_link_gets_its_definition(repo):
    written = build(repo, f"## 1.0\n\n- Old. ([#2])\n\n[#2]: {URL}/issues/2\n")
    assert f"- Fix it. ([#12])\n\n[#12]: {URL}/issues/12\n" in written


def test_a_commit_with_an_issue_gets_no_hash_where_the_file_has_none(repo):
    repo.commit("Release", {"CHANGELOG.md": "## 1.0\n\n### Fixed\n\n- Old. {issue}`2`\n"})
    repo.commit("fix: a crash (#5)")
    assert (repo.build().code, repo.build().code) == (0, 0)
    assert repo.read().startswith("## 1.1.0\n\n### Fixed\n\n- a crash {issue}`5`\n\n## 1.0")


def test_titles_their_order_and_spacing_are_the_files_own(repo):
    repo.write({"changelog.d/+a.feature.md": "New.", "changelog.d/+b.breaking.md": "Gone."})
    old = "# Release v1.0\n\n## Bug fixes\n* Old.\n\n## New features\n* Older.\n"
    assert build(repo, old, name="RELEASE.md") == (
        "# Release v1.1.0\n\n## Breaking changes\n* Gone.\n\n## Bug fixes\n* Fix it. (#12)\n\n"
        f"## New features\n* New.\n\n{old}"
    )


def test_entries_are_wrapped_at_the_files_width(repo):
    words = "word " * 14
    old = f"## 1.0\n\n### Fixed\n\n- {words.strip()}\n  {words.strip()}\n  end.\n"
    written = build(repo, old, text=f"{words}`a b` {words}end.")
    assert f"- {words.strip()}\n  `a b` {'word ' * 12}word\n  word end. (#12)\n" in written


@given(st.lists(st.sampled_from(["word", "-", "1.", "#", ">", "`a b`", "===", "<b>", "|"])))
def test_wrapping_never_changes_what_is_shown(words):
    text = " ".join(["Start", *words])
    render = MarkdownIt().enable("table").render
    assert render(wrap(text, 10)).split() == render(text).split()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("25/01/2026", "03/12/2026"),
        ("1/25/2026", "12/3/2026"),
        ("Mon, 05 Jan 2026", "Thu, 03 Dec 2026"),
        ("Monday, January 5th, 2026", "Thursday, December 3rd, 2026"),
        ("2026-01-05, Monday", "2026-12-03, Thursday"),
        ("05-JAN-2026", "03-DEC-2026"),
        ("May 2026", "December 2026"),
    ],
)
def test_a_date_keeps_its_spelling(old, new):
    assert format_date_like(find_date(old), datetime.date(2026, 12, 3)) == new


def test_another_release_shows_whether_the_day_comes_first(repo):
    written = build(repo, "## 1.0 (01/02/2026)\n\n- B.\n\n## 0.9 (01/25/2026)\n\n- A.\n")
    assert written.startswith("## 1.1.0 (03/04/2026)\n")


@pytest.mark.parametrize("heading", ["1.0/0.5b0 (2026-01-01)", "1.0 / 0.5", "1.0 (01/02/2026)"])
def test_what_cannot_be_inferred_is_asked_for(repo, heading):
    old = f"## {heading}\n\n- Old.\n"
    repo.write({"CHANGELOG.md": old})
    run = repo.build()
    assert (run.code, "--heading" in run.stderr, repo.read()) == (2, True, old)
    assert build(repo, old, "--heading", "1.1.0/0.6b0").startswith("## 1.1.0/0.6b0\n")


@pytest.mark.parametrize(
    ("name", "unreleased", "released"),
    [
        (
            "CHANGES.md",
            "## Version 1.1.0\n\nUnreleased\n",
            "## Version 1.1.0\n\nReleased 2026-03-04\n",
        ),
        (
            "CHANGES.rst",
            f"1.1.0 (in development)\n{'-' * 22}\n",
            f"1.1.0 (2026-03-04)\n{'-' * 18}\n",
        ),
    ],
)
def test_a_section_that_is_built_stops_saying_unreleased(repo, name, unreleased, released):
    assert build(repo, f"{unreleased}\n- By hand.\n", name=name).startswith(released)


@pytest.mark.parametrize("first", ["compare/v0.9...v1.0", "releases/tag/v1.0"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comparison_links_are_brought_up_to_date(repo, first, newline):
    links = f"[unreleased]: {URL}/compare/v1.0...HEAD\n[1.0]: {URL}/{first}\n"
    old = f"## [Unreleased]\n\n## [1.0] - 2026-01-02\n\n- Old.\n\n{links}".replace("\n", newline)
    written = build(repo, old.encode())
    assert written.endswith(
        f"- Old.\n\n[unreleased]: {URL}/compare/v1.1.0...HEAD\n"
        f"[1.1.0]: {URL}/compare/v1.0...v1.1.0\n[1.0]: {URL}/{first}\n".replace("\n", newline)
    )
    assert (repo.build().code, repo.read()) == (0, written)


PIECES = [*"\\*_~[]()<>|#-+.:!&=", "..", "::", " ", "a", "12", "A", "iv", "amp;", "raw", ">>>"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
@example("12. numbered")
@example(".. raw:: html")
@example("index a[0](x)")
@example(":a: field")
@example("(a) item")
def test_text_from_a_commit_stays_text(subject):
    subject = " ".join(subject.split()) or "a"
    markdown = escape(subject)
    tokens = MarkdownIt().enable(["strikethrough", "table"]).parse(f"- {markdown}")
    [inline] = [token for token in tokens if token.type == "inline"]
    assert len(tokens) == 7
    assert [(each.type, each.content) for each in inline.children] == [("text", subject)]

    quiet = {"report_level": 5}
    tree = docutils.core.publish_doctree(
        f"- {convert(markdown, 'md', 'rst')}", None, settings_overrides=quiet
    )
    [paragraph] = tree[0][0].children
    assert (type(paragraph), paragraph.astext()) == (docutils.nodes.paragraph, subject)


def test_conflict_markers_fail_the_check(repo):
    repo.write({"CHANGELOG.md": "## 1.1.0\n\n<<<<<<< HEAD\n- A.\n=======\n- B.\n>>>>>>> other\n"})
    run = repo.check()
    assert (run.code, "Line 3 is a conflict marker" in run.stdout) == (1, True)


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        ("**1.1.0**\n\n- New.\n\n**1.0.0**\n\n- Old.\n", "none has a heading that tftool can read"),
        ("# Notes\n\n```\n\n## 1.1.0\n\n- New.\n", "Line 3 opens code"),
    ],
)
def test_check_and_build_explain_an_unreadable_changelog_alike(repo, text, explanation):
    repo.write({"CHANGELOG.md": text})
    assert explanation in repo.build().stderr
    assert explanation in repo.check().stdout


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        ("1.0 - The *big* rewrite! (2026-01-15)", "1.1.0 (2026-03-04)", False),
        ('1.0 "Bison" - 2026-01-15', "1.1.0 - 2026-03-04", False),
        ("[1.0] (Bison) - 2026-01-15", "[1.1.0] - 2026-03-04", False),
        ("1.0 (Bison, 2026-01-15)", "1.1.0 (2026-03-04)", False),
        ("2026-01-15: Bison v1.0", "2026-03-04 v1.1.0", False),
        ("2026-01-15: Version 1.0", "2026-03-04: Version 1.1.0", False),
        ("1.0 released on 2026-01-15", "1.1.0 released on 2026-03-04", False),
        ("1.0 (15. January 2026)", "1.1.0 (4. March 2026)", False),
        ("1.0 (20260115)", "1.1.0 (20260304)", False),
        ("1.0 (2026年1月15日)", "1.1.0 (2026年3月4日)", False),
        ("1.0 (5. Januar 2026)", "1.1.0 (2026-03-04)", True),
        ("1.0 (15 enero 2026)", "1.1.0", True),
        ("1.0 (1/15/26)", "1.1.0", True),
    ],
)
def test_nothing_of_the_old_release_is_left_in_a_heading(repo, old, new, warns):
    repo.write({"CHANGELOG.md": f"## {old}\n\n- Old.\n", "changelog.d/12.bugfix": "Fix it."})
    run = repo.build()
    assert (repo.read().splitlines()[0], "--heading" in run.stderr) == (f"## {new}", warns)


def test_words_that_other_headings_have_too_are_kept(repo):
    old = "## 1.0 stable (2026-01-15)\n\n- B.\n\n## 0.9 stable (2025-01-15)\n\n- A.\n"
    assert build(repo, old).startswith("## 1.1.0 stable (2026-03-04)\n")


def test_one_release_with_a_plain_list_sets_the_habit(repo):
    assert build(repo, "## 1.0\n\n- A.\n- B.\n- C.\n").startswith("## 1.1.0\n\n- Fix it.")


def test_nothing_is_built_into_a_conflict(repo):
    old = "<<<<<<< HEAD\n## 1.0\n\n- A.\n=======\n## 1.0\n\n- B.\n>>>>>>> other\n"
    repo.write({"CHANGELOG.md": old, "changelog.d/12.bugfix": "Fix it."})
    run = repo.build()
    assert (run.code, "Line 1 is a conflict marker" in run.stderr, repo.read()) == (2, True, old)
    assert repo.read("changelog.d/12.bugfix") == "Fix it."


@pytest.mark.parametrize("path", ["d/__init__.py", "~bob/", "a*b*c", "x_", "plain"])
def test_an_address_in_a_commit_stays_whole(path):
    address = f"https://example.com/{path}"
    markdown = escape(f"see {address}.")
    assert markdown in (f"see <{address}>.", "see https://example.com/plain.")
    tree = docutils.core.publish_doctree(convert(markdown, "md", "rst"))
    assert tree.astext() == f"see {address}."
