"""Notes for a project that has no fragments and writes plain commit subjects."""

import datetime
import random
import re
from types import SimpleNamespace

import pytest
from packaging.version import Version

from support.wheels import make_wheel
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.markup.links import Links
from tftool.release_notes.matching.breaks import mentions_since
from tftool.release_notes.model import DRAFT_MARK, Kind, Notes
from tftool.release_notes.sources.history import Commit, History
from tftool.release_notes.sources.messages import drafted_entry
from tftool.release_notes.sources.subjects import (
    is_version_bump,
    kind_of_subject,
    role_of_file,
    title_of_merge,
)
from tftool.release_notes.styles.built_in import STYLES
from tftool.release_notes.styles.render import StyleWriter
from tftool.wheels.compare.change import Break, BreakKind

BOT = "dependabot[bot] <1@example.com>"


@pytest.fixture
def plain(repo):
    repo.git("tag", "v1.0.0")
    return repo


def change(repo, subject, file="demo/a.py", **options):
    return repo.commit(subject, {file: f"# {subject!r}\n"}, **options)


def merge(repo, message, *commits, **options):
    repo.git("checkout", "-qB", "topic")
    for commit in commits:
        change(repo, *commit, **options)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "-m", message, "topic")


def outline(text):
    """Return the section titles and the entries, without their references."""
    lines = re.findall(r"(?m)^(?:###|[-*]) (.*)", text.partition("### Contributors")[0])
    return [line.split(" (")[0] for line in lines]


def test_subjects_are_sorted_and_the_rest_is_counted(plain):
    change(plain, "Explain the cache", "docs/cache.md")
    change(plain, "Speed up the cache (#4)")
    change(plain, "Don't crash on an empty file")
    change(plain, "Add a test for the cache", "tests/test_cache.py")
    change(plain, "Fix the workflow", ".github/workflows/ci.yml")
    change(plain, "Bump requests from 1 to 2", author=BOT)
    change(plain, "Tidy\n\nRELNOTES=n/a")
    change(plain, "security: escape the name")
    merge(plain, "Merge branch 'topic'", ("Support YAML",))
    change(plain, "Bump version to 1.1.0")
    run = plain.build()
    assert outline(plain.read()) == [
        *("Added", "Support YAML"),
        *("Changed", "Speed up the cache", "Explain the cache"),
        *("Fixed", "Don't crash on an empty file"),
        *("Security", "escape the name"),
    ]
    assert "Speed up the cache (#4, from commit " in plain.read()
    assert (
        "Left out 6 commits: only CI or tests (2), by bots (1), marked as needing no note (1), "
        "merges without a title (1), version bumps (1)."
    ) in " ".join(run.stderr.split())


def test_a_pull_request_stands_for_its_commits(plain):
    head = "Merge pull request #{} from a/b\n\n"
    merge(plain, head.format(1) + "Add flying", ("wip",), ("Remove walking",), ("oops",))
    merge(plain, head.format(2) + "Fix the flaky test", ("Retry", "tests/test_a.py"))
    merge(plain, head.format(3) + "Bump x from 1 to 2", ("Bump x",), author=BOT)
    merge(plain, head.format(4) + "Release 1.1.0", ("Fix landing",))
    draft = plain.draft()
    assert outline(draft) == [
        *("Added", "Add flying", "Removed", "Remove walking", "Fixed", "Fix landing")
    ]
    assert "Add flying (#1, " in draft


def test_building_again_adds_only_new_commits(plain):
    change(plain, "Add flying")
    plain.build()
    plain.commit("Write the notes", {"CHANGELOG.md": plain.read().replace("Add flying", "Fly.")})
    change(plain, "Fix landing")
    plain.build()
    assert outline(plain.read()) == ["Added", "Fly.", "Fixed", "Fix landing"]
    assert "up to date" in plain.build().stderr


def test_what_was_written_by_hand_is_not_drafted_again(plain):
    notes = "## {}\n\n### Added\n\n- It flies.\n- It lands (#2).\n"
    plain.commit("Add flying", {"demo/b.py": "", "CHANGELOG.md": notes.format("Unreleased")})
    change(plain, "Add landing (#2)")
    change(plain, "Add taxiing")
    assert outline(plain.draft()) == ["Added", "It flies.", "It lands", "Add taxiing"]
    plain.write({"CHANGELOG.md": notes.format("1.1.0")})
    assert "up to date" in plain.build().stderr
    assert "taxiing" in plain.draft("--subjects")


