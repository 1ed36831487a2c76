"""The two forms in which a sentence says that a name is gone.

They are "Removed `load`" and "`load` was removed". Anything else, such as "Removed a stray print
from `load`", announces nothing.
"""

import re

from tftool.release_notes.markup.convert import CODE

_NAME, _OTHER = "\x01", "\x02"
"""These replace the name in question, and any other code, before a sentence is matched."""

_VERB = r"(?:remov|delet|renam|mov|replac)e[ds]?|drop(?:ped|s)?"
_GONE = (
    r"(?:remov|delet|renam|mov|replac)ed|dropped|gone|private"
    r"|no longer (?:available|exists?|exported|supported|public)"
)
_LINK = (
    r"from|in|inside|within|into|of|on|for|to|with|by|at|as|via|under|around|about|when|while|if"
    r"|that|which|where|so|because|since|but|than|instead|use|using|see|calling|before|after"
)
"""The words that tie what follows to something else than the verb."""
_NOUN = (
    r"(?:function|method|class|(?:sub)?module|(?:sub)?package|namespace|attribute|propert(?:y|ie)"
    r"|constant|alias|decorator|helper|exception|type|api|object|fixture|hook|script|command|tool"
    r"|option|choice|flag|subcommand|extra|plug-?in|entry point|file|marker|support)(?:e?s)?"
)
_ITEM = rf"[{_NAME}{_OTHER}](?: {_NOUN})*"
_WORDS = rf"(?:(?!(?:{_LINK}|fix\w*)\b)[^\s;]*[^\s;.] ){{0,40}}"
_NAME_IN_A_LIST = (
    rf"(?:support for )?{_WORDS}{_NAME}(?: {_NOUN})*(?:(?:,? (?:and|or)|,| ?/) ?(?:the )?{_ITEM})*"
)
_START, _END = r"(?:^|[.;:,] )", rf"(?: ?[.,;:]| ?$| [-→]| (?:{_LINK}|and)\b)"
_FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:{_START}|\b(?:and|we|release) )(?:(?:have|also|\w+ly) )*(?:{_VERB}) "
        rf"{_NAME_IN_A_LIST}{_END}",
        rf"(?:{_START}(?:{_VERB})\b|(?<!\bbe) (?:{_GONE})\b)[^;:]{{0,200}}: (?:from {_OTHER}: )?"
        rf"{_NAME_IN_A_LIST}{_END}",
        rf"{_START}{_NAME_IN_A_LIST}(?: (?:in|from|of) {_ITEM})?(?:,[^.;]{{0,200}},)?:?"
        rf"(?: (?:is|are|was|were|has|have|been|now|also|\w+ly))* (?:{_GONE})\b",
    )
]
_SUBJECT = re.compile(rf"(?:^|: ){_WORDS}{_NAME}(?!'s)", re.IGNORECASE)
_LIVES_ON = re.compile(
    rf"{_NAME}[^.;]{{0,200}}\b(?:now|will|no longer|(?:is|are) deprecated)\b"
    rf"|{_NAME} (?:param|arg)|(?:no longer \w+|->|→) {_NAME}",
    re.IGNORECASE,
)
_FROM_THE_DOCS = re.compile(
    rf"(?i){_NAME}(?: \w+){{0,3}} (?:from|in) (?:the )?(?:doc|readme|example|tutorial|test)"
)
_REMARK = re.compile(rf" ?\([^(){_NAME}]*\)")
_LOOKS_LIKE_A_NAME = re.compile(r"(?<![\w.])(?:\w+(?:\.\w+)+|\w+_\w+)(?:\(\))?")
_LONGEST_ENTRY = 4000


def removes(text: str, name: str) -> bool:
    """Return whether the name, as the entry spells it, is what one of its sentences removes."""
    marked = _FROM_THE_DOCS.sub("", _marked(text, name))
    return any(each.search(marked) for each in _FORMS)


def is_about(text: str, name: str) -> bool:
    """Return whether an entry is about the name as a whole, and does not say that it lives on.

    Under a heading such as "Removed", that is all that an entry has to do.
    """
    marked = _marked(text, name)
    in_code = [each[0].strip("`") for each in CODE.finditer(text) if name in each[0]]
    is_only_a_part = in_code and all(
        each != name and re.search(r"[ /=]", each.partition("(")[0]) for each in in_code
    )
    return not is_only_a_part and bool(_SUBJECT.search(marked)) and not _LIVES_ON.search(marked)


def _marked(text: str, name: str) -> str:
    """Return the entry's words, with one mark for the name and another for all other code."""
    word = re.compile(rf"(?<!\w)(?<!\w[.-]){re.escape(name)}(?!\w|[.-]\w)(?:\(\))?", re.I)
    start = max(0, text.find(name) - _LONGEST_ENTRY // 2)
    text = CODE.sub(
        lambda code: _NAME if word.search(code[0]) else _OTHER, text[start : start + _LONGEST_ENTRY]
    )
    text = _LOOKS_LIKE_A_NAME.sub(_OTHER, text if _NAME in text else word.sub(_NAME, text))
    return " ".join(_REMARK.sub("", re.sub(r"[][*~]|\{\w+\}|:\w+:", "", text)).split())
