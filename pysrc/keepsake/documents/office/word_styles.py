"""What a Word paragraph's style says about it: its heading level and its list."""

import re
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from keepsake.documents.office.markup import attribute, number_in

# Built-in styles keep their English names in every language of Word.
_HEADING_NAME = re.compile(r"title|heading ?([1-9])", re.IGNORECASE)
_OUTLINE_LEVELS = range(9)
_MAX_INHERITANCE = 16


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
