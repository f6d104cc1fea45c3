"""What every reader produces: pieces of text that know where they stand."""

from dataclasses import dataclass

BLOCK_SEPARATOR = "\n\n"
MAX_HEADING_CHARACTERS = 80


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
        self._titles[level] = _shorten(title)
        self.location = Location(tuple(self._titles.values()))

    def place(self, paragraph: Paragraph, progress: float) -> Block:
        if paragraph.heading_level:
            self.enter(paragraph.heading_level, paragraph.text)
        return Block(paragraph.text, progress, self.location, paragraph.heading_level > 0)


def _shorten(title: str) -> str:
    line = " ".join(title.split())
    return line if len(line) <= MAX_HEADING_CHARACTERS else line[: MAX_HEADING_CHARACTERS - 1] + "…"
