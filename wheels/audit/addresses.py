"""URLs and e-mail addresses, judged as PyPI judges them. Nothing here uses the network.

PyPI's own libraries decide. They take 0.1 s to import, so a plain value is accepted without them.
"""

import re
from email.utils import getaddresses, parseaddr

_HOST = r"(?:[a-zA-Z0-9]+(?:-[a-zA-Z0-9]+)*\.)+"
_PLAIN_URL = re.compile(rf"https?://{_HOST}[a-z]+(?:/[\w./~+=?&#@:-]*)?", re.ASCII)
_PLAIN_EMAIL = re.compile(rf"[\w+-]+(?:\.[\w+-]+)*@{_HOST}(?:com|org|net|edu|[a-z]{{2}})", re.ASCII)
_LONGEST_PLAIN_EMAIL = 64
_QUOTED_OR_ESCAPED = re.compile(r'\\.|"(?:\\.|[^"\\])*"', re.DOTALL)


def is_valid_url(url: str) -> bool:
    """Return whether PyPI takes this for a URL. It must be a well-formed http or https one."""
    if _PLAIN_URL.fullmatch(url):
        return True
    from rfc3986 import exceptions, uri_reference, validators  # noqa: PLC0415

    validator = validators.Validator().require_presence_of("scheme").allow_schemes("http", "https")
    validator.check_validity_of("scheme", "host", "port", "path", "query")
    try:
        validator.validate(uri_reference(url).normalize())
    except (exceptions.ValidationError, ValueError):
        return False
    return True


def email_problem(address: str) -> str:
    """Say why PyPI refuses a bare e-mail address, or return "" if it accepts it."""
    if len(address) <= _LONGEST_PLAIN_EMAIL and _PLAIN_EMAIL.fullmatch(address):
        return ""
    from email_validator import EmailNotValidError, validate_email  # noqa: PLC0415

    try:
        validate_email(address, check_deliverability=False)
    except EmailNotValidError as error:
        return str(error)
    return ""


def checked_address(field: str) -> str:
    """Return the address that PyPI checks in a field such as `Ann <ann@example.org>`, or "".

    PyPI's Python finds no address in a list of several or in malformed text, so PyPI accepts those.
    An older `parseaddr` guesses instead, and the verdict must not depend on tftool's Python.
    """
    try:
        count, address = len(getaddresses([field])), parseaddr(field)[1]
    except RecursionError:
        return ""
    return address if count == 1 and "[" not in address and _has_balanced_comments(field) else ""


def _has_balanced_comments(field: str) -> bool:
    depth = 0
    for bracket in re.findall(r"[()]", _QUOTED_OR_ESCAPED.sub("", field)):
        depth += 1 if bracket == "(" else -1
        if depth < 0:
            return False
    return depth == 0
