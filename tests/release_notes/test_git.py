import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.release_notes.markup.links import web_address
from tftool.release_notes.sources.messages import entries_in


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("feat(a/b): fly (#3)\n\nFixes #4", [("feature", "fly", ("a", "b"), ("3", "4"))]),
        ("refactor!: drop x", [("breaking", "drop x", (), ())]),
        (
            "fix: y\n\nBREAKING CHANGE: x is\ngone\nSigned-off-by: a",
            [("breaking", "y. x is gone.", (), ())],
        ),
        (
            "Tidy\n\nRELNOTES=It is\n  fast.\nPiperOrigin-RevId: 1",
            [("change", "It is fast.", (), ())],
        ),
        ("fix: x\r\n\r\nrelease-note: No crash.\r\n", [("bugfix", "No crash.", (), ())]),
        ("x\n\nRELNOTES[INC]: Gone.", [("breaking", "Gone.", (), ())]),
        ("fix: <b>*a*</b> `<i>`", [("bugfix", r"\<b>\*a\*\</b> `<i>`", (), ())]),
        ("feat: x\n\nRELNOTES=n/a", []),
        ("chore: x", []),
        ("Fix the thing", []),
        (
            "Flying (#7)\r\n\r\n* feat(a): fly\r\n\r\n* typo\r\n\r\n* fix: land\r\n",
            [("feature", "fly", ("a",), ("7",)), ("bugfix", "land", (), ("7",))],
        ),
        (
            "feat: fly (#7)\n\n* fix: review\n\n* refactor!: drop x\n\n---------\n",
            [("feature", "fly", (), ("7",)), ("breaking", "drop x", (), ("7",))],
        ),
        (
            "feat!: fly (#7)\n\n* feat!: fly\n\n* fix!: drop x\n",
            [("breaking", "fly", (), ("7",)), ("breaking", "drop x", (), ("7",))],
        ),
        (
            "fix: y (#7)\n\n* one\n\nBREAKING CHANGE: gone are:\n\n* a\n\n* wip\n",
            [("breaking", r"y. gone are: \* a.", (), ("7",))],
        ),
        (
            "Signer: z (#7)\n\n* fix: y\n\nBREAKING CHANGE: x is gone.\n\n* feat: fly\nhigh",
            [("breaking", "y. x is gone.", (), ("7",)), ("feature", "fly", (), ("7",))],
        ),
        (
            "Z (#7)\n\n* fix: y\n* fix: y\n* chore: ci\n\nRELNOTES=n/a",
            [("bugfix", "y", (), ("7",))],
        ),
        ('Z (#7)\n\n* feat!: x\n\n* Revert "feat!: x"\n\nThis reverts commit 0123456.', []),
        ("Flying (#7)\n\n* feat: fly\n\nRELNOTES=n/a", []),
        ("chore: tidy (#7)\n\n* fix: review\n", []),
        ("Update x (#7)\n\nIts notes:\n\n* feat!: theirs\n* fix: theirs too\n", []),
    ],
)
def test_messages(message, expected):
    assert [(e.kind, e.text, e.component, e.issues) for e in entries_in("0", message)] == expected


PARTS = ["fix: a", "wip", "feat(b)!: {}", "chore!: {}\nmore", "fix: c\n\nBREAKING CHANGE: {}"]


