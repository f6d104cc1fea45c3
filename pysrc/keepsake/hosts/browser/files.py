"""A file that the user picked or dropped."""

import io
from typing import TYPE_CHECKING, BinaryIO

from keepsake.errors import InvalidInputError
from keepsake.hosts.browser.bridge import JsFile, bridge, js_errors_as

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Each read is a round trip to the browser's own process, so small ones are gathered.
_BUFFER_BYTES = 1024 * 1024
_UNREADABLE = "The file could not be read. It may be a folder, or have moved. Choose it again."


class BrowserFile:
    def __init__(self, file: JsFile) -> None:
        self._file = file
        self.name: str = file.name
        self.size: int = file.size

    async def read(self) -> bytes:
        with js_errors_as(InvalidInputError, _UNREADABLE):
            return (await self._file.arrayBuffer()).to_bytes()

    def open(self) -> BinaryIO:
        """A seekable stream that holds only the part being read."""
        return io.BufferedReader(_Slices(self._file), min(self.size + 1, _BUFFER_BYTES))


def picked_file(stream: BinaryIO) -> JsFile | None:
    """The file behind a stream, if that came from `BrowserFile.open`."""
    raw = getattr(stream, "raw", None)
    return raw.file if isinstance(raw, _Slices) else None


def unreadable_file() -> InvalidInputError:
    return InvalidInputError(_UNREADABLE)


class _Slices(io.RawIOBase):
    def __init__(self, file: JsFile) -> None:
        self.file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.file.size}
        position = origins[whence] + offset
        if position < 0:
            # zipfile tells a file that is too short to be a zip by this error.
            raise OSError("A position cannot lie before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        data = self._take(len(target))
        target[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._take(self.file.size)

    def _take(self, count: int) -> bytes:
        with js_errors_as(InvalidInputError, _UNREADABLE):
            data = bridge.readSlice(self.file, self._position, self._position + count).to_bytes()
        self._position += len(data)
        return data
