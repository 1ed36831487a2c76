"""Like findings as one group, so that a report has one hint for each kind of fault."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tftool.cli.formats.summary import places, remarks, with_status
from tftool.results import IN_BASELINE, Report, Result, Status
from tftool.text import plural, some

_MOST_LINES, _MOST_SUBJECTS, _LONGEST_LIST = 5, 20, 400
_OF_SUITES = ("tests", "downstream")
_AGES = {True: "new", False: "not new", None: ""}


@dataclass(frozen=True)
class FindingGroup:
    """Findings of one check that have one cause, or call for one remedy."""

    results: list[Result]
    place: str
    """The wheels and the Pythons, unless the report is about only one."""
    echoes: Sequence[Result] = ()
    """What other checks saw of the same causes."""

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def label(self) -> str:
        """Its status, or `excused` for breaks that the notes announce."""
        return "excused" if self.first.excused_by else self.first.status.value

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(each.subject for each in self.results))

    @property
    def title(self) -> str:
        count = len(self.subjects)
        return self.first.subject if count == 1 else plural(count, "finding")

    @property
    def aside(self) -> str:
        """Whether it is new since the previous release, and where it was found."""
        source = source_of(self.first) if len(self.subjects) == 1 else ""
        age = "" if self.first.excused_by else _AGES[self.first.is_new]
        parts = [age, "" if source == self.title else source, self.place]
        return ", ".join(filter(None, parts))

    @property
    def lines(self) -> list[str]:
        """What was found, in a few lines. What was waived or excused is listed in full."""
        first, subjects = self.first, self.subjects
        if len(subjects) == 1:
            return list(dict.fromkeys(each.message for each in self.results))[:_MOST_LINES]
        is_accepted = first.status not in (Status.FAIL, Status.WARN)
        if self._has_one_cause and not is_accepted:
            others = f"Same cause, {len(subjects) - 1:,} more: {some(subjects[1:])}"
            return [f"{_with_line(first)}: {first.message}", others]
        by_text: dict[str, dict[str, None]] = {}
        for each in self.results:
            by_text.setdefault(self.text_of(each), {})[_with_line(each)] = None
        ranked = sorted(by_text.items(), key=lambda item: -len(item[1]))
        if is_accepted:
            return [f"{', '.join(names)}: {text}" for text, names in ranked]
        lines = [f"{_listed(list(names))}: {text}" for text, names in ranked[:_MOST_LINES]]
        if rest := [name for _, names in ranked[_MOST_LINES:] for name in names]:
            lines.append(f"{len(rest):,} more: {_listed(rest)}")
        return lines

    def text_of(self, result: Result) -> str:
        """Return a finding's message, and its reason unless the whole group has that one."""
        return f"{result.message} {'' if self._reason else result.reason}".rstrip()

    @cached_property
    def shared_text(self) -> str:
        """What all the findings say, or "" if they differ."""
        texts = set(map(self.text_of, self.results))
        return texts.pop() if len(texts) == 1 else ""

    @cached_property
    def _reason(self) -> str:
        is_shared = len(self.subjects) == 1 or len({r.reason for r in self.results}) == 1
        return self.first.reason if is_shared else ""

    @property
    def also(self) -> list[str]:
        """A line for each other check that saw it, with what a waiver would have to name."""
        by_check: dict[str, dict[str, None]] = {}
        for each in self.echoes:
            by_check.setdefault(f"{each.status.upper()} {each.id}", {})[each.subject] = None
        return [f"{check} {some(list(names))}" for check, names in by_check.items()]

    @property
    def detail(self) -> str:
        """The first finding's output. In a group of several causes it would mislead."""
        is_one_cause = self._has_one_cause or len({each.message for each in self.results}) == 1
        return self.first.detail if is_one_cause and not self.first.excused_by else ""

    @property
    def _has_one_cause(self) -> bool:
        return bool(self.first.group) and all(r.group == self.first.group for r in self.results)

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """The labelled lines to show under it."""
        first = self.first
        if first.excused_by:
            return [("Entry", first.excused_by)]
        witness = next((each.witness for each in self.results if each.witness), "")
        also = [("Also seen as", "\n".join(self.also))] if self.echoes else []
        return [*also, *remarks(replace(first, reason=self._reason, witness=witness))]


