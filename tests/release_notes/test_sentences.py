import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from tftool.release_notes.bump import bump_for
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.matching.breaks import mentions_since
from tftool.release_notes.matching.sentences import removes
from tftool.release_notes.model import Kind
from tftool.wheels.compare.change import Break, BreakKind


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- Removed the deprecated `save`, `load()` and `dump` functions.", True),
        ("- The `load` function (deprecated in 0.9) has been removed.", True),
        ("- `save` and `load` in `demo.io` are no longer available.", True),
        ("- Drop support for `load`; use `read` instead.", True),
        ("- Removed the `load` choice of `--mode`.", True),
        ("- `load` is now private.", True),
        ("- `load` now reads private files.", False),
        ("- These were removed: `save`, `load`.", True),
        ("- **Breaking:** `load` has made way for `read`.", True),
        ("### Deprecated\n\n- `load`", False),
        ("### Deprecations and Removals\n\n- `load`", True),
        ("### Deprecations and Removals\n\n- Deprecated `load`.", False),
        ("### Removed\n\n- The deprecated `load`.", True),
        ("### No breaking changes\n\n- `load`", False),
        ("### Pending removals\n\n- `load`", False),
        ("- Removed `load` from the docs.", False),
        ("- Fixed `load` dropping the last line.", False),
        ("- Fixed a crash after the user deleted `load`.", False),
        ("- These will be removed: `save`, `load`.", False),
        ("- Removed a stray debug print from `load`.", False),
        ("- Removed `load`'s cache.", False),
        ("- Removed the `load` timeout.", False),
        ("- The `strict` argument of `load` was removed.", False),
        ("- Deleted `load_all`. Use `load` instead.", False),
        ("### Breaking changes\n\n- `load`:\n  - It is faster.", False),
        ("- Got rid of `load`.", False),
        ("- `load` -> `read`", False),
        ("- We decided not to remove `load`.", False),
        ("- Reverted the removal of `load`.", False),
        ("- Renamed `fetch` to `load`.", False),
        ("- Removed `fetch`. Use `load` instead.", False),
        ("### Removed\n\n- A stray debug print in `load`.", False),
        ("### Breaking changes\n\n- `load` now returns a list.", False),
        ("### Deprecated\n\n- `load` is deprecated.", False),
        ("### Deprecated\n\n- `load` will be removed in 3.0.", False),
    ],
)
def test_whether_an_entry_announces_a_removal(body, expected):
    notes = mentions_since(Changelog(f"## 2.0\n\n{body}\n", "md"), Version("1"), None, None)
    broken = Break(kind=BreakKind.REMOVED, note="", names=("demo.load",))
    assert bool(notes.announcement_of(broken)) == expected


@pytest.mark.parametrize(("names", "expected"), [("`A` and `B`", True), ("`A`", False)])
def test_a_module_goes_with_the_last_of_its_names(names, expected):
    notes = mentions_since(
        Changelog(f"## 2.0\n\n- Removed {names}.", "md"), Version("1"), None, None
    )
    contents = ("demo.old.A", "demo.old.B")
    broken = Break(kind=BreakKind.REMOVED, note="", names=("demo.old",), contents=contents)
    assert bool(notes.announcement_of(broken)) == expected


@given(
    st.sampled_from(["Removed", "Drop", "Deleted", "Rename"]),
    st.lists(st.sampled_from(["a", "the", "old", "warning", "`other`", "(#12)"]), min_size=1),
    st.sampled_from(["from", "in", "of", "with", "to"]),
)
def test_a_name_after_a_preposition_is_never_what_was_removed(verb, words, link):
    assert not removes(f"{verb} {' '.join(words)} {link} `load`.", "load")
    assert removes(f"{verb} `load` {link} {' '.join(words)}.", "load")


def test_the_advice_follows_a_calendar_policy():
    previous = Version("24.3.0")
    after_a_break = bump_for([Kind.REMOVAL], previous, "calver")
    assert [after_a_break.is_met_by(Version(v)) for v in ("24.3.1", "24.7.0")] == [False, True]
    assert str(after_a_break) == "The changes call for more than a patch release."
    assert bump_for([Kind.FEATURE], previous, "calver").is_met_by(Version("24.3.1"))
