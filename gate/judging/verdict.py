"""The one place that decides whether a break blocks the release."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from packaging.version import Version

from tftool.config import Config
from tftool.release_notes.matching.breaks import BREAK
from tftool.release_notes.matching.mentions import Mention, Mentions
from tftool.results import Result, Status
from tftool.text import shorten
from tftool.versions import is_major_release, is_patch_release
from tftool.wheels.compare.api.signatures import FaultKind
from tftool.wheels.compare.change import Break, BreakKind, PublicName

_WHO_RELIES = {
    BreakKind.SCRIPT_REMOVED: "Users call it from their own scripts.",
    BreakKind.ENTRY_POINT_REMOVED: "Its host finds it by that entry point.",
    BreakKind.EXTRA_REMOVED: "Users ask for it when they install.",
    BreakKind.PLATFORM_DROPPED: "Users there need a wheel.",
    BreakKind.FILE_REMOVED: "A build loses such files by accident.",
}
_NOT_UNDERSTOOD = 'The notes have its name, but no word such as "removed" or "changed" beside it.'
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
    sign_of_accident: Callable[[PublicName], str]


def weigh(result: Result, broken: Break, evidence: Evidence) -> Result:
    """Return the result with the gate's verdict, and with the reason for it."""
    matters, why = _matters(result, broken, evidence)
    if not matters and result.status is Status.PASS:
        return result
    mention = evidence.notes().find(broken)
    result = replace(result, other_id=BREAK.id, is_new=True)

    def verdict(status: Status, *reasons: str, hint: str) -> Result:
        return replace(result, status=status, reason=" ".join(reasons).strip(), hint=hint)

    policy, old, new = evidence.config.version_policy, evidence.old, evidence.new
    is_major = is_major_release(old, new, policy)
    if matters and policy and is_patch_release(old, new) and old != new:
        rule = f"Under {policy}, a patch release must break nothing."
        return verdict(Status.FAIL, why, rule, hint="Restore it, or raise the version further.")
    if mention and mention.announces:
        if matters and policy == "semver" and not is_major and old != new:
            rule = "It is announced, but under semver it calls for a major release."
            return verdict(Status.WARN, rule, hint="Restore it, or raise the major version.")
        return _excused(result, mention)
    if not matters:
        return verdict(Status.WARN, why, hint=result.hint if broken.is_in_doubt else _ANNOUNCE_IT)
    if mention:
        entry = f'The notes only mention it: "{shorten(mention.text, 200)}"'
        hint = "Say in the notes what became of it, or put the entry under a breaking heading."
        return verdict(Status.WARN, why, entry, hint=hint)

    hint = result.hint if result.status is Status.FAIL else _RESTORE_IT
    if notes := evidence.notes():
        omission = _NOT_UNDERSTOOD if notes.have_the_name(broken) else "The notes leave it out."
        return verdict(Status.FAIL, why, omission, hint=hint)
    if broken.api and (accident := evidence.sign_of_accident(broken.api)):
        return verdict(Status.FAIL, why, accident, hint=hint)
    if broken.kind is not BreakKind.FILE_REMOVED and not evidence.config.diff.block_every_break:
        if is_major:
            expected = f"Users expect breaks from {old} to {new}, and no notes were found."
            return verdict(Status.WARN, expected, hint=_ANNOUNCE_IT)
        if broken.api and broken.api.is_deprecated:
            expected = "It was deprecated already, and no notes were found."
            return verdict(Status.WARN, expected, hint=_ANNOUNCE_IT)
    return verdict(Status.FAIL, why, hint=hint)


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
        return False, "Only optional parameters moved, and callers mostly pass those by name."
    if sign := evidence.sign_of_reliance(broken.api):
        return True, sign
    return False, "It is not exported, documented or tested, and no dependent was seen to use it."


def _excused(result: Result, mention: Mention) -> Result:
    entry = shorten(mention.text)
    return replace(
        result,
        status=Status.PASS,
        message=f"The notes name it. {result.message}",
        hint="",
        detail=entry,
        excused_by=entry,
        other_id="",
    )
