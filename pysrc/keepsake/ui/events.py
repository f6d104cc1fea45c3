"""What the page sends in, and what is sent back to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import BinaryIO, Protocol, TypeVar

import msgspec
from msgspec import Struct

from keepsake.errors import InvalidInputError
from keepsake.model.levels import Level

ChoiceT = TypeVar("ChoiceT", bound=StrEnum)


class Event(Struct, frozen=True):
    id: int
    action: str
    values: dict[str, list[str]] = {}


class PickedFile(Protocol):
    name: str
    size: int

    async def read(self) -> bytes: ...

    def open(self) -> BinaryIO: ...


@dataclass(frozen=True)
class Form:
    """An event's form fields, its element's `data-` attributes and its files."""

    values: dict[str, list[str]] = field(default_factory=dict)
    files: Sequence[PickedFile] = ()

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def flag(self, name: str) -> bool:
        return self[name] in ("on", "true")

    def number(self, name: str) -> int:
        try:
            return int(self[name])
        except ValueError:
            raise InvalidInputError(f"Give the {name} as a whole number.") from None

    def choice(self, name: str, options: type[ChoiceT]) -> ChoiceT:
        try:
            return options(self[name])
        except ValueError:
            raise InvalidInputError(f"Choose a {name}: {', '.join(options)}.") from None

    def file(self) -> PickedFile:
        if not self.files:
            raise InvalidInputError("Choose a file first.")
        return self.files[0]

    def level(self) -> Level:
        return Level.parse(self["level"])

    def confirmed_passphrase(self) -> str:
        if self["passphrase"] != self["confirmation"]:
            raise InvalidInputError("The two passphrases differ. Type them again.")
        return self["passphrase"]


class Outbox:
    """Gathers HTML patches and effects, and posts them to the page as one message."""

    def __init__(self, post: Callable[[bytes], None], link_to: Callable[[bytes], str]) -> None:
        self.account = ""
        self._post = post
        self._link_to = link_to
        self._shown: dict[str, str] = {}
        self._patches: dict[str, str] = {}
        self._effects: list[dict[str, object]] = []

    def patch(self, region: str, html: str) -> None:
        """Set what the element with this id holds."""
        if self._shown.get(region) != html:
            self._shown[region] = self._patches[region] = html

    def effect(self, kind: str, **details: object) -> None:
        """Ask for one of the effects in web/shell/effects.js, after the patches."""
        self._effects.append({"kind": kind, **details})

    def download(self, name: str, data: bytes) -> None:
        """The bytes go by a link: inside a message they would be copied several times over."""
        self.effect("download", name=name, url=self._link_to(data))

    def flush(self, *, done: int | None = None, error: str = "") -> None:
        if self._patches or self._effects or done is not None:
            message = {"patches": self._patches, "effects": self._effects, "done": done}
            self._post(msgspec.json.encode({**message, "error": error, "account": self.account}))
            self._patches, self._effects = {}, []
