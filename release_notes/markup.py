"""The little of Markdown and reStructuredText that entries use, and each as the other."""

import re
import textwrap

from tftool.release_notes.model import Syntax

_FENCE = (
    r"^(?P<indent>[ \t]*)(?P<fence>```+|~~~+)(?P<info>[^`\n]*)\n(?P<body>(?:.*\n)*?)[ \t]*"
    r"(?P=fence)[ \t]*$"
)
_SPAN = r"(?<![`\\])(?P<ticks>`+)(?!`)(?P<code>.{1,1000}?(?:\n.{1,1000}?)?)(?<!`)(?P=ticks)(?!`)"
_LINK = r"\[(?P<label>[^][\n]{1,500})\]\((?P<url>[^()\s]{1,2000})\)"
CODE = re.compile(f"{_FENCE}|{_SPAN}", re.MULTILINE)
CODE_OR_LINK = re.compile(f"{_FENCE}|{_SPAN}|{_LINK}", re.MULTILINE)

_SPECIAL = re.compile(r"[<\[\]*|\\`]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#>=~]|(?<=^\d)[.)]")
_MAY_BE_SPECIAL = re.compile(r"[<\[\]*|\\`&_]")
_SPAN_OR_SPECIAL = re.compile(f"{_SPAN}|{_SPECIAL.pattern}")
_RST_INLINE = re.compile(
    r"``(?P<code>[^`]{1,1000})``"
    r"|(?::(?P<role>[\w:-]{1,40}):)?`(?P<label>[^`<]{0,500}?)\s*(?:<(?P<url>[^`>]{1,2000})>)?`(?P<link>_{0,2})"
)
_RST_BLOCK = re.compile(
    r"^(?P<indent>[ \t]*)(?:\.\. (?:code|code-block|sourcecode):: *(?P<info>\S*)|"
    r"(?P<lead>(?!\.\.)\S.*)?::)[ \t]*\n"
    r"(?:[ \t]*:[\w-]+:.*\n)*[ \t]*\n(?P<body>(?P<inner>(?P=indent)[ \t]+)\S.*\n?(?:"
    r"(?:[ \t]*\n)*(?P=inner).*\n?)*)",
    re.MULTILINE,
)


def escape(text: str) -> str:
    """Plain text, such as a commit's subject, as Markdown. Code spans stay code spans."""
    if text[:1].isalpha() and not _MAY_BE_SPECIAL.search(text):
        return text
    return _SPAN_OR_SPECIAL.sub(lambda match: match[0] if match["ticks"] else "\\" + match[0], text)


def without_comments(text: str) -> str:
    return re.sub(r"(?s)<!--.*?(-->|\Z)", "", text)


def convert(text: str, source: Syntax | None, target: Syntax) -> str:
    if source in (None, target):
        return text
    return CODE_OR_LINK.sub(_as_rst, text).strip("\n") if target == "rst" else to_markdown(text)


def link(label: str, url: str, syntax: Syntax) -> str:
    return f"[{label}]({url})" if syntax == "md" else f"`{label} <{url}>`__"


def _as_rst(match: re.Match[str]) -> str:
    if match["fence"]:
        indent, body = match["indent"], textwrap.dedent(match["body"]).rstrip()
        directive = f".. code-block:: {match['info'].strip() or 'text'}"
        return f"\n{indent}{directive}\n\n{textwrap.indent(body, indent + '   ')}\n"
    markup = (
        f"``{match['code'].strip()}``"
        if match["ticks"]
        else link(match["label"].replace("`", ""), match["url"], "rst")
    )
    # Inline markup must not touch a word.
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() :][:1]
    return "\\ " * before.isalnum() + markup + "\\ " * (after.isalnum() or after == "(")


def to_markdown(text: str) -> str:
    parts, position = [], 0
    for block in _RST_BLOCK.finditer(text):
        lead = f"{block['indent']}{block['lead']}:\n\n" if block["lead"] else ""
        bullet = re.match(r"[-*+] +", block["lead"] or "")
        indent = block["indent"] + " " * len(bullet[0] if bullet else "")
        code = f"```{block['info'] or ''}\n{textwrap.dedent(block['body']).rstrip()}\n```\n"
        parts += [_inline(text[position : block.start()] + lead), textwrap.indent(code, indent)]
        position = block.end()
    return "".join([*parts, _inline(text[position:])])


def _inline(text: str) -> str:
    text = re.sub(r"(?m)^[ \t]*\.\. _.*\n?", "", text)
    text = re.sub(
        r"(?m)^([ \t]*)\.\. (note|warning|important)::",
        lambda m: f"{m[1]}**{m[2].title()}:**",
        text,
    )
    return _RST_INLINE.sub(_as_markdown, text).replace("\\ ", "")


def _as_markdown(match: re.Match[str]) -> str:
    if match["code"]:
        return f"`{match['code']}`"
    label, role = match["label"] or match["url"] or "", match["role"]
    if match["link"]:
        return f"[{label}]({match['url']})" if match["url"] else label
    if role in ("issue", "pr", "pull", "gh"):
        return f"#{label.lstrip('#')}"
    if role in ("ref", "doc", "user", "term"):
        return label
    return f"PEP {label}" if role == "pep" else f"`{label.lstrip('~!')}`"


def gist(text: str) -> str:
    """The words alone, so that an entry is known again with other markup, links or line breaks."""
    bare = re.sub(r"\]\([^()\s]*\)|\s<[^<>\s]*>`_+|\.\. code-block:: \S*|```\w*", " ", text)
    return " ".join(re.findall(r"\w+|[<>=!+]", bare.casefold()))
