"""The page's state while a vault is unlocked."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from keepsake.errors import KeepsakeError, LockedError
from keepsake.library.accounts import Accounts
from keepsake.library.scoped import ScopedMemory
from keepsake.library.vault import Vault
from keepsake.model.callers import Policy
from keepsake.model.receipts import Saved
from keepsake.model.records import new_id
from keepsake.model.scopes import Place
from keepsake.ui.events import Outbox
from keepsake.ui.templating import render

StateT = TypeVar("StateT")
View: TypeAlias = Callable[["Session"], Mapping[str, object]]
OnEnter: TypeAlias = Callable[["Session", list[str]], Awaitable[None]]

_TOAST_SECONDS = 6
_MAX_TOASTS = 3
# Background work redraws no faster than this, which leaves the worker free for the user.
_FRAME_SECONDS = 0.05
# Each redraw takes time from the work whose progress it shows.
PROGRESS_SECONDS = 0.25
# With more than this, as in a queue of documents, the end of each is only progress.
_MANY_TASKS = 16
# The screen is drawn before any work that could hold it up.
_DRAWN_SECONDS = 0.1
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
    enter: OnEnter | None = None
    """Called on arrival, with the parts of the address that follow the path."""
    position: int = 0
    """Its place within its section of the settings menu."""

    @property
    def section(self) -> str:
        return _SECTIONS.get(self.path.rpartition("/")[0], "")


SCREENS: dict[str, Screen] = {}
REGIONS: dict[str, View] = {}


def settings_menu() -> list[Screen]:
    sections = list(_SECTIONS.values())
    screens = (each for each in SCREENS.values() if each.section)
    return sorted(screens, key=lambda each: (sections.index(each.section), each.position))


@dataclass(frozen=True)
class Toast:
    text: str
    is_error: bool = False
    undo: Sequence[Saved] = ()
    action: str = ""
    """For an action's failure, which shows until that is tried again or the screen is left."""
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Dialog:
    template: str
    values: Mapping[str, object]
    answer: asyncio.Future[bool] | None = None


def describe_failure(error: Exception) -> str:
    """What to tell the user. An unforeseen error is logged by place only: it may quote a memory."""
    if isinstance(error, KeepsakeError):
        return str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("keepsake").error("Unexpected %s\n%s", type(error).__name__, frames)
    return f"Something went wrong ({type(error).__name__}). What was saved is safe. Try again."


