"""What Word's styles say: a paragraph's heading level and list, and a run's baseline."""

import re
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from keepsake.documents.baselines import ALIGNMENTS, Baseline, baseline_at
from keepsake.documents.office.markup import attribute, number_in

# Built-in styles keep their English names in every language of Word.
_HEADING_NAME = re.compile(r"title|heading ?([1-9])", re.IGNORECASE)
_OUTLINE_LEVELS = range(9)
_MAX_INHERITANCE = 16
# In half points. Converters from PDF nudge ordinary text by less.
_LEAST_SHIFT = 4


@dataclass(frozen=True, slots=True)
class StyleRole:
    heading_level: int = 0
    list_id: str = ""
    list_depth: int = 0


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("style")}
        self._roles: dict[str, StyleRole] = {}

    def role(self, properties: Element | None) -> StyleRole:
        """The role that a paragraph's own properties and its style give it."""
        name = "" if properties is None else attribute(properties.find("pStyle"))
        return _apply(properties, self._role_of_style(name, _MAX_INHERITANCE))

    def baseline(self, properties: Element) -> Baseline:
        """Whether a run's own properties, or else its style's, raise or lower it."""
        style = self._styles.get(attribute(properties.find("rStyle")))
        chain: list[Element | None] = [properties]
        while style is not None and len(chain) < _MAX_INHERITANCE:
            chain.append(style.find("rPr"))
            style = self._styles.get(attribute(style.find("basedOn")))
        for settings in chain:
            if settings is not None and (alignment := settings.find("vertAlign")) is not None:
                return ALIGNMENTS.get(attribute(alignment), Baseline.NORMAL)
            if abs(shift := number_in(settings, "position")) >= _LEAST_SHIFT:
                return baseline_at(shift)
        return Baseline.NORMAL

    def _role_of_style(self, style_id: str, steps_left: int) -> StyleRole:
        if style_id not in self._roles:
            style = self._styles.get(style_id, Element("style"))
            parent = attribute(style.find("basedOn"))
            role = (
                self._role_of_style(parent, steps_left - 1)
                if parent and steps_left
                else StyleRole()
            )
            if heading := _HEADING_NAME.fullmatch(attribute(style.find("name")) or style_id):
                role = replace(role, heading_level=int(heading[1] or 1))
            self._roles[style_id] = _apply(style.find("pPr"), role)
        return self._roles[style_id]


def _apply(properties: Element | None, role: StyleRole) -> StyleRole:
    if properties is None:
        return role
    if properties.find("outlineLvl") is not None:
        level = number_in(properties, "outlineLvl")
        role = replace(role, heading_level=level + 1 if level in _OUTLINE_LEVELS else 0)
    if (numbering := properties.find("numPr")) is not None:
        list_id = attribute(numbering.find("numId")) or role.list_id
        role = StyleRole(role.heading_level, list_id, number_in(numbering, "ilvl", role.list_depth))
    return role