def source_of(result: Result) -> str:
    """Return a result's `file:line`, or as much of it as is known."""
    return f"{result.file}:{result.line}" if result.file and result.line else result.file


def group_findings(report: Report, *, one_by_one: bool = False) -> list[FindingGroup]:
    """Return the groups, the gravest first. What the baseline covers is left out."""
    names, alike = places(report), dict[object, list[Result]]()
    echoes = {} if one_by_one else echoes_of(report)
    echoing = {each for others in echoes.values() for each in others}
    findings = [r for r in _findings(report, with_known=one_by_one) if r not in echoing]
    sharing = Counter((each.id, each.group) for each in findings)
    for position, result in enumerate(findings):
        is_shared = sharing[result.id, result.group] > 1
        key = position if one_by_one else _likeness(result, has_a_shared_cause=is_shared)
        alike.setdefault(key, []).append(result)

    def place(results: Iterable[Result]) -> str:
        return some(list(filter(None, dict.fromkeys(names[r.artifact, r.python] for r in results))))

    return [
        FindingGroup(results, place(results), [e for r in results for e in echoes.get(r, ())])
        for results in alike.values()
    ]


def echoes_of(report: Report) -> dict[Result, list[Result]]:
    """For each cause that several checks saw, map the finding to show to those of the others.

    The gravest is shown. A test comes after a check that names the fault itself.
    """
    projects = {each.file: each.name for each in report.artifacts}
    by_cause: dict[tuple[str | None, str], list[Result]] = {}
    for each in with_status(report, Status.FAIL, Status.WARN):
        if each.cause:
            by_cause.setdefault((projects.get(each.artifact or ""), each.cause), []).append(each)
    echoes = {}
    for results in by_cause.values():
        shown = min(results, key=lambda r: (r.status is Status.WARN, r.stage in _OF_SUITES))
        echoes[shown] = [each for each in results if each.id != shown.id]
    return echoes


def first_groups(
    groups: list[FindingGroup], most: int
) -> tuple[list[FindingGroup], list[FindingGroup]]:
    """Return the first groups of each check and status, and one group for each remainder."""
    counts, kept = Counter[tuple[str, str]](), []
    rest: dict[tuple[str, str], list[Result]] = {}
    for group in groups:
        key = group.first.id, group.label
        counts[key] += 1
        if counts[key] <= most or group.first.status not in (Status.FAIL, Status.WARN):
            kept.append(group)
        else:
            rest.setdefault(key, []).extend(group.results)
    return kept, [FindingGroup(results, "") for results in rest.values()]


def _findings(report: Report, *, with_known: bool) -> Iterator[Result]:
    for status in (Status.FAIL, Status.WARN, Status.WAIVED):
        chosen = (each for each in report.results if each.status is status)
        yield from (each for each in chosen if with_known or each.waiver != IN_BASELINE)
    yield from (each for each in report.results if each.excused_by)


def _likeness(result: Result, *, has_a_shared_cause: bool) -> tuple[object, ...]:
    """Return a key that like findings share. A failure with output goes by its cause."""
    if result.waiver or result.excused_by:
        return result.status, result.id, result.waiver, result.excused_by
    if result.group and (has_a_shared_cause or result.witness):
        kind: object = result.group
    elif result.status is Status.FAIL and (result.command or "\n" in result.detail):
        kind = result.message, result.subject if result.id == "smoke.test" else ""
    else:
        kind = result.hint
    return result.status, result.id, result.is_new, kind


def _with_line(result: Result) -> str:
    return f"{result.subject} ({source_of(result)})" if result.line else result.subject


def _listed(names: list[str]) -> str:
    count = min(len(names), _MOST_SUBJECTS)
    while count > 3 and len(", ".join(names[:count])) > _LONGEST_LIST:
        count -= 1
    return some(names, count)