class Session:
    def __init__(self, page: Outbox, accounts: Accounts, account: str, vault: Vault) -> None:
        self.page = page
        self.page.account = account
        self.accounts = accounts
        self.account = account
        self.vault = vault
        self.screen: Screen = SCREENS["chat"]
        self.dialog: Dialog | None = None
        self.toasts: list[Toast] = []
        self._place = vault.device_settings.last_place
        self._states: dict[object, object] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._preparations: set[asyncio.Task[None]] = set()
        self._services: list[asyncio.Task[None]] = []
        self._next_frame: asyncio.TimerHandle | None = None
        self._ended = False
        self._going = asyncio.Lock()
        vault.on_update(self.redraw_soon)
        vault.router.on_status.append(self.redraw_soon)

    @property
    def place(self) -> Place:
        return self.vault.places.nearest(self._place)

    @property
    def memory(self) -> ScopedMemory:
        """The user looking through their own vault: on this device, so at every level."""
        return self.memory_at(self.place)

    def memory_at(self, place: Place) -> ScopedMemory:
        return self.vault.scoped(place, Policy.for_owner())

    @property
    def device_name(self) -> str:
        return self.vault.host.device_name

    async def move_to(self, place: Place) -> None:
        self._place = place
        await self.vault.configure_device(last_place=place)

    def state(self, kind: Callable[[], StateT]) -> StateT:
        """The one instance of a screen's own state."""
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(StateT, self._states[kind])

    async def go(self, address: str, *, replace: bool = False) -> None:
        """Show the screen at an address such as "chat/<id>". An unknown one leads to the chat."""
        address = address.strip("#/")
        paths = [path for path in SCREENS if f"{address}/".startswith(f"{path}/")]
        nested = [each.path for each in settings_menu() if each.path.startswith(f"{address}/")]
        if not paths:
            await self.go(nested[0] if nested else "chat", replace=True)
            return
        # A screen that is slow to open would otherwise set its address after the next one's.
        async with self._going:
            screen = SCREENS[max(paths, key=len)]
            if screen is not self.screen:
                self.toasts = [each for each in self.toasts if not each.action]
            self.screen = screen
            self.close_dialog()
            self.page.effect("address", hash=f"#/{address}", replace=replace, title=screen.title)
            if screen.enter:
                await screen.enter(self, address[len(screen.path) :].split("/")[1:])

    def open_dialog(self, template: str, /, **values: object) -> None:
        self.close_dialog()
        self.dialog = Dialog(template, values)

    async def confirm(
        self, title: str, text: str, button: str, *, items: Sequence[str] = ()
    ) -> bool:
        """Ask before something that cannot be undone."""
        self.close_dialog()
        answer = asyncio.get_running_loop().create_future()
        values = {"title": title, "text": text, "button": button, "items": items}
        self.dialog = Dialog("confirm", values, answer)
        self.show_frame()
        return bool(await answer)

    def close_dialog(self, *, confirmed: bool = False) -> None:
        if self.dialog and self.dialog.answer:
            self.dialog.answer.set_result(confirmed)
        self.dialog = None

    def toast(
        self, text: str, *, is_error: bool = False, undo: Sequence[Saved] = (), action: str = ""
    ) -> None:
        toast = Toast(text, is_error, undo, action)
        others = [each for each in self.toasts if each.text != text]
        self.toasts = [*others, toast][-_MAX_TOASTS:]
        if not is_error:
            asyncio.get_running_loop().call_later(_TOAST_SECONDS, self.dismiss_toast, toast.id)

    def dismiss_failure(self, action: str) -> None:
        self.toasts = [each for each in self.toasts if each.action != action]

    def dismiss_toast(self, toast_id: str) -> None:
        self.toasts = [each for each in self.toasts if each.id != toast_id]
        self.redraw_soon()

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[None]:
        """Run work that outlasts its action. A failure is shown as a notice."""
        task = asyncio.create_task(self._supervise(work))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def spawn_once_drawn(self, prepare: Callable[[], Awaitable[object]]) -> None:
        """For work that only saves time later, and must not delay the screen that asks for it."""

        async def later() -> None:
            await asyncio.sleep(_DRAWN_SECONDS)
            await prepare()

        task = self.spawn(later())
        self._preparations.add(task)
        task.add_done_callback(self._preparations.discard)

    def keep_running(self, service: Coroutine[Any, Any, object]) -> None:
        """Like `spawn`, for what lasts as long as the session and may be cut short at any time."""
        self._services.append(asyncio.create_task(self._supervise(service)))

    @property
    def is_working(self) -> bool:
        """Whether ending now would cut short a reply, an import or the like."""
        return bool(self._tasks - self._preparations)

    def render(self, template: str, /, **values: object) -> str:
        shared = {"settings": self.vault.settings, "settings_menu": settings_menu}
        return render(template, session=self, now=self.vault.now(), **shared, **values)

    def _draw(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()
            self._next_frame = None
        if self._ended:
            return
        self.page.patch("main", self.render(self.screen.path, **self.screen.view(self)))
        for name, view in REGIONS.items():
            self.page.patch(name, self.render(f"frame/{name}", **view(self)))

    def redraw_soon(self, delay: float = _FRAME_SECONDS) -> None:
        if self._next_frame is None or not delay:
            if self._next_frame:
                self._next_frame.cancel()
            self._next_frame = asyncio.get_running_loop().call_later(delay, self.show_frame)

    async def end(self) -> None:
        """Close the vault, and load the page afresh so that nothing of it stays in memory."""
        self._ended = True
        self.page.effect("conceal")
        self.page.flush()
        await self.vault.aclose()
        self.page.effect("restart")

    def show_frame(self, *, done: int | None = None, error: str = "") -> None:
        try:
            self._draw()
        except Exception as failure:  # noqa: BLE001 - a page that cannot be drawn must say so
            self.page.effect("fatal", cause=describe_failure(failure))
        self.page.flush(done=done, error=error)

    async def _supervise(self, work: Coroutine[Any, Any, object]) -> None:
        try:
            await work
        except LockedError:
            return
        except Exception as error:  # noqa: BLE001 - nothing above this could report it
            self.toast(describe_failure(error), is_error=True)
        self.redraw_soon(PROGRESS_SECONDS if len(self._tasks) > _MANY_TASKS else 0)
