"""From pictures to blocks: finds the way up and the language, and keeps the lines that read."""

import asyncio
from contextlib import suppress
from itertools import groupby, pairwise

import chardet

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import Block, Omission, Piece, Scan
from keepsake.documents.formats.recognised import (
    LEGIBLE,
    SURE,
    RecognisedLine,
    accented_words,
    are_level,
    confidence,
    parse_lines,
    sure_letters,
    table_bands,
)
from keepsake.documents.formats.straightening import (
    cuts,
    evenly_lit,
    line_angle,
    turned,
    without_rules,
)
from keepsake.documents.formats.typesetting import undo_typesetting
from keepsake.errors import DocumentError, KeepsakeError, ServiceError
from keepsake.pacing import OnProgress
from keepsake.ports import Pixels, Recogniser

LANGUAGES = {"en": "eng", "de": "deu", "es": "spa", "fr": "fra", "it": "ita", "pt": "por"}
"""Tesseract's name for each language whose data the site carries."""

_UNREADABLE = "pictures in which no text could be recognised"
_NOT_LOADED = "scans, as text recognition could not be loaded"
_BLURRED = "lines too unclear to recognise"

_LEAST_LETTERS = 3
_WORDS_THAT_TELL_LANGUAGE = 6
_DOUBTFUL = 90
_SAMPLE_PIXELS = 200
_SHARE_KEPT = 0.95
"""How much of a table's text its second reading must find to be preferred."""
# Tesseract's page segmentation modes.
_FIND_COLUMNS = 3
_READ_ACROSS = 6


class ScanReader:
    """Reads one file's scans. A scan that fails is named, and does not cost the others."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._language = LANGUAGES["en"]
        self._count = 0
        self.refusal: KeepsakeError = refusals.nothing_recognised()
        """What to say if the file gives no text at all."""

    async def read(self, scan: Scan, report: OnProgress) -> list[Piece]:
        self._count += 1
        limits.check_count(self._count, limits.MAX_SCANS, "scanned pages")
        try:
            if not isinstance(self.refusal, ServiceError):
                async with asyncio.timeout(limits.MAX_SCAN_SECONDS):
                    return await self._read(scan, report)
        except TimeoutError:
            self.refusal = refusals.too_large("recognising one page of it takes too long")
        except (DocumentError, ServiceError) as error:
            self.refusal = error
        kind = _NOT_LOADED if isinstance(self.refusal, ServiceError) else _UNREADABLE
        return [Omission(kind, str(scan.location))]

    async def _read(self, scan: Scan, report: OnProgress) -> list[Piece]:
        picture = scan.picture
        if isinstance(picture, bytes):
            picture = await self._recogniser.decode(picture, report)
        pixels = evenly_lit(picture)
        angle = line_angle(pixels)
        if angle is None:
            return []
        lines, pixels = await self._find_way_up(pixels, angle, report)
        if confidence(lines) >= LEGIBLE:
            lines = await self._in_own_language(lines, pixels, report)
            lines = await self._with_tables_in_rows(lines, pixels, report)
        return _pieces(lines, scan)

    async def _recognise(
        self, pixels: Pixels, language: str, report: OnProgress
    ) -> list[RecognisedLine]:
        """Tesseract uses one core, so a full page is read in two halves at once."""

        async def read(top: int, bottom: int) -> list[RecognisedLine]:
            part = pixels[top:bottom]
            return parse_lines(
                await self._recogniser.recognise(part, language, _FIND_COLUMNS, report), top
            )

        parts = await asyncio.gather(*(read(*span) for span in pairwise(cuts(pixels))))
        return [line for part in parts for line in part]

    async def _find_way_up(
        self, pixels: Pixels, angle: float, report: OnProgress
    ) -> tuple[list[RecognisedLine], Pixels]:
        """Lines look the same upside down, so each way up is tried until one reads."""
        tries = []
        for turn in (0, 180, 90, 270):
            picture = without_rules(turned(pixels, angle + turn))
            found = await self._recognise(picture, self._language, report)
            lines = found if are_level(found) else []
            tries.append((lines, picture))
            if confidence(lines) >= SURE:
                break
        return max(tries, key=lambda each: sure_letters(each[0]))

    async def _in_own_language(
        self, lines: list[RecognisedLine], pixels: Pixels, report: OnProgress
    ) -> list[RecognisedLine]:
        """Tell the language from a first reading, and read again with its data if better."""
        text = " ".join(line.text for line in lines)
        language = LANGUAGES.get(chardet.detect(text.encode())["language"] or "", self._language)
        if language == self._language or len(text.split()) < _WORDS_THAT_TELL_LANGUAGE:
            return lines
        # Names and lists pass for any language, so the most doubtful lines are tried first.
        doubtful = max(lines, key=lambda line: sum(score < _DOUBTFUL for _, score in line.words))
        sample = pixels[max(0, doubtful.top - _SAMPLE_PIXELS) : doubtful.bottom + _SAMPLE_PIXELS]
        # With no network, the first reading is better than none.
        with suppress(ServiceError):
            tried = await self._recognise(sample, language, report)
            if accented_words(tried) - accented_words(lines):
                again = await self._recognise(pixels, language, report)
                if confidence(again) > confidence(lines):
                    self._language, lines = language, again
        return lines

    async def _with_tables_in_rows(
        self, lines: list[RecognisedLine], pixels: Pixels, report: OnProgress
    ) -> list[RecognisedLine]:
        """Read tables again, across. Tesseract reads column by column, and misses narrow ones."""
        for top, bottom, cells in list(table_bands(lines, len(pixels))):
            band = pixels[top:bottom]
            table = await self._recogniser.recognise(band, self._language, _READ_ACROSS, report)
            rows = parse_lines(table, top)
            if sure_letters(rows) >= _SHARE_KEPT * sure_letters(cells):
                first, replaced = lines.index(cells[0]), set(cells)
                lines[first:] = rows + [line for line in lines[first:] if line not in replaced]
        return lines


def _pieces(lines: list[RecognisedLine], scan: Scan) -> list[Piece]:
    legible = [line for line in lines if confidence([line]) >= LEGIBLE]
    if confidence(lines) < LEGIBLE:
        # Among much that is not text, a stray word or two scores well by chance.
        legible = [line for line in legible if confidence([line]) >= SURE and len(line.words) > 2]
    if sure_letters(legible) < _LEAST_LETTERS:
        return [Omission(_UNREADABLE, str(scan.location))]
    pieces: list[Piece] = []
    for _, paragraph in groupby(legible, lambda line: line.paragraph):
        text = undo_typesetting("\n".join(line.text for line in paragraph))
        pieces.append(Block(text, scan.progress, scan.location, is_recognised=True))
    if len(legible) < len(lines):
        pieces.append(Omission(_BLURRED, str(scan.location)))
    return pieces