@given(
    st.sampled_from(["Title", "Topic: title", "feat: title", "fix!: title", "chore: title"]),
    st.lists(st.sampled_from([*PARTS, "docs: d\n\nRELNOTES=n/a"]), min_size=1, max_size=6),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_squash_loses_no_break(title, parts, newline):
    bullets = [f"* {part.format(f'gone{n}')}" for n, part in enumerate(parts)]
    entries = entries_in("0", "\n\n".join([f"{title} (#1)", *bullets]).replace("\n", newline))
    breaks = " ".join(entry.text for entry in entries if entry.kind == "breaking")
    assert all(f"gone{n}" in breaks for n, part in enumerate(parts) if "{}" in part)


def test_a_newer_tag_on_a_backport_branch_is_not_the_start(repo):
    repo.commit("feat: ancient")
    repo.git("tag", "v0.9.0")
    repo.commit("feat: released")
    repo.git("tag", "v1.0.0")
    repo.commit("feat: fresh")
    repo.git("checkout", "-qb", "backport", "v0.9.0")
    repo.commit("fix: backported")
    repo.git("tag", "-am", "Backport", "v0.9.1")
    repo.git("checkout", "-q", "main")
    words = ("ancient", "released", "fresh", "backported")
    assert [word for word in words if word in repo.draft()] == ["fresh"]
    assert "released" in repo.draft("--since", "v0.9.0")


def test_without_tags_the_last_notes_mark_the_start(repo):
    repo.commit("feat: old", {"CHANGELOG.md": "## 1.0.0\n\n- Something.\n"})
    repo.commit("feat: fresh")
    assert ("old" in repo.draft(), "fresh" in repo.draft()) == (False, True)


def test_a_monorepo(repo):
    repo.commit("feat: old", {"a/1": ""})
    repo.git("tag", "demo-v1.0.0")
    repo.commit("feat: ours", {"a/2": ""})
    repo.commit("feat: theirs", {"b/1": ""})
    repo.git("tag", "other-v1.0.5")
    draft = repo.draft("--path", "a")
    assert [word for word in ("old", "ours", "theirs") if word in draft] == ["ours"]


def test_reverted_pairs_cancel(repo):
    repo.git("revert", "--no-edit", repo.commit("feat: undone", {"a": ""}))
    repo.git("revert", "--no-edit", repo.commit("feat: redone", {"b": ""}))
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit("feat: squashed (#1)")
    repo.commit('Revert "feat: squashed (#1)" (#2)')
    repo.git("checkout", "-qb", "topic")
    repo.commit("feat: merged", {"c": ""})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "--no-edit", "topic")
    repo.git("revert", "--no-edit", "-m1", "HEAD")
    draft = repo.draft()
    assert [word for word in ("undone", "redone", "squashed", "merged") if word in draft] == [
        "redone"
    ]


def test_reverting_what_was_released_is_a_note(repo):
    commit = repo.commit("feat: shipped", {"a": ""})
    repo.git("tag", "1.0.0")
    repo.git("revert", "--no-edit", commit)
    assert "- Reverted: shipped" in repo.draft()


def test_a_change_with_a_fragment_and_a_commit_appears_once_in_every_build(repo):
    repo.commit("feat: with its file", {"changelog.d/+a.feature.md": "First."})
    repo.commit("fix!: by its issue (#5)")
    repo.write({"changelog.d/5.bugfix.md": "Second."})
    repo.build()
    once = repo.read()
    assert [line.split(" (")[0] for line in once.splitlines() if line[:2] == "- "] == [
        "- First.",
        "- **Breaking:** Second.",
    ]
    repo.commit("Release")
    repo.git("tag", "v1.1.0")
    assert (repo.build().code, repo.read()) == (0, once)


def test_a_reworded_entry_does_not_come_back(repo):
    repo.commit("feat: terse")
    repo.build()
    repo.write({"CHANGELOG.md": repo.read().replace("terse", "Eloquent.")})
    repo.build()
    assert "terse" not in repo.read()


def test_contributors(repo):
    repo.write({".mailmap": "Author Two <two@example.com> <old@example.com>\n"})
    repo.commit(
        "feat: a\n\nCo-authored-by: 2nd <old@example.com>\nco-authored-by: <i>Three "
        "<3@example.com>\nCo-Authored-By: Four* <4@example.com>"
    )
    repo.commit("fix: b", author="one <ONE@example.com>")
    repo.commit("fix: c", author="dependabot[bot] <1@example.com>")
    assert repo.draft().endswith("contributions from Author One, Author Two, Four\\*.\n")


def test_a_shallow_clone_is_refused_only_if_it_lacks_the_range(repo, tmp_path):
    repo.commit("feat: a")
    repo.git("tag", "v1.0.0")
    repo.commit("feat: b")
    for depth in "12":
        repo.git("clone", "-q", "--depth", depth, tmp_path.as_uri(), f"tmp/{depth}")
    run = repo.build("tmp/1")
    assert (run.code, "shallow clone" in run.stderr, "--unshallow" in run.stderr) == (3, True, True)
    assert repo.build("tmp/1", "--no-git").code == repo.build("tmp/2").code == 0


