"""Escape and convert the little of Markdown and reStructuredText that entries use."""

import re
import textwrap

from tftool.release_notes.markup.named_links import inline_links, link
from tftool.release_notes.model import Syntax

_FENCE = (
    r"^(?P<indent>[ \t]*)(?P<fence>```+|~~~+)(?P<info>[^`\n]*)\n(?P<body>(?:.*\n)*?)[ \t]*"
    r"(?P=fence)[ \t]*$"
)
_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<code>.{1,1000}?(?:\n.{1,1000}?)?)(?<!`)(?P=ticks)(?!`)"
_LINK = (
    r"!?(?<!\\)\[(?P<label>[^][]{1,500})\]\((?P<url>(?:[^()\s]|\([^()\s]*\)){1,2000})"
    r"""(?:\s+["'(](?P<title>[^\n]{0,500}?)["')])?\)"""
)
CODE = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
"""Matches fenced code or a code span in Markdown."""
CODE_OR_LINK = re.compile(f"{_FENCE}|{_SPAN}|{_LINK}", re.MULTILINE)

_SPECIAL = re.compile(r"[<\[\]*|\\`~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#>=]")
_LEADING_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
# What starts a directive, a field, a list or a rule in reStructuredText, and not in Markdown.
_RST_BLOCK_START = re.compile(
    r"(?:\.\.|:[^:`]+:|[\u2022\u2023\u2043]|\(?(?:\d+|[a-zA-Z]|[ivxlcdm]+|[IVXLCDM]+|#)\)"
    r"|(?:[a-zA-Z]|[ivxlcdm]+|[IVXLCDM]+)\.)(?: |$)|[^\w\s]+$"
)
_ADDRESS = r"""https?://[^\s<>`"'()\[\]|\\]*[\w/]"""
_SPAN_OR_SPECIAL = re.compile(rf"{_SPAN}|(?P<address>\b{_ADDRESS})|{_SPECIAL.pattern}")
_SPAN_OR_AUTOLINK = re.compile(
    rf"{_FENCE}|{_SPAN}|(?<![\\(])<(?P<address>{_ADDRESS})>", re.MULTILINE
)
_RST_INLINE = re.compile(
    r"``(?P<code>[^`]{1,1000})``"
    r"|(?::(?P<role>[\w:-]{1,40}):)?`(?P<label>[^`<]{0,500}?)\s*(?:<(?P<url>[^`>]{1,2000})>)?`(?P<link>_{0,2})"
    r"|(?P<invisible>\\ )"
)
_RST_CODE_BLOCK = re.compile(
    r"^(?P<indent>[ \t]*)(?:\.\. (?:code|code-block|sourcecode):: *(?P<info>\S*)|"
    r"(?P<lead>(?!\.\.)\S.*)?::)[ \t]*\n"
    r"(?P<options>(?:[ \t]*:[\w-]+:.*\n)*)[ \t]*\n"
    r"(?P<body>(?P<inner>(?P=indent)[ \t]+)\S.*\n?(?:"
    r"(?:[ \t]*\n)*(?P=inner).*\n?)*)",
    re.MULTILINE,
)
# An entry cannot have a heading, and in Markdown an underline of `~` would open fenced code.
_RST_TITLE = re.compile(r"^(\w.*)\n([=~^-])\2{2,}$", re.MULTILINE)
_LINK_TARGET_OR_CODE_MARK = re.compile(
    r"\]\([^()\s]*\)|\s<[^<>\s]*>`_+|\.\. code-block:: \S*|```\w*"
)


def escape(text: str) -> str:
    """Escape plain text, such as a commit's subject, for Markdown. Code spans stay code spans."""
    return _LEADING_NUMBER.sub(r"\g<0>\\", _SPAN_OR_SPECIAL.sub(_escaped, text))


def _escaped(match: re.Match[str]) -> str:
    if address := match["address"]:
        # GitHub would take a backslash for a part of the address.
        return f"<{address}>" if _SPECIAL.search(address) else address
    return match[0] if match["ticks"] else "\\" + match[0]


def without_comments(text: str) -> str:
    """Return the text without its HTML comments."""
    return re.sub(r"(?s)<!--.*?(-->|\Z)", "", text)


def plain_words(text: str) -> str:
    """Return only the words and the operators of the text, in lower case.

    Two entries with the same plain words are the same, whatever their markup, links or wrapping.
    """
    bare = _LINK_TARGET_OR_CODE_MARK.sub(" ", text)
    return " ".join(re.findall(r"\w+|[<>=!+]", bare.casefold()))


