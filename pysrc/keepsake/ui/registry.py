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


@dataclass(frozen=True)
class Screen:
    path: str
    title: str
    view: View
    """Gives the values for the template `<path>.html`."""
    enter: Entrance | None = None
    """Called on arrival, with the parts of the address that follow the path."""
    section: str = ""
    """Its heading in the settings menu."""


ACTIONS: dict[str, Action] = {}
SCREENS: dict[str, Screen] = {}
REGIONS: dict[str, View] = {}


def action(name: str) -> Callable[[Action], Action]:
    """Handle the elements whose `data-click`, `-submit`, `-change` or `-input` is `name`."""
    return lambda handler: ACTIONS.setdefault(name, handler)


def screen(
    path: str, title: str, *, enter: Entrance | None = None, section: str = ""
) -> Callable[[View], View]:
    return lambda view: SCREENS.setdefault(path, Screen(path, title, view, enter, section)).view


def region(name: str) -> Callable[[View], View]:
    """Draw the part of the frame with this id, from the template `frame/<name>.html`."""
    return lambda view: REGIONS.setdefault(name, view)
