"""What an English sentence says was removed.

"Removed `load`" removes `load`. "Removed a stray print from `load`" only mentions it.
"""

import re

from tftool.release_notes.markup.convert import CODE

_NAME, _OTHER = "\x01", "\x02"
"""These replace the name in question, and any other code, before a sentence is matched."""

_GONE = (
    r"(?:remov|delet|renam|mov|replac|retir|supersed|relocat|privatiz|eliminat)ed|dropped|gone"
    r"|no more|(?:now|made) (?:private|internal)"
    r"|no longer (?:be )?(?:available|exists?|export|expos|provid|support|public|import|present"
    r"|ship|includ|part|inherit|deriv|subclass|an? )\w*"
)
_REMOVES = (
    r"(?:remov|delet|renam|mov|replac|retir|relocat|privatiz|eliminat)(?:ed?|ing)|drop(?:ped|ping)?"
    r"|(?<!longer )(?<!now )(?<!\x02 )(?:removes|drops|deletes|renames|moves|replaces)"
    r"|removal of|g[eo]t rid of|no more|no longer (?:export|expose|provide|support|ship|include)s?"
)
_SAYS_GONE = re.compile(
    rf"\b(break(ing)?|(?<!non-)incompat\w*|removal|{_GONE}|{_REMOVES})\b", re.IGNORECASE
)
_SOME_DAY = re.compile(
    r"\b(will|would|may|might|not|not to|never|to be|(plan|intend|going|expect)\w* to"
    r"|(scheduled|slated|marked|planned) for|pending)"
    r" ((be|been|get|also|soon|later|yet|then|\w+ly) ){0,3}"
    r"(remov|drop|delet|renam|mov|replac|no longer)\w*|non-breaking"
    r"|\b(revert|undo|undid|cancel|postpon|defer|delay)\w* (the )?(remov|drop|delet|renam|mov)\w*",
    re.IGNORECASE,
)
_LINK = (
    r"from|in|inside|within|into|of|on|for|to|with|by|at|as|via|under|around|about|when|while|if"
    r"|that|which|where|so|because|since|but|than|instead|use|using|see|calling|before|after"
)
"""The words that tie what follows to something else than the verb."""
_NOUN = (
    r"(?:func|function|method|class|(?:sub)?module|(?:sub)?package|namespace|attribute|propert(?:y|ie)"
    r"|constant|alias|decorator|helper|exception|type|api|symbol|endpoint|export|name|object|enum"
    r"|variable|fixture|hook|op|layer|script|command|executable|tool|extra|plug-?in|entry point"
    r"|file|marker|backport|shim|support|itself|entirely|completely|altogether)(?:e?s)?"
)
_ITEM = rf"[{_NAME}{_OTHER}](?: {_NOUN})*"
_REST_OF_LIST = rf"(?: {_NOUN})*(?:(?:,? (?:and|or|&)|,| ?/) ?(?:the |its )?{_ITEM})*"
_WORDS = rf"(?:(?!(?:{_LINK})\b)[^\s;]*[^\s;.] ){{0,40}}"
_OBJECT = re.compile(
    rf"\b(?:{_REMOVES}):? (?:(?:\w+ )?support for )?{_WORDS}{_NAME}{_REST_OF_LIST}"
    rf"(?: ?[.,;:]| ?$| -| (?:{_LINK}|and|or|too|deprecated)\b)",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    rf"(?:^|[.;:] )(?:[^.;:]{{0,200}}, )?(?:support for )?{_WORDS}{_NAME}{_REST_OF_LIST}"
    rf"(?: (?:in|from|of) (?:the )?{_ITEM})?(?:,[^.;]{{0,200}},)?:?"
    r"(?: (?:is|are|was|were|has|have|had|been|got|now|also|all|both|\w+ly|deprecated|and))*"
    rf" (?:{_GONE})\b",
    re.IGNORECASE,
)
_LIST_AFTER_COLON = re.compile(
    rf"\b(?:{_GONE}|{_REMOVES})\b[^;]{{0,300}}: {_WORDS}{_NAME}{_REST_OF_LIST}"
    r"(?: ?[.,;:]| ?$| -| (?:and|use|in favou?r)\b)",
    re.IGNORECASE,
)
_ARROW = re.compile(rf"{_NAME} ?(?:-+>|=>|→) ?{_OTHER}")
_TOPIC = re.compile(
    rf"(?:^|: )(?:(?!(?:{_LINK})\b)[^\s;]*[^\s;.] ){{0,8}}{_NAME}(?!'s)", re.IGNORECASE
)
_LIVES_ON = re.compile(
    rf"{_NAME}{_REST_OF_LIST} (?:(?:is|are) (?:now|no longer)|now|no longer|will|can|second|first"
    rf"|param|arg)|(?:no longer \w+|->|→) {_NAME}",
    re.IGNORECASE,
)
_REMARK = re.compile(rf" ?\([^(){_NAME}]*\)")
_LOOKS_LIKE_A_NAME = re.compile(r"(?<![\w.])(?:\w+(?:\.\w+)+|\w+_\w+)(?:\(\))?")
_LONGEST_ENTRY = 4000


def says_gone(text: str) -> bool:
    """Return whether an entry says that something is gone. "Will be removed" does not count."""
    return bool(_SAYS_GONE.search(_SOME_DAY.sub("", CODE.sub(_OTHER, text))))


def promises_removal(text: str) -> bool:
    """Return whether an entry says only that something will go some day."""
    return bool(_SOME_DAY.search(text)) and not says_gone(text)


def removes(text: str, name: str) -> bool:
    """Return whether the name, as the entry spells it, is what one of its sentences removes."""
    marked = _SOME_DAY.sub("will change", _marked(text, name))
    return any(each.search(marked) for each in (_OBJECT, _SUBJECT, _LIST_AFTER_COLON, _ARROW))


def is_about(text: str, name: str) -> bool:
    """Return whether an entry is about the name as a whole, and does not say that it lives on.

    Under a heading such as "Removed", that is all that an entry has to do.
    """
    marked = _marked(text, name)
    in_code = [each[0].strip("`") for each in CODE.finditer(text) if name in each[0]]
    is_only_a_part = in_code and all(
        re.search(r"[ /=]", each.partition("(")[0]) for each in in_code
    )
    return not is_only_a_part and bool(_TOPIC.search(marked)) and not _LIVES_ON.search(marked)


def _marked(text: str, name: str) -> str:
    """Return the entry's words, with one mark for the name and another for all other code."""
    word = re.compile(rf"(?<!\w)(?<!\w[.-]){re.escape(name)}(?!\w|[.-]\w)(?:\(\))?", re.I)
    start = max(0, text.find(name) - _LONGEST_ENTRY // 2)
    text = CODE.sub(
        lambda code: _NAME if word.search(code[0]) else _OTHER, text[start : start + _LONGEST_ENTRY]
    )
    text = _LOOKS_LIKE_A_NAME.sub(_OTHER, text if _NAME in text else word.sub(_NAME, text))
    return " ".join(_REMARK.sub("", re.sub(r"[][*~]|\{\w+\}|:\w+:", "", text)).split())