def one_line(text: str) -> str:
    """Return the text with one space in place of each run of whitespace."""
    return " ".join(text.split())


def plain_title(text: str) -> str:
    """Return the title of a section or a component, in lower case and without its markup."""
    return one_line(re.sub(r"[`*\\]", "", text)).strip("_: ").casefold()


def convert(text: str, source: Syntax | None, target: Syntax) -> str:
    """Convert text from one syntax to the other. A source of None leaves the text as it is."""
    if source is None or source == target:
        return text
    text = inline_links(text, source)
    if target == "md":
        return to_markdown(_RST_TITLE.sub(r"**\1**", text)).strip("\n")
    if _RST_BLOCK_START.match(text) and not _LEADING_NUMBER.match(text):
        text = "\\ " + text  # an escaped space is invisible
    if text.endswith("::"):  # which would announce code
        text = text.removesuffix("::") + ":\\:"
    text = _SPAN_OR_AUTOLINK.sub(_autolink_as_rst, text)
    return CODE_OR_LINK.sub(_code_or_link_as_rst, text).strip("\n")


def _autolink_as_rst(match: re.Match[str]) -> str:
    return _SPECIAL.sub(r"\\\g<0>", match["address"]) if match["address"] else match[0]


def _code_or_link_as_rst(match: re.Match[str]) -> str:
    if match["fence"]:
        indent = match["indent"]
        language = match["info"].strip() or "text"
        code = textwrap.indent(textwrap.dedent(match["body"]).rstrip(), indent + "   ")
        return f"\n{indent}.. code-block:: {language}\n\n{code}\n"

    if match["ticks"]:
        markup = f"``{match['code'].strip()}``"
    else:
        label = one_line(match["label"].replace("`", ""))
        markup = link(label, match["url"].strip("<>"), "rst")
        if match["title"]:
            markup += f" ({match['title']})"

    # In reStructuredText, inline markup must not touch a word. An escaped space is invisible.
    character_before = match.string[match.start() - 1 : match.start()]
    character_after = match.string[match.end() : match.end() + 1]
    if not re.fullmatch(r"""[\s(\[{<:/'"*-]?""", character_before):
        markup = "\\ " + markup
    if not re.fullmatch(r"""[\s)\]}>.,:;!?\\/'"*-]?""", character_after):
        markup += "\\ "
    return markup


def to_markdown(text: str) -> str:
    """Convert reStructuredText to Markdown."""
    parts = []
    position = 0
    for block in _RST_CODE_BLOCK.finditer(text):
        prose = text[position : block.start()]
        indent = block["indent"]
        if block["lead"]:  # a line that ends in `::`, and introduces the code
            prose += f"{indent}{block['lead']}:\n\n"
            if bullet := re.match(r"[-*+] +", block["lead"]):
                indent += " " * len(bullet[0])
        if caption := re.search(r":caption: *(.+)", block["options"]):
            prose += f"{indent}{caption[1]}\n\n"
        fenced = f"```{block['info'] or ''}\n{textwrap.dedent(block['body']).rstrip()}\n```\n"
        parts += [_prose_as_markdown(prose), textwrap.indent(fenced, indent)]
        position = block.end()
    parts.append(_prose_as_markdown(text[position:]))
    return "".join(parts)


def _prose_as_markdown(text: str) -> str:
    text = re.sub(r"(?m)^[ \t]*\.\. _.*\n?", "", text)  # anchors and link targets
    text = re.sub(
        r"(?m)^([ \t]*)\.\. (note|warning|important)::",
        lambda match: f"{match[1]}**{match[2].title()}:**",
        text,
    )
    return _RST_INLINE.sub(_inline_markup_as_markdown, text)


def _inline_markup_as_markdown(match: re.Match[str]) -> str:
    if match["invisible"]:
        return ""
    if match["code"]:
        return f"`{match['code']}`"
    label = match["label"] or match["url"] or ""
    role, target = match["role"], match["url"] or ""
    if match["link"] or (role and "://" in target):
        address = "".join(target.split())  # a long address may be wrapped
        return f"[{label}]({address})" if address else label
    if not role:
        return match[0]  # angle brackets are text here, as in `list<int>`
    if role in ("issue", "pr", "pull", "gh"):
        return f"#{label.lstrip('#')}"
    if role in ("ref", "doc", "user", "term"):
        return label
    if role == "pep":
        return f"PEP {label}"
    return f"`{label.lstrip('~!')}`"
