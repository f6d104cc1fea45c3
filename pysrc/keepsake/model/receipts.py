"""What a reply keeps of how it came about. It is stored, and so is part of the format."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct


class Use(Struct, frozen=True, omit_defaults=True):
    """One recalled text, by the id that recall gave it, and why it was chosen."""

    id: str
    reasons: tuple[str, ...] = ()
    standing: bool = False
    """It goes with every prompt; it did not have to match."""
    summarises: tuple[str, ...] = ()
    """For a summary, which is never stored: the memories whose words it holds."""
    left_out: int = 0
    """For a summary: how many more memories it only counts."""
    excerpt: tuple[int, int] | None = None
    """Where the part that went starts and ends, in characters. None is all of it."""
    is_core: bool = False
    """It went as part of who the user is."""


class Echo(Struct, frozen=True, array_like=True):
    """A text from outside its chat that a reply may repeat, as of one version."""

    id: str
    version: datetime | None
    """When the text had last been edited. Format 1 did not record that."""


class Trace(Struct, frozen=True):
    """Which of the texts behind a reply it may repeat, judged while those could still be read."""

    length: int
    """The length of the reply when it was judged. One that has changed since is judged again."""
    echoes: tuple[Echo, ...]


class Purpose(StrEnum):
    RECALL = "recall"
    REPLY = "reply"
    MERGING = "merging"
    LEARNING = "learning"
    INDEXING = "indexing"


class Transfer(Struct, frozen=True, omit_defaults=True):
    """One request that left the device. It holds the ids of what was sent, not the text."""

    purpose: Purpose
    recipient: str
    url: str
    model: str
    turns: tuple[str, ...] = ()
    system_prompt: str = ""
    history: str = ""
    """The `turn_mark` of each earlier turn that went along, with spaces between."""
    history_tail: int = 0
    """If not 0, only this many characters from the end of each earlier turn were sent."""
    memories: tuple[str, ...] = ()
    """For learning: those that the model was shown."""
    local_time: str = ""
    """In ISO 8601 with its offset: the time by which the memory message told the date."""


class Saved(Struct, frozen=True):
    """A memory or a convention that a turn made or strengthened."""

    memory: str
    turn: str


class Attempt(Struct, frozen=True, omit_defaults=True):
    """What left the device for one try at a reply."""

    at: datetime
    transfers: tuple[Transfer, ...]
    used: tuple[Use, ...] = ()
    followed: tuple[str, ...] = ()


class Receipt(Struct, frozen=True, omit_defaults=True):
    """What a reply drew on, what it changed and what left the device for it."""

    used: tuple[Use, ...] = ()
    withheld: tuple[str, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    saved: tuple[Saved, ...] = ()
    followed: tuple[str, ...] = ()
    """The conventions that went with the prompt."""
    taught: tuple[Saved, ...] = ()
    """The conventions that the prompt, or an edit of the reply, accepted or rejected."""
    to_forget: tuple[str, ...] = ()
    model: str = ""
    """Empty if Keepsake answered by itself."""
    note: str = ""
    """Why nothing was recalled or saved."""
    learning_note: str = ""
    memories_left_out: int = 0
    """How many recalled texts did not fit the model's context."""
    history_was_cut: bool = False
    retried: tuple[Attempt, ...] = ()
    """The tries that this reply replaced, oldest first."""
    edited: dict[str, datetime] | None = None
    """When each of the used texts that had been edited was last edited. None in format 1."""
