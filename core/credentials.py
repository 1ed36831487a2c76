"""What a credential looks like. The audit searches releases for these, and output is masked."""

import re
from collections.abc import Iterator

# Each pattern starts with plain letters, which `re` finds twenty times faster than a choice.
_TOKENS = {
    # A macaroon, in which the index's host comes first.
    "an API token for PyPI": r"pypi-Ag(?:EIcHlwaS5vcmc|ENdGVzdC5weXBpLm9yZ)[\w-]{70,}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}(?![A-Za-z0-9])",
    "a fine-grained GitHub token": r"github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{59}(?![A-Za-z0-9])",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "an npm token": r"npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])",
    "a Hugging Face token": r"hf_[A-Za-z]{34}(?![A-Za-z0-9])",
    "a Slack token": r"xox[abpr]-(?:\d{10,14}-){2,3}[A-Za-z0-9]{24,}",
    "a secret key for Stripe, OpenAI or Anthropic": (
        r"sk(?:_live_[A-Za-z0-9]{24,}|-[\w-]{20,100}T3BlbkFJ[\w-]{20,}|-ant-[a-z]+\d\d-[\w-]{90,})"
    ),
}
_TOKEN_PATTERNS = {kind: re.compile(pattern, re.ASCII) for kind, pattern in _TOKENS.items()}
# The id alone is no secret: every signed URL shows it. The secret has no prefix, but both cases.
_AWS_ID = re.compile(r"AKIA[A-Z0-9]{16}\b")
_AWS_SECRET = re.compile(
    r"(?<![\w/+])(?=[a-z0-9/+]*[A-Z])(?=[A-Z0-9/+]*[a-z])[A-Za-z0-9/+]{40}(?![\w/+])"
)
# No random token has any of these. The last is the one in GitHub's own documentation.
_PLACEHOLDER = re.compile(r"(\w)\1{7}|(?i:example)|16C7e42F292c6912E7710c838347Ae178B4a")

# What may stand between a key's lines: a line end, also as `\n`, and the marks of comments and of
# strings that are joined.
_GAP = r"""(?:\\++[rn]|[bru]?["']|[\s,#*>;|\\]|[/+]{1,2}(?=[\s"']))"""
_LINE = r"[A-Za-z0-9+/=]"
# The key itself must follow, since code that reads keys names the header too.
PRIVATE_KEY = re.compile(
    rf"PRIVATE KEY(?: BLOCK)?-----{_GAP}*+(?:[\w-]+: [^\n\\]*+{_GAP}++){{0,4}}"
    rf"(?P<key>{_LINE}{{60,}}+(?:(?:{_GAP}++{_LINE}++)++|(?={_GAP}*+-----END)))",
    re.ASCII,
)

_SECRET_NAME = re.compile(
    r"(?i)(token|secret|passw(or)?d|passphrase|credential|key)s?(?![a-z])"
    r"|(?<![a-z])(pass|auth|pat|dsn|webhook|(?<!^)pwd?)(?![a-z])"
)


def tokens_in(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each token whose format shows what it is, after a few words that name its kind."""
    for kind, pattern in _TOKEN_PATTERNS.items():
        for match in pattern.finditer(text):
            if not _continues_a_word(match) and not _PLACEHOLDER.search(match[0]):
                yield kind, match
    for key_id in _AWS_ID.finditer(text):
        if not _PLACEHOLDER.search(key_id[0]):
            nearby = _AWS_SECRET.finditer(text, max(0, key_id.start() - 240), key_id.end() + 240)
            real = (each for each in nearby if not _PLACEHOLDER.search(each[0]))
            yield from (("an AWS access key", each) for each in real)


def is_secret_name(name: str) -> bool:
    """Return whether the name of a variable says that it holds a secret."""
    return bool(_SECRET_NAME.search(name))


def _continues_a_word(match: re.Match[str]) -> bool:
    """Tell `task_live_...` from a token. `\\n`, `%3D` and a colour code are no part of a word."""
    before = match.string[max(0, match.start() - 16) : match.start()]
    return before[-1:].isalnum() and not re.search(r"(\\[nrt]|%\w\w|\[[\d;]*m)$", before)
