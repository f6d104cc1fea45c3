"""Checks on what people and programs hand in."""

import json
import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import TypeVar

import msgspec

from keepsake.errors import InvalidInputError, LimitError
from keepsake.model.records import MAX_IMPORTANCE, Record

ItemT = TypeVar("ItemT")
RecordT = TypeVar("RecordT", bound=Record)

MAX_NAME_LENGTH = 200
_MAX_ASSISTANT_NAME_LENGTH = 60
MIN_PASSPHRASE_LENGTH = 8
MAX_FILE_NAME_LENGTH = 1024
MAX_MEMORY_LENGTH = 10_000
MAX_TURN_LENGTH = 4_000_000
# These leave room to count forwards and back from any time.
_YEARS = range(1900, 3000)
_LONGEST_AGE = timedelta(days=100 * 365)
# C0 and C1 controls but for tab and newline, line separators, bidirectional controls, and tag
# characters, which are invisible to a person and legible to a model.
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
)


def valid_text(text: object, what: str, limit: int, *, may_be_empty: bool = False) -> str:
    """Trim `text`, or raise. `what` names it in the error, as in "API key"."""
    if not isinstance(text, str):
        raise InvalidInputError(f"Give the {what} as text.")
    if len(text) > limit:
        raise LimitError(
            f"The {what} has {len(text):,} characters, and the limit is {limit:,}. Shorten it."
        )
    # Half of a surrogate pair, left by a cut emoji, cannot be stored.
    trimmed = text.strip().encode(errors="replace").decode()
    if not trimmed and not may_be_empty:
        raise InvalidInputError(f"The {what} is empty. Type something first.")
    return trimmed


def valid_name(name: object) -> str:
    return " ".join(valid_text(name, "name", MAX_NAME_LENGTH).split())


def valid_memory_text(text: object) -> str:
    return valid_text(text, "memory", MAX_MEMORY_LENGTH)


def valid_turn_text(text: object, *, may_be_empty: bool = False) -> str:
    return valid_text(text, "message", MAX_TURN_LENGTH, may_be_empty=may_be_empty)


def valid_importance(importance: object) -> int:
    if not isinstance(importance, int) or not 1 <= importance <= MAX_IMPORTANCE:
        raise InvalidInputError(f"Give the importance as a whole number, 1 to {MAX_IMPORTANCE}.")
    return int(importance)


def valid_limit(limit: object) -> int:
    if not isinstance(limit, int) or limit < 1:
        raise InvalidInputError("Give the limit as a whole number, 1 or more.")
    return limit


def valid_time(at: object, now: datetime) -> datetime:
    """No time means now, and a time with no zone is the user's."""
    if at is None:
        return now
    if not isinstance(at, datetime) or at.year not in _YEARS:
        raise InvalidInputError(f"Give the time as a datetime, from {_YEARS[0]} to {_YEARS[-1]}.")
    return at if at.tzinfo else at.replace(tzinfo=now.tzinfo)


def valid_age(age: object) -> timedelta:
    if not isinstance(age, timedelta) or age < timedelta():
        raise InvalidInputError("Give the age as a timedelta that is not negative.")
    return min(age, _LONGEST_AGE)


def valid_file(name: object, data: object) -> tuple[str, bytes]:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InvalidInputError("Give the file's contents as bytes, as from read_bytes().")
    return valid_text(name, "file name", MAX_FILE_NAME_LENGTH), bytes(data)


def valid_path(path: object) -> Path:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InvalidInputError("Give the path as text or as a Path.")
    return Path(path)


def valid_list(items: object, kind: type[ItemT]) -> list[ItemT]:
    listed = list(items) if isinstance(items, Iterable) else None
    if listed is None or not all(isinstance(item, kind) for item in listed):
        raise InvalidInputError(f"Give a list of {kind.__name__} objects.")
    return listed


def with_fields(record: RecordT, **fields: object) -> RecordT:
    """A copy with these fields, type-checked: a wrong type could be stored, but never read back."""
    try:
        changed = msgspec.structs.replace(record, **fields)
        return msgspec.convert(msgspec.to_builtins(changed), type(record))
    except (TypeError, msgspec.ValidationError):
        names = ", ".join(fields)
        raise InvalidInputError(f"Check the names and types of these: {names}.") from None


def assistant_name(given: str) -> str:
    """The name that an assistant gives for itself, as one short printable line."""
    letters = (each if each.isprintable() else " " for each in given[:_MAX_ASSISTANT_NAME_LENGTH])
    return " ".join("".join(letters).split()) or "Agent"


def printable(text: str) -> str:
    """Write each control as its JSON escape. So JSON stays valid, and decodes to the same text."""
    return _CONTROL.sub(lambda found: json.dumps(found[0])[1:-1], text.replace("\r\n", "\n"))
