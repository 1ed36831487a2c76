"""Turn links whose address is defined on another line into links that carry their address."""

import re
from collections import defaultdict

from tftool.release_notes.model import Entry, Syntax

_MARKDOWN_CODE = (
    r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)^[ \t]*(?P=fence)"
    r"|(?<!`)(?P<ticks>`+)(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"
)
_RST_CODE = (
    r"^(?P<indent>[ \t]*)"
    r"(?:\.\. (?:code|code-block|sourcecode)::.*|(?!\.\. )(?P<lead>\S.*)?::[ \t]*)\n"
    r"(?P<body>(?:[ \t]*\n|(?P=indent)[ \t]+.*\n?)+)|``[^`]{1,1000}``"
)
# Each pattern matches code too, so that what looks like a link inside it is passed over.
_DEFINITIONS = {
    "md": re.compile(
        rf"{_MARKDOWN_CODE}|^[ \t]*\[(?P<name>[^][^\n][^][\n]*)\]:\s*(?P<address>\S+"
        r"""(?:[ \t]+["'(].*["')])?)[ \t]*\r?$\n?""",
        re.MULTILINE,
    ),
    "rst": re.compile(
        rf"{_RST_CODE}|^(?P<margin>[ \t]*)(?:\.\. _(?P<name>`[^`\n]+`|[^:\n]+):|__(?= ))"
        r"(?P<address>(?:[ \t]*\n(?P=margin))?[ \t]+\S.*(?:\n(?P=margin)[ \t]+\S.*)*)\n?",
        re.MULTILINE,
    ),
}
_USES = {
    "md": re.compile(
        rf"{_MARKDOWN_CODE}|(?<!\\)\[(?P<label>[^][]{{1,500}})\](?:\[(?P<name>[^][]*)\])?(?!\()",
        re.MULTILINE,
    ),
    "rst": re.compile(
        rf"{_RST_CODE}|https?://\S+"
        r"|`(?P<label>[^`<]{1,500}?)(?:\s+<(?:(?P<name>[^`>]+)_|(?P<own_address>[^`>]+))>)?`"
        r"(?P<mark>_{0,2})"
        r"|(?<![\w.+-])(?P<word>[^\W_]+(?:[-_.+][^\W_]+)*)(?P<word_mark>__?)(?!\w)",
        re.MULTILINE,
    ),
}
_ANONYMOUS = "_"


def inline_links(text: str, syntax: Syntax) -> str:
    """Return the text with each address in the links that use it, and without the definitions.

    A definition that nothing uses becomes a link at the end.
    """
    definitions = _definitions(text, syntax)
    if not definitions:
        return text
    addresses = {_key(name): address for name, address in reversed(definitions)}
    anonymous = [address for name, address in definitions if name == _ANONYMOUS]
    used = set()

    def resolve(address: str) -> str:
        # In reStructuredText, `.. _a: b_` stands for the address of b.
        is_alias = syntax == "rst" and address.endswith("_")
        return addresses.get(_key(address[:-1]), address) if is_alias else address

    def inline(match: re.Match[str]) -> str:
        groups = match.groupdict()
        if lead := groups.get("lead"):  # the sentence before `::` is not code
            return match[0].replace(lead, _USES[syntax].sub(inline, lead), 1)
        label = groups["label"] or groups.get("word")
        mark = groups.get("mark") or groups.get("word_mark")
        if not label or groups.get("own_address") or (syntax == "rst" and not mark):
            return match[0]
        if mark == "__" and not groups["name"]:
            address = anonymous.pop(0) if anonymous else None
        else:
            address = addresses.get(_key(groups["name"] or label))
        if not address:
            return match[0]
        used.update([address, resolve(address)])
        return link(label, resolve(address), syntax)

    prose = _DEFINITIONS[syntax].sub(lambda match: "" if match["address"] else match[0], text)
    paragraphs = [_USES[syntax].sub(inline, prose).rstrip()]
    for name, address in definitions:
        if address not in used:
            label = address if name == _ANONYMOUS else name
            paragraphs.append(link(label, resolve(address), syntax))
    return "\n\n".join(paragraphs).strip("\n")


def inline_clashing_links(entries: list[Entry], changelog_text: str, syntax: Syntax) -> None:
    """Inline the links of each entry that defines a name which has another address elsewhere.

    A name holds for the whole changelog, so one of the two links would lead to the wrong place.
    """
    defining = [
        (entry, definitions)
        for entry in entries
        if entry.syntax in (None, syntax) and (definitions := _definitions(entry.text, syntax))
    ]
    if not defining:
        return
    addresses = defaultdict(set)
    for definitions in [_definitions(changelog_text, syntax), *(each for _, each in defining)]:
        for name, address in definitions:
            addresses[_key(name)].add(address)
    for entry, definitions in defining:
        if any(len(addresses[_key(name)]) > 1 for name, _ in definitions):
            entry.text = inline_links(entry.text, syntax)


def without_link_names(text: str, syntax: Syntax) -> str:
    """Return the text without the names that it defines for links, which a reader never sees."""
    for name, _ in _definitions(text, syntax):
        words = r"\s+".join(map(re.escape, name.split()))
        places = rf"\]\[{words}\]|\[{words}\]:" if syntax == "md" else rf"_`?{words}`?:|{words}`?_"
        text = re.sub(places, " ", text, flags=re.IGNORECASE)
    return text


def link(label: str, url: str, syntax: Syntax) -> str:
    """Return the markup for a link."""
    return f"[{label}]({url})" if syntax == "md" else f"`{label} <{url}>`__"


def _definitions(text: str, syntax: Syntax) -> list[tuple[str, str]]:
    """Return the name and the address of each link that the text defines."""
    found = []
    for match in _DEFINITIONS[syntax].finditer(text):
        if address := match["address"]:
            is_wrapped_url = syntax == "rst" and not address.rstrip().endswith("`_")
            address = "".join(address.split()) if is_wrapped_url else address.strip()
            found.append(((match["name"] or _ANONYMOUS).strip("`"), address))
    return found


def _key(name: str) -> str:
    return " ".join(name.replace("`", "").split()).casefold()
