"""Gathering the facts by which the policy of `notes.break` decides whether a break blocks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from packaging.version import Version

from tftool.config import Config
from tftool.policy import deciding_row, judge
from tftool.release_notes.matching import breaks
from tftool.release_notes.matching.breaks import BREAK
from tftool.release_notes.matching.mentions import Mentions
from tftool.results import Result, Status
from tftool.text import shorten
from tftool.versions import is_major_release
from tftool.wheels.compare.api.signatures import FaultKind
from tftool.wheels.compare.change import Break, BreakKind, PublicName

_WHO_RELIES = {
    BreakKind.SCRIPT_REMOVED: "Users call it from their own scripts.",
    BreakKind.OPTION_REMOVED: "Users write it into their own scripts.",
    BreakKind.OPTION_CHANGED: "Users write it into their own scripts.",
    BreakKind.ENTRY_POINT_REMOVED: "Its host finds it by that entry point.",
    BreakKind.EXTRA_REMOVED: "Users ask for it when they install.",
    BreakKind.PLATFORM_DROPPED: "Users there need a wheel.",
    BreakKind.FILE_REMOVED: "A build loses such files by accident.",
}
_ONLY_CHANGED = (BreakKind.OPTION_CHANGED, BreakKind.DEFAULT_CHANGED, BreakKind.VALUE_CHANGED)
_NOT_ANNOUNCED = (
    'The notes have its name, but neither under a heading such as "Removed" nor as in '
    '"Removed `name`".'
)
_NO_NOTES = "and no notes were found."
_ONLY_OPTIONAL = "Only optional parameters moved, and no call was seen to pass one by position."
_RESTORE_IT = "Restore it, or tell users in the release notes."
_ANNOUNCE_IT = "If users may have it, say in the release notes what became of it."


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What is known about one release, for weighing its breaks."""

    old: Version
    new: Version
    config: Config
    notes: Callable[[], Mentions]
    sign_of_reliance: Callable[[PublicName], str]
    sign_of_passing: Callable[[PublicName, int], str]
    sign_of_accident: Callable[[PublicName], str]


def weigh(result: Result, broken: Break, evidence: Evidence) -> Result:
    """Return the result with the gate's verdict, and with the reason for it."""
    matters, why = _matters(result, broken, evidence)
    if not matters and result.status is Status.PASS:
        return result
    notes, config, old, new = evidence.notes(), evidence.config, evidence.old, evidence.new
    entry, policy = notes.announcement_of(broken), config.version_policy
    accident = evidence.sign_of_accident(broken.api) if broken.api and not notes else ""
    may_be_expected = not config.diff.block_every_break
    # Before 1.0 most releases count as major ones, which is too little for what always matters.
    always_matters = broken.kind in (BreakKind.SCRIPT_REMOVED, BreakKind.ENTRY_POINT_REMOVED)
    is_major = is_major_release(old, new, policy) and not (always_matters and new.major == 0)
    facts = {
        breaks.ANNOUNCED: entry,
        **(breaks.facts_of_version(old, new, policy, is_announced=bool(entry)) if matters else {}),
        breaks.HARMLESS: not matters,
        breaks.OMITTED: notes,
        breaks.ACCIDENT: accident or broken.kind is BreakKind.FILE_REMOVED,
        breaks.MAJOR_RELEASE: may_be_expected and is_major,
        breaks.DEPRECATED: may_be_expected and broken.api and broken.api.is_deprecated,
    }
    row, status = deciding_row(BREAK.policy, facts), judge(BREAK.policy, facts)
    result = replace(result, is_new=True)
    if row == breaks.ANNOUNCED:
        message, entry = f"The notes name it. {result.message}", shorten(entry)
        return replace(
            result, status=status, message=message, hint="", detail=entry, excused_by=entry
        )

    restore = result.hint if result.status is Status.FAIL else _RESTORE_IT
    omission = _NOT_ANNOUNCED if notes.have_the_name(broken) else "The notes leave it out."
    keeps_its_hint = broken.is_in_doubt or broken.kind in _ONLY_CHANGED
    explanations = {
        breaks.HARMLESS: ("", result.hint if keeps_its_hint else _ANNOUNCE_IT),
        breaks.OMITTED: (notes.only_drafted(broken) or omission, restore),
        breaks.MAJOR_RELEASE: (
            f"Users expect breaks from {old} to {new}, {_NO_NOTES}",
            _ANNOUNCE_IT,
        ),
        breaks.DEPRECATED: (f"It was deprecated already, {_NO_NOTES}", _ANNOUNCE_IT),
    }
    reason, hint = breaks.version_objection(row, policy) or explanations.get(
        row, (accident, restore)
    )
    if row not in (breaks.WANTS_A_MAJOR, breaks.MAJOR_RELEASE, breaks.DEPRECATED):
        reason = f"{why} {reason}".strip()
    return replace(result, status=status, reason=reason, hint=hint, other_id=BREAK.id)


def _matters(result: Result, broken: Break, evidence: Evidence) -> tuple[bool, str]:
    """Return whether users would be hurt by the break if nobody told them, and why."""
    if broken.is_in_doubt:
        return False, "Neither the source nor running it shows a break for certain."
    if evidence.config.diff.block_every_break and result.status is Status.FAIL:
        return True, "The configuration makes every break block."
    if broken.why_harmless:
        return False, broken.why_harmless
    if not broken.api:
        return True, _WHO_RELIES[broken.kind]
    certain = {each.kind for each in broken.faults if each.is_certain}
    if certain == {FaultKind.OPTIONAL_MOVED}:
        first = min(each.position for each in broken.faults if each.position)
        sign = evidence.sign_of_passing(broken.api, first)
        return bool(sign), sign or _ONLY_OPTIONAL
    if sign := evidence.sign_of_reliance(broken.api):
        return True, sign
    return False, "It is not exported, documented or tested, and no dependent was seen to use it."
