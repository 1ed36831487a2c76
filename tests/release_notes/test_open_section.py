"""What was written by hand above the releases joins the next one, or the build says why not."""

import datetime

import pytest
from packaging.version import Version

from support.wheels import write_files
from tftool.config import NotesConfig
from tftool.release_notes.build import NotesRequest, compile_notes
from tftool.release_notes.project import load_project

FILES = {
    "CHANGELOG.md": "# Changes\n\n## {}\n\n- By hand.\n\n## 1.0 (2025-01-02)\n\n- First.\n",
    "CHANGES.rst": "{}\n"
    + "-" * 40
    + "\n\n- By hand.\n\n1.0 (2025-01-02)\n"
    + "-" * 16
    + "\n\n- A.\n",
}


@pytest.fixture(params=FILES)
def build(request, tmp_path):
    def build(heading):
        files = {request.param: FILES[request.param].format(heading)}
        write_files(tmp_path, files | {"changelog.d/1.bugfix.md": "Fix a crash."})
        project = load_project(tmp_path, NotesConfig(git=False))
        draft = compile_notes(project, NotesRequest(Version("1.1"), datetime.date(2026, 3, 4)))
        assert draft.losses == []
        return draft

    return build


@pytest.mark.parametrize(
    "heading",
    [
        "Current Version (Still in Development)",
        "Next release (no date yet)",
        "Work in progress",
        "TBD",
        "Changes since 1.0",
        "Unreleased (since v1.0)",
        "vNext",
        "1.1-dev",
        "v1.1.0.dev0",
        "1.1.dev0 (unreleased)",
        "1.1 (TBD)",
        "1.1 (still in development)",
    ],
)
def test_it_is_taken_in(build, heading):
    draft = build(heading)
    assert draft.section.splitlines()[0].lstrip("# ") == "1.1 (2026-03-04)"
    assert ("By hand." in draft.section, "Fix a crash." in draft.section) == (True, True)
    assert (draft.after.count("By hand."), draft.warnings) == (1, [])


@pytest.mark.parametrize("heading", ["Brewing", "What we are working on right now", "2.0-dev"])
def test_the_build_says_what_it_left_out(build, heading):
    draft = build(heading)
    assert ("By hand." in draft.section, "By hand." in draft.after) == (False, True)
    assert [heading in warning for warning in draft.warnings] == [True]


@pytest.mark.parametrize("heading", ["1.1.dev1 (2026-01-01)", "1.0.1 - Fixes in progress bars"])
def test_a_published_section_keeps_its_entries(build, heading):
    draft = build(heading)
    assert ("By hand." in draft.section, heading in draft.after, draft.warnings) == (
        False,
        True,
        [],
    )


@pytest.mark.parametrize(
    ("start", "named"),
    [
        ("**Unreleased**\n\n- By hand.", ["**Unreleased**"]),
        ("## Work so far\n\nBy hand.\n\n### Fixed\n\n- More.", ["Work so far"]),
        ("### Unreleased\n\n- By hand.", ["Unreleased"]),
        ("We list these kinds of change:\n\n- Added\n- Fixed", []),
    ],
)
def test_other_forms_above_the_releases(tmp_path, start, named):
    write_files(tmp_path, {"CHANGELOG.md": f"# Changes\n\n{start}\n\n## 1.0\n\n- First.\n"})
    project = load_project(tmp_path, NotesConfig(git=False))
    warnings = compile_notes(project, NotesRequest(Version("1.1"))).warnings
    assert [each.split("'")[1] for each in warnings if "not part of 1.1" in each] == named
