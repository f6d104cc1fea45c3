"""Reading the fields of a parsed record, with errors that name a field but never its value."""

import re
from datetime import UTC, datetime
from typing import TypeAlias, TypeVar

import msgspec

from keepsake.errors import InvalidInputError

ShapeT = TypeVar("ShapeT")
Time: TypeAlias = float | str | None

_FIELD = re.compile(r"(?:field `|`\$\S*?\.?)(\w+)(?:\[[^\]]*\])*`$|field `(\w+)`")
# The year 2286 in seconds. A larger number counts thousandths, or finer.
_MAX_EPOCH = 1e10
_FINER_UNITS = (1, 1e3, 1e6, 1e9)


def shaped(record: object, shape: type[ShapeT]) -> ShapeT:
    try:
        return msgspec.convert(record, shape, strict=False)
    except (msgspec.ValidationError, ValueError) as error:
        named = _FIELD.search(str(error))
        field = f"Its field “{named[1] or named[2]}”" if named else "One of its fields"
        raise InvalidInputError(f"{field} is missing or not valid.") from None


def time_of(*candidates: Time) -> datetime | None:
    """The first time that is given, as ISO 8601 or since the epoch. No zone means UTC."""
    value = next(filter(None, candidates), None)
    if value is None:
        return None
    try:
        if isinstance(value, str) and not value.replace(".", "").isdigit():
            at = datetime.fromisoformat(value.strip())
            return at if at.tzinfo else at.replace(tzinfo=UTC)
        seconds = (float(value) / unit for unit in _FINER_UNITS)
        return datetime.fromtimestamp(next(each for each in seconds if each < _MAX_EPOCH), UTC)
    except (ValueError, OverflowError, OSError, StopIteration):
        raise InvalidInputError("It has a date that is not written as 2025-01-31T09:00Z.") from None
