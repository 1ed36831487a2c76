"""Real towncrier is the reference for a project that has its settings."""

import datetime
import json
import random

import pytest
from click.testing import CliRunner
from packaging.version import Version
from towncrier.build import _main as towncrier_build

from support.wheels import write_files
from tftool.config import NotesConfig
from tftool.release_notes.build import NotesRequest, compile_notes
from tftool.release_notes.project import load_project

TEMPLATE = """\
{% if render_title %}
{{ header_prefix }} {{ versiondata.name }} {{ versiondata.version }} of {{ versiondata.date }}
{% endif %}
{{ top_underline }}{{ underlines | list }}{{ not_a_variable }}
{% for section, types in sections.items() %}
  {% for word, texts in types.items() %}
{{ section }}: {{ definitions[word] }} {{ issues_by_category[section][word] }}
{% for text, issues in texts.items() %}
{{ text }}
{{ get_indent(text) }}{{ issues | join(" and ") }}
{% endfor %}
  {% endfor %}
{% endfor %}
"""
SETTINGS = {
    "filename": ["NEWS.rst", "NEWS.md"],
    "name": ["", "Demo Tool"],
    "package": ["", "demo_pkg"],
    "template": ["towncrier:default", "towncrier:default", "news/t.md", "news/t.md.jinja"],
    "title_format": ["", False, "{version} ({project_date})", "## {name} {version}"],
    "issue_format": [None, "{{issue}}`{issue}`", "[#{issue}]: https://example.com/{issue}", ""],
    "underlines": [None, ["-", "^", "~"], ["", "", ""], "=-^"],
    "wrap": [False, True, 40],
    "all_bullets": [True, False],
    "orphan_prefix": ["+", "_"],
    "section": [
        None,
        [{"path": ""}, {"name": "Web", "path": "web"}],
        [{"name": "W", "path": "web"}],
    ],
}
TYPES = [
    None,
    [
        {"name": "Fixes"},
        {"name": "New", "directory": "New"},
        {"name": "new ones", "directory": "new"},
    ],
    [{"name": "Fixes"}, {"name": "Chores", "showcontent": False}],
]
ISSUES = ["1", "9", "10", "007", "gh-4", "gh-10", "alpha", "fix-1.2.3", "+one", "_two", "+3"]
TEXTS = [
    "Fix it.",
    "Fix it.\n",
    "  See #12 and CVE-2026-12345.  \n\n",
    "Two  \r\nlines with é and 字.",
    "- One\n- Two",
    "* Starred",
    "#. Numbered",
    "Some:\n\n- a\n- b",
    "Run::\n\n    code()\n\n    more()",
    "Run::\n\n    code()\n\nThen stop.",
    "A well-known and rather long sentence " * 4,
]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def generate_project(folder, rng):
    settings = {key: rng.choice(values) for key, values in SETTINGS.items()}
    settings |= {"directory": "news", "type": rng.choice(TYPES)}
    words = ["feature", "bugfix", "doc", "removal", "misc"]
    if settings["type"]:
        words = [each.get("directory", each["name"].lower()) for each in settings["type"]]
    lines = [f"{key} = {toml(value)}" for key, value in settings.items() if value is not None]
    files = {
        "pyproject.toml": "\n".join(["[project]", "name = 'demo'", "[tool.towncrier]", *lines]),
        "news/.gitignore": "",
    }
    if settings["template"].startswith("news/"):
        files[settings["template"]] = TEMPLATE
    for _ in range(rng.choice([0, 3, 12])):
        name = f"{rng.choice(ISSUES)}.{rng.choice(words)}{rng.choice(['', '.1'])}.rst"
        files[f"news/{rng.choice(['', '', 'web/', 'other/'])}{name}"] = rng.choice(TEXTS).encode()
    write_files(folder, files)


