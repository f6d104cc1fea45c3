"""The tables of screens and actions, which the modules in `screens` fill."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from keepsake.ui.events import Form

if TYPE_CHECKING:
    from keepsake.ui.session import Session

Action: TypeAlias = Callable[["Session", Form], Awaitable[None]]
View: TypeAlias = Callable[["Session"], Mapping[str, object]]
Entrance: TypeAlias = Callable[["Session", list[str]], Awaitable[None]]

_SECTIONS = {
    "settings/intelligence": "Intelligence",
    "settings/knowledge": "Project knowledge",
    "settings/privacy": "Safety & privacy",
    "settings/account": "Account",
}


@dataclass(frozen=True)
class Screen:
    path: str
    title: str
    view: View
    """Gives the values for the template `<path>.html`."""
    enter: Entrance | None = None
    """Called on arrival, with the parts of the address that follow the path."""
    position: int = 0
    """Its place within its section of the settings menu."""

    @property
    def section(self) -> str:
        return _SECTIONS.get(self.path.rpartition("/")[0], "")


ACTIONS: dict[str, Action] = {}
SCREENS: dict[str, Screen] = {}
REGIONS: dict[str, View] = {}


def settings_menu() -> list[Screen]:
    sections = list(_SECTIONS.values())
    screens = (each for each in SCREENS.values() if each.section)
    return sorted(screens, key=lambda each: (sections.index(each.section), each.position))


def action(name: str) -> Callable[[Action], Action]:
    """Handle the elements whose `data-click`, `-submit`, `-change` or `-input` is `name`."""
    return lambda handler: ACTIONS.setdefault(name, handler)


def screen(
    path: str, title: str, *, enter: Entrance | None = None, position: int = 0
) -> Callable[[View], View]:
    return lambda view: SCREENS.setdefault(path, Screen(path, title, view, enter, position)).view


def region(name: str) -> Callable[[View], View]:
    """Draw the part of the frame with this id, from the template `frame/<name>.html`."""
    return lambda view: REGIONS.setdefault(name, view)
