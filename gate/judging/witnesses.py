"""Lines of Python that run on the previous release and fail on the new one."""

from collections.abc import Iterator

from tftool.smoke.probes.names import NameAnswer, NameQuestion


def call_witness(question: NameQuestion, old: NameAnswer, new: NameAnswer) -> str:
    """Return a line that tries a call's shape without making the call, or "" if every one fits."""
    for count, keywords in _shapes(old):
        fits_now = new.accepts(count + (1 if new.takes_self else 0), keywords)
        if not fits_now and old.takes_self == new.takes_self:
            values = ["None"] * (count + (1 if old.takes_self else 0))
            arguments = ", ".join([*values, *(f"{name}=None" for name in keywords)])
            name = question.attributes
            start = f"import inspect; from {question.module} import {name.partition('.')[0]}"
            return f"{start}; inspect.signature({name}).bind({arguments})"
    return ""


def _shapes(old: NameAnswer) -> Iterator[tuple[int, list[str]]]:
    """Yield calls that worked, the shortest first, as a count of values and the keywords."""
    if not (signature := old.signature):
        return
    positional = signature.positional
    least = len([each for each in positional if each.is_required])
    needed = [
        each.name for each in signature.parameters if each.is_required and not each.by_position
    ]
    yield least, needed
    for each in signature.parameters:
        if each.by_name and not each.is_required:
            yield least, [*needed, each.name]
    for count in range(least + 1, len(positional) + 1):
        yield count, needed
    for count in reversed(range(least)):
        if positional[count].by_name:
            yield count, [*(each.name for each in positional[count:least]), *needed]
