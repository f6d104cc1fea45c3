"""Reads the lists in data/, and builds patterns from them. Nothing is read until it is needed."""

import re
from functools import cache
from importlib.resources import files
from typing import cast

_LIST_NAME = re.compile(r"(?<!\?P)<([a-z_]+)>")


def read_data(name: str) -> str:
    return files(__package__).joinpath(f"data/{name}").read_text(encoding="utf-8")


def read_list(name: str, *, by_line: bool = False) -> dict[str, list[str]]:
    """A file's words or lines, by the [heading] above them. The first heading is empty."""
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in read_data(f"{name}.txt").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif not line.startswith("#"):
            sections.setdefault(heading, []).extend([line] if by_line and line else line.split())
    return sections


@cache
def listed(name: str) -> frozenset[str]:
    """A list of words.txt."""
    return frozenset(_entries()[name])


@cache
def phrase(pattern: str) -> re.Pattern[str]:
    """A pattern that ignores case, in which <name> is any entry of words.txt or phrases.txt."""
    return cast("re.Pattern[str]", _LazyPattern(pattern))


class _LazyPattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> object:
        member = getattr(re.compile(_expanded(self._source), re.IGNORECASE), name)
        setattr(self, name, member)
        return member


def _expanded(pattern: str) -> str:
    return _LIST_NAME.sub(lambda name: f"(?:{_expanded('|'.join(_entries()[name[1]]))})", pattern)


@cache
def _entries() -> dict[str, list[str]]:
    words = read_list("words").items()
    spaced = {name: [word.replace("_", " ") for word in each] for name, each in words}
    return spaced | read_list("phrases", by_line=True)