def towncrier(folder, *flags):
    arguments = ["--dir", str(folder), "--version", "24.01", "--date", "2026-03-04", *flags]
    result = CliRunner().invoke(towncrier_build, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def draft_of(folder):
    request = NotesRequest(Version("24.1"), datetime.date(2026, 3, 4), spelling="24.01")
    return compile_notes(load_project(folder, NotesConfig(git=False)), request)


def test_a_draft_equals_towncriers_on_generated_projects(tmp_path):
    for seed in range(200):
        folder = tmp_path / str(seed)
        generate_project(folder, random.Random(seed))
        assert draft_of(folder).section == towncrier(folder, "--draft"), seed


@pytest.mark.parametrize(
    ("name", "old"),
    [
        (
            "NEWS.rst",
            "Intro.\n\n.. towncrier release notes start\n\n1.0 (2020-01-02)\n====\n\n- A.\n",
        ),
        ("NEWS.md", "<!-- towncrier release notes start -->\n\n# 1.0 (2020-01-02)\n\n- A.\n"),
        ("NEWS.md", "Intro.\n\n<!-- towncrier release notes start -->\n"),
    ],
)
def test_the_written_file_equals_towncriers(repo, name, old):
    settings = f"[tool.towncrier]\ndirectory = 'news'\nfilename = '{name}'"
    repo.write({"towncrier.toml": settings, name: old, "news/1.feature": "New."})
    ours = draft_of(repo.folder).after
    towncrier(repo.folder, "--keep")
    assert ours.strip() == repo.read(name).strip()


def test_the_command_prints_the_same_bytes_and_reads_no_commit_unless_asked(repo):
    repo.write({"towncrier.toml": "[tool.towncrier]\ndirectory = 'news'", "news/1.feature": "New."})
    repo.commit("Add the fragment")
    commit = repo.commit("feat(cli)!: drop `-x`")
    assert repo.draft("--version", "24.01") == towncrier(repo.folder, "--draft")
    section = f"Deprecations and Removals\n{'-' * 25}\n\n- cli: drop ``-x`` ({commit[:7]})\n"
    assert section in repo.draft("--git")


def test_each_release_can_have_a_file_of_its_own(repo):
    settings = "directory = 'news'\nsingle_file = false\nfilename = 'doc/{version}-notes.rst'"
    repo.write({"towncrier.toml": f"[tool.towncrier]\n{settings}"})
    for version in ("1.9", "1.10"):
        repo.write({"news/1.feature": f"New in {version}."})
        assert repo.build("--version", "unreleased").code == 2
        assert repo.build("--version", version).code == 0
    assert sorted(path.name for path in (repo.folder / "doc").iterdir()) == [
        "1.10-notes.rst",
        "1.9-notes.rst",
    ]
    assert "New in 1.10." not in repo.read("doc/1.9-notes.rst")
    assert repo.tftool("notes", "list").stdout.split()[0] == "1.10"
    assert (repo.check("--version", "1.9").code, repo.check("--version", "2.0").code) == (0, 1)


def test_a_subfolder_that_is_no_section_is_named_and_kept(repo):
    repo.write({"towncrier.toml": "[tool.towncrier]\ndirectory = 'changelog.d'"})
    repo.write({"changelog.d/later/1.feature": "Not yet."})
    assert repo.tftool("notes", "add", "Now.", "-t", "feature", "-c", "cli").code == 0
    assert "later/1.feature" in repo.build().stderr
    assert "- cli: Now.\n" in repo.read("NEWS.rst")
    assert repo.fragments == ["1.feature"]


def test_the_issue_stays_off_a_closing_fence(repo):
    settings = "[tool.towncrier]\ndirectory = 'news'\nfilename = 'NEWS.md'"
    repo.write({"towncrier.toml": settings, "news/1.feature": "Try:\n\n```\nrun()\n```"})
    assert "  ```\n\n  (#1)\n" in repo.draft()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("template = 't.md'", "would not write the whole text"),
        ("issue_pattern = 'GH-\\d+'", "does not match"),
        ("title_format = '{nothing}'", "cannot be filled in"),
    ],
)
def test_a_build_that_would_be_wrong_is_refused(repo, setting, message):
    settings = f"[tool.towncrier]\ndirectory = 'changelog.d'\nfilename = 'NEWS.md'\n{setting}"
    repo.write({"towncrier.toml": settings, "changelog.d/1.feature": "New."})
    repo.write({"t.md": "# {{ versiondata.version }}\n"})
    run = repo.build()
    assert (run.code, message in run.stderr, repo.fragments) == (2, True, ["1.feature"])


def test_a_branch_needs_a_fragment_that_towncrier_would_count(repo):
    types = "type = [{ name = 'Fix' }, { name = 'Dep', check = false }]"
    repo.commit("Set up", {"towncrier.toml": f"[tool.towncrier]\ndirectory = 'news'\n{types}"})
    repo.git("switch", "-c", "topic")
    repo.commit("fix: a note that would never be compiled", {"news/1.dep": "Bump."})
    assert repo.check("--against", "main").code == 1
    repo.write({"news/2.fix": "Fixed."})
    assert repo.check("--against", "main").code == 0
