"""List labels. Word stores none: it counts them as it lays the document out."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from keepsake.documents.office.markup import attribute, is_on, number_in, whole_number

BULLET = "•"
_PLACEHOLDER = re.compile(r"%([1-9])")
_MAX_TEMPLATE_CHARACTERS = 80
_LEVELS = range(9)
_MAX_SPELLED_NUMBER = 3_999
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


@dataclass(frozen=True)
class _ListLevel:
    start: int = 1
    style: str = "bullet"
    template: str = ""
    is_legal: bool = False
    """Legal numbering shows every level in digits."""


@dataclass
class _List:
    levels: dict[int, _ListLevel]
    counts: dict[int, int]
    """Lists that share a definition count on from each other."""
    restarts: dict[int, int]


class Numbering:
    def __init__(self, root: Element) -> None:
        definitions = root.findall("abstractNum")
        owners = {attribute(each.find("styleLink")): each for each in definitions}
        owners.pop("", None)
        shared = {each: _List(_levels(each.findall("lvl")), {}, {}) for each in definitions}
        by_id = {
            attribute(each, "abstractNumId"): shared[
                owners.get(attribute(each.find("numStyleLink")), each)
            ]
            for each in definitions
        }
        self._lists = {
            attribute(instance, "numId"): _instance(instance, definition)
            for instance in root.iterfind("num")
            if (definition := by_id.get(attribute(instance.find("abstractNumId"))))
        }

    def next_label(self, list_id: str, depth: int) -> str:
        numbered = self._lists.get(list_id)
        if numbered is None or depth not in numbered.levels:
            return ""
        level, counts = numbered.levels[depth], numbered.counts
        following = counts.get(depth, level.start - 1) + 1
        counts[depth] = numbered.restarts.pop(depth, following)
        for deeper in _LEVELS[depth + 1 :]:
            counts.pop(deeper, None)
        if level.style == "bullet":
            return BULLET

        def fill(placeholder: re.Match[str]) -> str:
            index = int(placeholder[1]) - 1
            above = numbered.levels.get(index, _ListLevel())
            return spell(counts.get(index, above.start), "" if level.is_legal else above.style)

        return _PLACEHOLDER.sub(fill, level.template)


def spell(number: int, style: str) -> str:
    """Write a list number in one of Word's styles. Those of other scripts come out as digits."""
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if not style.endswith(("Roman", "Letter")) or not 0 < number <= _MAX_SPELLED_NUMBER:
        return str(number)
    text = _roman(number) if style.endswith("Roman") else _letters(number)
    return text.upper() if style.startswith("upper") else text


def _letters(number: int) -> str:
    rounds, letter = divmod(number - 1, 26)
    return chr(ord("a") + letter) * (rounds + 1)


def _roman(number: int) -> str:
    text = ""
    for value, numeral in _ROMAN:
        count, number = divmod(number, value)
        text += numeral * count
    return text


def _levels(elements: list[Element]) -> dict[int, _ListLevel]:
    return {
        depth: _ListLevel(
            number_in(level, "start"),
            attribute(level.find(".//numFmt")),
            attribute(level.find("lvlText"))[:_MAX_TEMPLATE_CHARACTERS],
            is_on(level.find("isLgl")),
        )
        for level in elements
        if (depth := _depth(level)) in _LEVELS
    }


def _instance(instance: Element, definition: _List) -> _List:
    restarts = {
        _depth(override): number_in(override, "startOverride")
        for override in instance.iterfind("lvlOverride[startOverride]")
    }
    levels = definition.levels | _levels(instance.findall("lvlOverride/lvl"))
    return _List(levels, definition.counts, restarts)


def _depth(level: Element) -> int:
    return whole_number(attribute(level, "ilvl"))