def test_a_released_version_takes_no_more_notes(repo):
    repo.git("tag", "v1.1.0")
    repo.commit("feat: later")
    run = repo.build()
    assert (run.code, "1.1.0 to 1.2.0" in run.stderr) == (2, True)
    assert repo.draft().startswith("## [Unreleased]")


def test_links_come_from_the_remote_without_its_login(repo):
    repo.git("remote", "add", "origin", "https://me:secret@example.com/a/b.git")
    commit = repo.commit("fix: CVE-2024-1234 and #8, not `#9`")
    assert (
        "- [CVE-2024-1234](https://www.cve.org/CVERecord?id=CVE-2024-1234) and "
        "[#8](https://example.com/a/b/issues/8), not `#9` "
        f"([{commit[:7]}](https://example.com/a/b/commit/{commit}))\n"
    ) in repo.draft()


@pytest.mark.parametrize(
    "remote",
    ["git@example.com:a/b.git", "ssh://git@example.com:22/a/b", "https://example.com/a/b/issues"],
)
def test_remotes(remote):
    assert web_address(remote) == "https://example.com/a/b"


def test_nothing_hides_a_breaking_commit(repo):
    repo.commit("feat!: beside a fragment", {"changelog.d/1.bugfix.md": "Typo."})
    repo.commit("feat!: documented (#2)", {"changelog.d/2.doc.md": "Docs."})
    repo.commit("feat!: mentioned (#3)", {"CHANGELOG.md": "## Unreleased\n\n- See #3.\n"})
    repo.commit("fix: a (#4)\n\nBREAKING CHANGE: explained", {"changelog.d/4.bugfix.md": "Fix."})
    draft = repo.draft()
    assert draft.count("**Breaking:**") == 4
    assert all(words in draft for words in ("beside a", "documented", "mentioned", "explained"))


def test_a_commit_is_listed_once_and_its_issue_hides_no_other(repo):
    repo.commit("fix: first (#5)")
    repo.build()
    repo.commit("fix: second (#5)", {"a": ""})
    repo.build()
    repo.git("tag", "v1.0.0", "HEAD~2")
    repo.build("--version", "1.2.0", "--since", "v1.0.0")
    assert (repo.read().count("first"), repo.read().count("second")) == (1, 1)


def test_a_package_of_a_monorepo_keeps_to_its_folder(repo):
    repo.commit("Add", {"a/pyproject.toml": "[project]\nname = 'a'\nversion = '1.1'"})
    repo.git("tag", "a-v1.0")
    repo.commit("feat: theirs", {"b/1": ""})
    assert "theirs" not in repo.draft("a")
    assert repo.build("--path", "typo").code == 2


def test_a_fragment_with_the_same_issue_keeps_the_words_of_a_break(repo):
    repo.commit("feat!: remove load_file (#5)")
    repo.write({"changelog.d/5.bugfix.md": "Fix a crash."})
    draft = repo.draft()
    assert ("Fix a crash." in draft, "remove load_file" in draft) == (True, True)


def test_a_breaking_footer_runs_to_the_next_trailer(repo):
    repo.commit(
        "feat: clean up\n\nBREAKING CHANGE: these go:\n\n- `load`\n\nAfter: use `read`\n\n"
        "BREAKING CHANGE: so does `save`\n\nSigned-off-by: Author One\nFixes #3"
    )
    assert "clean up. these go: - `load` After: use `read`. so does `save`. (#3, " in repo.draft()


def test_a_conventional_revert_cancels_by_its_subject(repo):
    repo.commit("feat: wip")
    repo.commit("revert: feat: wip")
    assert "wip" not in repo.draft()


def test_a_final_release_points_to_its_candidate(repo):
    repo.write({"CHANGELOG.md": "## 1.1.0rc1\n\n- News.\n"})
    assert repo.build("--no-git").code == 0
    assert "No significant changes since 1.1.0rc1." in repo.read()
    repo.write({"changelog.d/1.bugfix.md": "Late."})
    assert (repo.build("--no-git").code, "No significant" in repo.read()) == (0, False)
