"""Reads the word lists in data/. A line that starts with "# " is a comment."""

from functools import cache
from importlib.resources import files


def lines(name: str) -> list[str]:
    text = (files(__package__) / "data" / f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(word for line in lines(name) for word in line.split())