def test_a_project_with_its_own_way_of_writing_notes_must_ask(plain):
    change(plain, "feat: fly")
    change(plain, "Fix landing")
    run = plain.build("--draft")
    assert ("landing" in run.stdout, "Left out 1 commit: plain" in run.stderr) == (False, True)
    assert "landing" in plain.draft("--subjects")

    change(plain, "Add taxiing")
    assert "landing" in plain.draft()
    assert "landing" not in plain.draft("--no-subjects")
    plain.commit("Add parking", {"demo/b.py": "", "changelog.d/+a.feature.md": "It parks."})
    assert "landing" not in plain.draft()
    draft = plain.draft("--subjects")
    assert ("landing" in draft, "parking" in draft) == (True, False)


@pytest.mark.parametrize(
    ("subject", "options", "settings", "expected"),
    [
        ("Rework the loader", {}, "", "Rework the loader"),
        ("refactor: split the loader", {}, "", "split the loader"),
        ("Regenerate the tables", {"author": BOT}, "", "Regenerate the tables"),
        ("Release 1.1.0", {}, "", "Release 1.1.0"),
        ("Secret\n\nRELNOTES=n/a", {}, "", "Changes without a note"),
        ("Secret", {}, "[tool.tftool.notes]\nsubjects = false", "Changes without a note"),
        ("Rework the loader", {}, "[tool.towncrier]", "Rework the loader"),
    ],
)
def test_a_release_that_changed_the_package_is_never_empty(
    plain, subject, options, settings, expected
):
    change(plain, "ci: cache", ".github/ci.yml")
    plain.commit(subject, {"demo/a.py": "x = 1\n"}, **options)
    plain.write({"pyproject.toml": plain.read("pyproject.toml") + settings})
    draft = plain.draft()
    assert (f"- {expected} (from commit " in draft, "No significant" in draft) == (True, False)


def test_a_release_that_left_the_package_alone_says_so(plain):
    change(plain, "Test more", "tests/test_a.py")
    plain.commit("Release 1.1.0", {"demo/__init__.py": "__version__ = '1.1.0'\n"})
    assert plain.build().code == 0
    assert "No significant changes." in plain.read()
    change(plain, "refactor: split the loader")
    plain.build()
    assert ("split the" in plain.read(), "No significant" in plain.read()) == (True, False)


def test_files_count_from_the_folder_of_a_project_in_a_monorepo(repo):
    repo.commit("Start a", {"a/pyproject.toml": "[project]\nname = 'a'\nversion = '1.1'"})
    repo.git("tag", "a-v1.0")
    change(repo, "Add an environment", "a/tox.ini")
    change(repo, "Add theirs", "b/b.py")
    change(repo, "Add ours", "a/a.py")
    assert outline(repo.draft("a")) == ["Added", "Add ours"]


@pytest.mark.slow
def test_a_drafted_line_excuses_no_break_until_it_is_confirmed(plain):
    old = make_wheel(plain.folder / "tmp", {"demo/__init__.py": "def load(): ..."})
    pair = str(make_wheel(plain.folder / "tmp", version="1.1.0")), "--previous", str(old)
    change(plain, "Remove `load`")
    assert plain.check(*pair, "--version", "unreleased").code == 1

    assert "major" not in plain.build().stderr
    assert outline(plain.read()) == ["Removed", "Remove `load`"]
    for command in (["notes", "check"], ["gate", "--only", "diff"]):
        run = plain.tftool(*command, *pair)
        assert (run.code, "drafted from a commit" in " ".join(run.stdout.split())) == (1, True)
    assert "demo.load" in plain.draft(*pair, "--no-tests")

    plain.write({"CHANGELOG.md": plain.read().replace("from commit ", "")})
    assert plain.check(*pair).code == 0


def test_no_style_and_no_subject_hides_that_a_line_was_drafted():
    chance = random.Random(0)
    pieces = ["<!--", "`", "``", "[x](", "#1", "- ", "::", "\\", "*", "word", "https://a.b/c_"]
    broken = Break(kind=BreakKind.REMOVED, names=("demo.load",), note="")
    for _ in range(150):
        style = chance.choice(list(STYLES.values()))
        tail = " ".join(chance.choices(pieces, k=chance.randrange(6)))
        entry = drafted_entry("abcdef0123", f"Remove `load`. {tail}", "", Kind.REMOVAL)
        writer = StyleWriter(style, Links(style.syntax, chance.choice(["", "https://a.b/c/d"])))
        text = writer.release(Notes("demo", "2.0", datetime.date(2026, 1, 2), [entry], []))
        as_built, confirmed = (
            mentions_since(Changelog(each, style.syntax), Version("1"), Version("2"), None)
            for each in (text, text.replace(DRAFT_MARK, ""))
        )
        assert as_built, text
        assert not as_built.announcement_of(broken), text
        assert confirmed.announcement_of(broken), text


