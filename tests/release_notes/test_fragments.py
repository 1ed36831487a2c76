import subprocess

import pytest

from support.command import finish

TOWNCRIER = """
[project]
name = "demo"
version = "1.1.0"
[tool.towncrier]
directory = "news"
filename = "NEWS.md"
start_string = "<!-- here -->\\n"
title_format = "## {name} {version} of {project_date}"
issue_format = "[{issue}](https://example.com/{issue})"
colour = true
section = [{ path = "" }, { name = "Web", path = "web" }]
type = [
    { directory = "fixed", name = "Repairs" },
    { directory = "chore", name = "Chores", showcontent = false },
]
"""


def test_add_then_build(repo):
    add = ("notes", "add", "--type", "Fix", "--issue", "#7", "--component", "tf.keras/layers")
    assert repo.tftool(*add, "First.").stdout == "changelog.d/tf.keras/layers/7.bugfix.md\n"
    assert repo.tftool(*add, "Second.").stdout == "changelog.d/tf.keras/layers/7.bugfix.1.md\n"
    assert repo.build().code == 0
    assert "- `tf.keras`\n  - layers\n    - First. (#7)\n    - Second. (#7)\n" in repo.read()
    assert repo.fragments == []


def test_add_asks_for_what_is_missing(repo):
    process = repo.tftool.start("notes", "add", stdin=subprocess.PIPE)
    process.stdin.write("feature\nIt flies.\n")
    assert finish(process).code == 0
    assert "### Added\n\n- It flies.\n" in repo.draft()
    assert repo.tftool("notes", "add", stdin=subprocess.DEVNULL).code == 2


@pytest.mark.parametrize(
    "flags", [("-t", "featur"), ("-t", "feature", "-i", "../1"), ("-t", "feature", "-c", "../up")]
)
def test_add_refuses_what_build_could_not_read(repo, flags):
    assert repo.tftool("notes", "add", "Text.", *flags).code == 2
    assert repo.fragments == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("feature.123.md", "Text.", "Rename it to 123.feature.md"),
        ("124", "Text.", "not ISSUE.TYPE"),
        ("1.featur.md", "Text.", "Did you mean 'feature'?"),
        ("1.feature.md", "\n<!-- Write here -->", "empty"),
        ("1.feature.md", "<<<<<<< HEAD\na", "conflict markers"),
        ("1.feature.md", "```\na", "not closed"),
        ("1.feature.md", "é".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_malformed_fragment_stops_the_build_and_fails_the_check(repo, name, content, cause):
    repo.write({f"changelog.d/{name}": content, "changelog.d/2.feature.md": "Sound."})
    run = repo.build()
    assert (run.code, name in run.stderr, cause in run.stderr) == (2, True, True)
    assert len(repo.fragments) == 2
    assert ("notes.fragment", f"changelog.d/{name}") in repo.check().failed


def test_an_editor_backup_is_named_and_left(repo):
    repo.write(
        {
            "changelog.d/1.feature.md": "New.",
            "changelog.d/1.feature.md~": "Old.",
            "changelog.d/README.md": "How.",
        }
    )
    run = repo.build()
    assert (run.code, "1.feature.md~" in run.stderr, "Old." in repo.read()) == (0, True, False)
    assert repo.fragments == ["1.feature.md~", "README.md"]


def test_an_id_with_dots_is_both_written_and_read(repo):
    assert repo.tftool("notes", "add", "Text.", "-t", "feature", "-i", "fix-1.2.3").code == 0
    assert repo.fragments == ["fix-1.2.3.feature.md"]
    assert "- Text. (fix-1.2.3)\n" in repo.draft()


def test_the_issue_stays_off_a_closing_fence(repo):
    repo.write({"changelog.d/1.feature.md": "Try:\n\n```python\nrun()  # see #2\n```\n"})
    assert "- Try:\n\n  ```python\n  run()  # see #2\n  ```\n\n  (#1)\n" in repo.draft()


def test_a_fragment_as_people_save_it_reads_like_a_clean_one(repo):
    repo.write({"changelog.d/007.Feature.MD": b"\xef\xbb\xbf\r\n- One\r\n  two.  \r\n\r\n"})
    assert "### Added\n\n- One\n  two. (#7)\n" in repo.draft()


def test_a_towncrier_project_works_as_it_is(repo):
    repo.write(
        {
            "pyproject.toml": TOWNCRIER,
            "NEWS.md": "# News\n\n<!-- here -->\n",
            "news/1.fixed": "Same.",
            "news/2.fixed.rst": "Same.",
            "news/3.chore": "",
            "news/web/+x.fixed.md": "On the web.",
        }
    )
    assert "`colour`" in repo.build().stderr
    assert repo.read("NEWS.md") == (
        "# News\n\n<!-- here -->\n\n## demo 1.1.0 of 2026-03-04\n\n### Repairs\n\n"
        "- Same. ([1](https://example.com/1), [2](https://example.com/2))\n\n"
        "### Chores\n\n- [3](https://example.com/3)\n\n\n### Web\n\n#### Repairs\n\n- On the web.\n"
    )


def test_towncrier_defaults(repo):
    repo.write(
        {
            "towncrier.toml": "[tool.towncrier]\npackage = 'demo'",
            "demo/newsfragments/5.removal": "No ``x``.",
        }
    )
    assert repo.build().code == 0
    assert repo.read("NEWS.rst") == (
        "demo 1.1.0 (2026-03-04)\n=======================\n\n"
        "Deprecations and Removals\n-------------------------\n\n- No ``x``. (#5)\n"
    )


def test_a_list_is_several_entries_and_a_link_definition_stays_whole(repo):
    repo.write(
        {"changelog.d/1.feature.md": "- One\n- Two", "changelog.d/2.bugfix.md": "[A].\n\n[A]: b"}
    )
    assert "- One (#1)\n- Two (#1)\n" in repo.draft()
    assert "  [A]: b\n\n  (#2)\n" in repo.draft()
