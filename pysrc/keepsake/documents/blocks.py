"""What every reader produces: pieces of text that know where they stand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

from keepsake.ports import Pixels

BLOCK_SEPARATOR = "\n\n"
MAX_HEADING_CHARACTERS = 80
# A link that is never closed holds the rest of its page.
_MOST_LABEL_PIECES = 20


@dataclass(frozen=True, slots=True)
class Location:
    """A numbered page or slide, or a path of names: a sheet, or headings from the top down."""

    path: tuple[str, ...] = ()
    unit: str = ""
    number: int = 0

    def __str__(self) -> str:
        return f"{self.unit} {self.number}" if self.unit else " › ".join(self.path)

    def through(self, last: "Location") -> str:
        """Name the stretch from here to a later location."""
        if last == self:
            return str(self)
        if self.unit and last.unit:
            return f"{self.unit}s {self.number}–{last.number}"
        return " – ".join(filter(None, (str(self), *last.path[-1:])))

    def within(self, name: str) -> "Location":
        """The same location in a file that another holds under this name."""
        return Location((shortened(name), *((str(self),) if self.unit else self.path)))


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a table row or a page."""

    text: str
    progress: float
    """The share of the file that has been read, from 0 to 1."""
    location: Location
    is_heading: bool = False
    column_names: str = ""
    """For a table kept as written: the line to repeat where a chunk starts inside it."""
    is_recognised: bool = False
    """It was read from a picture, and may have mistakes."""


@dataclass(frozen=True, slots=True)
class Scan:
    """A picture that may show text: an image file's bytes, or a page that was drawn."""

    picture: bytes | Pixels
    progress: float
    location: Location


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that a reader left out. Its kind is a plural, such as "pictures"."""

    kind: str
    name: str = ""


@dataclass(frozen=True, slots=True)
class Requirement:
    """A package that the page must install before reading goes on."""

    package: str


Piece: TypeAlias = Block | Scan | Omission | Requirement
"""What a reader yields. A block with no text only reports progress."""

PICTURE = Omission("pictures")
EMBEDDED_OBJECT = Omission("embedded objects, sounds and videos")
HIDDEN_TEXT = Omission("pieces of hidden text")
DELETED_TEXT = Omission("tracked deletions")
LINK_ADDRESS = Omission("addresses of links")

_OUTSIDE_ADDRESS = re.compile(r"(?:https?|ftp|mailto|tel):/*|//", re.IGNORECASE)


def hides_address(address: str, label: Iterable[str]) -> bool:
    """Whether a link leads out of its document, to an address that its text does not show."""
    scheme = _OUTSIDE_ADDRESS.match(address := address.strip())
    if scheme is None:
        return False
    return address[scheme.end() :].rstrip("/") not in "".join(islice(label, _MOST_LABEL_PIECES))


def as_part(pieces: Iterator[Piece], index: int, count: int, name: str = "") -> Iterator[Piece]:
    """The pieces of one of several parts, with the progress and the locations of the whole."""
    for piece in pieces:
        if isinstance(piece, Block | Scan):
            location = piece.location.within(name) if name else piece.location
            yield replace(piece, progress=(index + piece.progress) / count, location=location)
        else:
            yield piece


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Text that has no location yet. Heading levels start at 1."""

    text: str
    heading_level: int = 0


class Outline:
    """Follows a document's headings, to give each paragraph its path."""

    def __init__(self) -> None:
        self._titles: dict[int, str] = {}
        self.location = Location()

    def enter(self, level: int, title: str) -> None:
        self._titles = {above: name for above, name in self._titles.items() if above < level}
        self._titles[level] = shortened(title)
        self.location = Location(tuple(self._titles.values()))

    def place(self, paragraph: Paragraph, progress: float) -> Block:
        if paragraph.heading_level:
            self.enter(paragraph.heading_level, paragraph.text)
        return Block(paragraph.text, progress, self.location, paragraph.heading_level > 0)


def shortened(title: str) -> str:
    line = " ".join(title.split())
    return line if len(line) <= MAX_HEADING_CHARACTERS else line[: MAX_HEADING_CHARACTERS - 1] + "…"
