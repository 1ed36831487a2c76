"""What a credential looks like. The audit searches releases for these, and output is masked."""

import re
from collections.abc import Iterator

# Each pattern starts with plain letters, which `re` finds twenty times faster than a choice.
_TOKENS = {
    # A macaroon, in which the index's host comes first.
    "an API token for PyPI": r"pypi-Ag(?:EIcHlwaS5vcmc|ENdGVzdC5weXBpLm9yZ)[\w-]{70,}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}\b",
    "a fine-grained GitHub token": r"github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{59}\b",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "an npm token": r"npm_[A-Za-z0-9]{36}\b",
    "a Hugging Face token": r"hf_[A-Za-z]{34}\b",
    "a Slack token": r"xox[abpr]-(?:\d{10,14}-){2,3}[A-Za-z0-9]{24,}",
    "a secret key for Stripe, OpenAI or Anthropic": (
        r"sk(?:_live_[A-Za-z0-9]{24,}|-[\w-]{20,100}T3BlbkFJ[\w-]{20,}|-ant-[a-z]+\d\d-[\w-]{90,})"
    ),
    # The id alone is no secret: every signed URL shows it.
    "an AWS access key": r"AKIA[A-Z0-9]{16}\b(?s:.{1,200}?)(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+])",
}
_TOKEN_PATTERNS = {kind: re.compile(pattern, re.ASCII) for kind, pattern in _TOKENS.items()}
# No random token has any of these. The last is the one in GitHub's own documentation.
_PLACEHOLDER = re.compile(r"(\w)\1{7}|(?i:example)|16C7e42F292c6912E7710c838347Ae178B4a")

# The key itself must follow, since code that reads keys names the header too. In JSON and in
# source code, a line may end in the two characters `\n`, and each may be a string of its own.
_LINE_END = r"""(?:\\[rn]|[\s,]|[bru]?["']|\\$)++"""
PRIVATE_KEY = re.compile(
    rf"PRIVATE KEY(?: BLOCK)?-----{_LINE_END}(?:[\w-]+: [^\n\\]*+{_LINE_END}){{0,4}}"
    rf"(?P<key>[A-Za-z0-9+/]{{59}}(?:[A-Za-z0-9+/=]++{_LINE_END})+)",
    re.ASCII | re.MULTILINE,
)

_SECRET_NAME = re.compile(
    r"(?i)(token|secret|passw(or)?d|passphrase|credential|key)s?(?![a-z])"
    r"|(?<![a-z])(pass|auth|pat)(?![a-z])"
)


def tokens_in(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each token whose format shows what it is, after a few words that name its kind."""
    for kind, pattern in _TOKEN_PATTERNS.items():
        for match in pattern.finditer(text):
            if not _continues_a_word(match) and not _PLACEHOLDER.search(match[0]):
                yield kind, match


def is_secret_name(name: str) -> bool:
    """Return whether the name of a variable says that it holds a secret."""
    return bool(_SECRET_NAME.search(name))


def _continues_a_word(match: re.Match[str]) -> bool:
    """Tell `task_live_...` from a token. An escape such as `\\n` or `%3D` is no part of a word."""
    before = match.string[max(0, match.start() - 3) : match.start()]
    return before[-1:].isalnum() and not re.search(r"(\\[nrt]|%\w\w)$", before)