def test_a_merge_brings_in_what_its_first_parent_lacks():
    chance = random.Random(0)
    for _ in range(200):
        commits, ancestors = {}, {}
        for name in map(str, range(15)):
            parents = chance.sample(list(commits), min(len(commits), chance.choice([1, 1, 2])))
            commits[name] = Commit(name, parents, "", "")
            ancestors[name] = {name}.union(*(ancestors[each] for each in parents))
        expected, tip = dict.fromkeys(ancestors["14"], ""), commits["14"]
        while tip.parents:
            brought_in = ancestors[tip.hash] - ancestors[tip.parents[0]] - {tip.hash}
            expected |= dict.fromkeys(brought_in, tip.hash)
            tip = commits[tip.parents[0]]
        history = History(SimpleNamespace(), (), list(commits.values())[::-1])
        assert history.merged_by(set(expected.values())) == expected


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("Merge pull request #1 from a/b\r\n\r\nAdd x\r\n", "Add x (#1)"),
        ("Merge pull request #1 from a/develop\n\nDevelop", ""),
        ("Merge pull request #1 from a/b", ""),
        ("Merged in b (pull request #1)\n\nAdd x", "Add x (#1)"),
        ("Merge pull request 'Add x' (#1) from b into main", "Add x (#1)"),
        ("Merge branch 'b' into 'main'\n\nAdd x\n\nCloses #2\n\nSee merge request a!1", "Add x"),
        ("Merge branch 'b' into 'main'\n\nSee merge request a!1", ""),
        ("Merge branch 'main' into b\n\n# Conflicts:\n#\ta.py", ""),
        ('Merge "Add x" into stable', "Add x"),
        ("Add x (#1)\n\nMore.", "Add x (#1)"),
    ],
)
def test_titles_of_merges(message, title):
    assert title_of_merge(message) == title


def test_kinds():
    examples = {
        Kind.FEATURE: ["Added x", "cli: support x", "issue #9: allow x", "ENH: x", "✨ Add x"],
        Kind.BUGFIX: ["Fixes x", "[io] avoid x", "BUG: x", "Windows fixes", "Handling x"],
        Kind.REMOVAL: ["Dropped Python 3.8", "Remove deprecated x"],
        Kind.DEPRECATION: ["Deprecate x"],
        Kind.SECURITY: ["Fix CVE-2024-1234"],
        Kind.MISC: ["Remove unused imports", "Fix a typo"],
        Kind.CHANGE: ["Address x by name", "Dropdown is wider", "Fixtures load faster", ""],
    }
    for kind, subjects in examples.items():
        assert {kind_of_subject(each, ["package"]) for each in subjects} == {kind}
    assert kind_of_subject("Add x", ["docs", "tooling"]) is Kind.DOC


def test_version_bumps():
    bumps = ["v1.2.0", "Release demo 1.2rc1 (#4)", "Bump version: 1.0 → 1.1", "Back to development"]
    others = ["Bump numpy to 2.0", "Add --version", "Release the lock", "Update", "Set devices 1.0"]
    assert [each for each in bumps + others if is_version_bump(each, "demo")] == bumps


def test_roles_of_files():
    examples = {
        "tooling": [".github/x.yml", "tests/data/a.md", "demo/tests/a.py", "test/a.py", "tox.ini"],
        "docs": ["README.md", "docs/conf.py", "NEWS", "ChangeLog"],
        "package": ["pyproject.toml", "demo/test/client.py", "demo/testing.py", "demo/docs/a.md"],
    }
    for role, paths in examples.items():
        assert set(map(role_of_file, paths)) == {role}


@pytest.mark.parametrize("section", ["### {}\n\n- {}\n\n", "* {}:\n  * {}\n"])
def test_new_sections_keep_the_order_of_the_changelog(repo, section):
    def release(heading, titles):
        return f"## {heading}\n\n" + "".join(section.format(t, "Old.") for t in titles) + "\n"

    order = ["Fixes", "Packaging", "Features", "Internal"]
    releases = [release("Unreleased", order[1::2]), release("1.0", order), release("0.9", order)]
    repo.write({"CHANGELOG.md": "".join(releases)})
    repo.write({"changelog.d/1.bugfix.md": "A.", "changelog.d/2.feature.md": "B."})
    assert re.findall("|".join(order), repo.draft("--no-git")) == order
