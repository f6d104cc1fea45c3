"""From a picture to blocks: finds the way up, has it recognised, and keeps the lines that read."""

import asyncio
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Block, Omission, Piece, Scan
from keepsake.documents.formats.straightening import evenly_lit, line_angle, turned
from keepsake.documents.formats.typesetting import undo_typesetting
from keepsake.pacing import OnProgress
from keepsake.ports import Pixels, Recogniser

UNREADABLE = "pictures in which no text could be recognised"
_BLURRED = "lines too unclear to recognise"

# Tesseract's confidence, of 100. Clean print scores about 95, and what is not text under 50.
_SURE = 75
_LEGIBLE = 55
_WORD_LEVEL = "5"
_LEAST_LETTERS = 3


@dataclass(frozen=True, slots=True)
class _Word:
    paragraph: tuple[str, str]
    line: str
    left: int
    top: int
    width: int
    height: int
    confidence: float
    text: str


async def read_scan(scan: Scan, recogniser: Recogniser, report: OnProgress) -> list[Piece]:
    try:
        async with asyncio.timeout(limits.MAX_SCAN_SECONDS):
            picture = scan.picture
            if isinstance(picture, bytes):
                picture = await recogniser.decode(picture, report)
            words = await _read_upright(evenly_lit(picture), recogniser, report)
    except TimeoutError:
        raise refusals.too_large("recognising one page of it takes too long") from None
    if words is None:
        return []
    lines = [list(line) for _, line in groupby(words, lambda word: (word.paragraph, word.line))]
    legible = [line for line in lines if _confidence(line) >= _LEGIBLE]
    if _confidence(words) < _LEGIBLE:
        legible = [line for line in legible if _confidence(line) >= _SURE and len(line) > 2]
    if _letters([word for line in legible for word in line]) < _LEAST_LETTERS:
        return [Omission(UNREADABLE, str(scan.location))]
    pieces: list[Piece] = []
    for _, paragraph in groupby(legible, lambda line: line[0].paragraph):
        text = "\n".join(" ".join(word.text for word in line) for line in paragraph)
        pieces.append(
            Block(undo_typesetting(text), scan.progress, scan.location, is_recognised=True)
        )
    if len(legible) < len(lines):
        pieces.append(Omission(_BLURRED, str(scan.location)))
    return pieces


async def _read_upright(
    pixels: Pixels, recogniser: Recogniser, report: OnProgress
) -> list[_Word] | None:
    """Lines look the same upside down, so each way up is tried until one reads. None if blank."""
    angle = line_angle(pixels)
    if angle is None:
        return None
    best: list[_Word] = []
    for turn in (0, 180, 90, 270):
        words = _words(await recogniser.recognise(turned(pixels, angle + turn), report))
        best = max(best, words, key=_sure_letters)
        if _confidence(words) >= _SURE:
            break
    return best


def _words(table: str) -> list[_Word]:
    """From Tesseract's TSV, which has a row for each block, paragraph, line and word."""
    rows = (row.split("\t") for row in table.splitlines())
    return [
        _Word((row[2], row[3]), row[4], *map(int, row[6:10]), float(row[10]), row[11].strip())
        for row in rows
        if row[0] == _WORD_LEVEL and row[-1].strip()
    ]


def _confidence(words: list[_Word]) -> float:
    lengths = [len(word.text) for word in words]
    return fmean((word.confidence for word in words), lengths) if words else 0


def _letters(words: list[_Word]) -> int:
    return sum(letter.isalnum() for word in words for letter in word.text)


def _sure_letters(words: list[_Word]) -> int:
    return _letters([word for word in words if word.confidence >= _SURE])
