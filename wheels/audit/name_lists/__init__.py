"""Long lists of names that belong to a system. Each file says where its names are from."""

from functools import cache
from importlib import resources


@cache
def name_list(name: str) -> frozenset[str]:
    """Return the words in one of the text files here."""
    lines = (resources.files(__name__) / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
