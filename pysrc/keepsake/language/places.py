"""Whether two names are different places. One person lives in a city and its country at once."""

import re
from collections import defaultdict
from functools import cache

from keepsake.language.detection import fold
from keepsake.language.word_lists import phrase, read_list

_PART = phrase(r"^(?:(?:north|south|east|west)(?:ern)?|central|downtown|greater|upstate|rural) ")
_REGION = phrase(r".*(?:shire|\b(?:county|area|valley|region|coast|islands?|province))|county .+")


@cache
def _gazetteer() -> tuple[dict[str, str], dict[str, set[str]]]:
    """The usual name for each name, and the places that each place holds."""
    usual, parts, holder = dict[str, str](), defaultdict(set), ""
    for entry in read_list("gazetteer")["places"]:
        names = entry.removesuffix(":").replace("_", " ").split("=")
        if entry.endswith(":"):
            holder = names[0]
        else:
            usual.update(dict.fromkeys(names, names[0]))
            parts[holder].add(names[0])
    for region in read_list("gazetteer")["regions"]:
        usual.setdefault(name := region.replace("_", " "), name)
        parts[name].add("")
    return usual, dict(parts)


def usual_name(place: str) -> str:
    """One name for "München" and "Munich", and for "East London" and "London"."""
    name, (usual, _) = re.sub(r"^the |\.", "", fold(place)), _gazetteer()
    return usual.get(name) or usual.get(_PART.sub("", name), name)


def is_known_place(name: str) -> bool:
    return usual_name(name) in _gazetteer()[0]


def may_hold(outer: str, inner: str) -> bool:
    """Of two usual names. A place with listed parts may have unlisted ones too."""
    usual, parts = _gazetteer()
    if set(outer.split()) <= set(inner.split()):
        return True
    if inner not in usual or outer not in usual:
        return outer in parts or bool(_REGION.fullmatch(outer))
    return any(not each or may_hold(each, inner) for each in parts.get(outer, ()))
