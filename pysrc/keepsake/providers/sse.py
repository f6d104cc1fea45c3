"""Server-sent events, as the HTML standard defines them. No I/O: bytes in, events out."""

import codecs
import io

from keepsake.errors import ServiceError

MAX_EVENT_CHARACTERS = 4_000_000
"""Some servers send a whole reply as one event."""


class EventParser:
    """Gives each event's data. Chat servers put nothing needed in the other fields."""

    def __init__(self) -> None:
        utf8 = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
        self._line: list[str] = []
        self._data: list[str] = []
        self._characters = 0

    def feed(self, chunk: bytes) -> list[str]:
        *line_ends, rest = self._decoder.decode(chunk).split("\n")
        events = []
        for line_end in line_ends:
            self._hold(line_end)
            if event := self._end_line():
                events.append(event)
        self._hold(rest)
        return events

    def _hold(self, text: str) -> None:
        self._line.append(text)
        self._characters += len(text)
        if self._characters > MAX_EVENT_CHARACTERS:
            raise ServiceError("The server sent far too much at once. Check its address.")

    def _end_line(self) -> str:
        """The event that this line completes, if any."""
        line, self._line = "".join(self._line), []
        if not line:
            event, self._data, self._characters = "\n".join(self._data), [], 0
            return event
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        return ""
