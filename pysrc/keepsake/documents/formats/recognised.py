"""The lines that Tesseract found, and where among them a table may stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, median

# Tesseract's confidence, of 100. Clean print scores about 95, and what is not text under 50.
SURE = 75
LEGIBLE = 55

# Columns of Tesseract's TSV.
_TOP, _WIDTH, _HEIGHT, _CONFIDENCE, _TEXT = range(7, 12)
_WORD_LEVEL = "5"
# In characters. Even a newspaper's column has lines longer than a usual cell.
_PROSE_LINE = 35
_USUAL_CELL = 16
_LEAST_CELLS = 3


@dataclass(frozen=True, slots=True)
class RecognisedLine:
    paragraph: tuple[int, ...]
    top: int
    bottom: int
    width: int
    words: tuple[tuple[str, float], ...]
    """Each with its confidence."""

    @property
    def text(self) -> str:
        return " ".join(word for word, _ in self.words)


def parse_lines(table: str, top: int = 0) -> list[RecognisedLine]:
    """From the TSV of a picture, or of a band of it that starts at `top`."""
    rows = (row.split("\t") for row in table.splitlines())
    words = (row for row in rows if row[0] == _WORD_LEVEL and row[-1].strip())
    lines = []
    for (block, paragraph, _), group in groupby(words, lambda row: row[2:5]):
        line = list(group)
        lines.append(
            RecognisedLine(
                (top, int(block), int(paragraph)),
                top + min(int(row[_TOP]) for row in line),
                top + max(int(row[_TOP]) + int(row[_HEIGHT]) for row in line),
                sum(int(row[_WIDTH]) for row in line),
                tuple((row[_TEXT].strip(), float(row[_CONFIDENCE])) for row in line),
            )
        )
    return lines


def are_level(lines: Sequence[RecognisedLine]) -> bool:
    """Whether the lines run across the picture. Tesseract also reads upright ones, out of order."""
    return sum(line.width for line in lines) > sum(line.bottom - line.top for line in lines)


def confidence(lines: Sequence[RecognisedLine]) -> float:
    words = [word for line in lines for word in line.words]
    return fmean([score for _, score in words], [len(text) for text, _ in words]) if words else 0


def sure_letters(lines: Sequence[RecognisedLine]) -> int:
    sure = (text for line in lines for text, score in line.words if score >= SURE)
    return sum(map(str.isalnum, "".join(sure)))


def accented_words(lines: Sequence[RecognisedLine]) -> set[str]:
    sure = (text for line in lines for text, score in line.words if score >= SURE)
    return {text for text in sure if not "".join(filter(str.isalpha, text)).isascii()}


def table_bands(
    lines: Sequence[RecognisedLine], height: int
) -> Iterator[tuple[int, int, list[RecognisedLine]]]:
    """The top, the bottom and the lines of each stretch between prose that has only short lines."""
    prose = sorted((line.top, line.bottom) for line in lines if len(line.text) >= _PROSE_LINE)
    start = 0
    for top, bottom in [*prose, (height, height)]:
        cells = [line for line in lines if start <= line.top and line.bottom <= top]
        if len(cells) >= _LEAST_CELLS and median(len(each.text) for each in cells) <= _USUAL_CELL:
            yield start, top, cells
        start = max(start, bottom)
