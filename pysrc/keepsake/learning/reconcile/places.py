"""Whether two names are different places. One person lives in a city and its country at once."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from keepsake.language.english import any_of, phrase
from keepsake.language.word_lists import read_list

_GAZETTEER = read_list("gazetteer")
_REGIONS = any_of(" ".join(_GAZETTEER["regions"]))
_PART = phrase(r"^(?:(?:north|south|east|west)(?:ern)?|central|downtown|greater|upstate|rural) ")
_REGION = phrase(
    rf"{_REGIONS}|.*(?:shire|\b(?:county|area|valley|region|coast|islands?|province))"
    r"|county .+"
)
_SOUNDS_LIKE_A_TOWN = phrase(
    r"(?:san|santa|sao|saint|st|fort|port|lake|mount) .+|.+ (?:city|beach|springs|falls|heights)"
    r"|\w{3,}(?:ville|burgh?|borough|bury|chester|mouth|polis|stad|stadt|heim|dorf|abad)"
)


@dataclass(frozen=True)
class _Atlas:
    usual_names: dict[str, str]
    holders: dict[str, set[str]]
    divided: set[str]
    """Places large enough that people also name their parts."""


@cache
def _atlas() -> _Atlas:
    atlas = _Atlas({}, defaultdict(set), set())
    holder = ""
    for entry in _GAZETTEER["places"]:
        names = entry.removesuffix(":").replace("_", " ").split("=")
        if entry.endswith(":"):
            holder = names[0]
            atlas.divided.add(holder)
        else:
            atlas.usual_names.update(dict.fromkeys(names, names[0]))
            atlas.holders[names[0]].add(holder)
    return atlas


def usual_name(place: str) -> str:
    """One name for "München" and "Munich", and for "East London" and "London"."""
    letters = unicodedata.normalize("NFKD", place.casefold())
    name = re.sub(r"^the |[\u0300-\u036f.]", "", letters)
    known = _atlas().usual_names
    return known.get(name) or known.get(_PART.sub("", name), name)


def is_place(words: str) -> bool:
    """Whether the name alone shows that it is a place."""
    name = usual_name(words)
    return _is_listed(name) or bool(_REGION.fullmatch(name) or _SOUNDS_LIKE_A_TOWN.fullmatch(name))


def are_apart(one: str, other: str) -> bool:
    """Whether neither of two usual names can lie within the other."""
    return not (_may_hold(one, other) or _may_hold(other, one))


def _is_listed(name: str) -> bool:
    return name in _atlas().usual_names


def _may_hold(outer: str, inner: str) -> bool:
    if not _is_listed(outer):
        return bool(_REGION.fullmatch(outer)) or set(outer.split()) <= set(inner.split())
    if not _is_listed(inner):
        return outer in _atlas().divided or outer in inner
    return outer == inner or any(_may_hold(outer, each) for each in _holders(inner))


def _holders(name: str) -> list[str]:
    return [holder for holder in _atlas().holders[name] if _is_listed(holder)]
