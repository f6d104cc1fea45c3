"""The files in a zip, unpacked only as they are read."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from keepsake.documents import refusals
from keepsake.documents.limits import MAX_FILE_BYTES
from keepsake.documents.zips import ZIP_ERRORS, require_readable
from keepsake.errors import KeepsakeError
from keepsake.exchange.limits import MAX_PACKING_RATIO


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    stream: IO[bytes]


def members(stream: IO[bytes], is_wanted: Callable[[str], bool]) -> Iterator[Member]:
    """In the order in which they are stored, so that the position in the zip shows progress."""
    packed = stream.seek(0, io.SEEK_END)
    with zipfile.ZipFile(stream) as archive:
        wanted = [each for each in archive.infolist() if _is_content(each, is_wanted)]
        if sum(each.file_size for each in wanted) > max(packed * MAX_PACKING_RATIO, MAX_FILE_BYTES):
            raise refusals.too_large(f"it unpacks to over {MAX_PACKING_RATIO} times its size")
        for entry in sorted(wanted, key=lambda each: each.header_offset):
            require_readable(entry)
            with archive.open(entry) as member:
                yield Member(_base_name(entry), entry.file_size, member)


@contextmanager
def zip_errors_as_damage() -> Iterator[None]:
    try:
        yield
    except KeepsakeError:
        raise
    except (*ZIP_ERRORS, OSError):
        raise refusals.damaged() from None


def _is_content(entry: zipfile.ZipInfo, is_wanted: Callable[[str], bool]) -> bool:
    # macOS adds a hidden twin of every file.
    name = _base_name(entry)
    return entry.file_size > 0 and not name.startswith(".") and is_wanted(name)


def _base_name(entry: zipfile.ZipInfo) -> str:
    return entry.filename.replace("\\", "/").rpartition("/")[2]
