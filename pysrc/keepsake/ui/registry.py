"""The decorators with which the modules in `screens` add screens, regions and actions."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from keepsake.ui.events import Form
from keepsake.ui.session import REGIONS, SCREENS, OnEnter, Screen, Session, View

Action: TypeAlias = Callable[[Session, Form], Awaitable[None]]

ACTIONS: dict[str, Action] = {}
UNSEEN_ACTIONS: set[str] = set()
"""Those that change nothing on the screen, so no redraw follows them."""


def action(name: str, *, redraws: bool = True) -> Callable[[Action], Action]:
    """Handle the elements whose `data-click`, `-submit`, `-change` or `-input` is `name`."""
    if not redraws:
        UNSEEN_ACTIONS.add(name)
    return lambda handler: ACTIONS.setdefault(name, handler)


def screen(
    path: str, title: str, *, enter: OnEnter | None = None, position: int = 0
) -> Callable[[View], View]:
    return lambda view: SCREENS.setdefault(path, Screen(path, title, view, enter, position)).view


def region(name: str) -> Callable[[View], View]:
    """Draw the part of the frame with this id, from the template `frame/<name>.html`."""
    return lambda view: REGIONS.setdefault(name, view)
