"""Finds the raised and lowered parts of numbers, which a PDF only draws higher or lower."""

import ctypes
import re

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from keepsake.documents.baselines import Baseline, baseline_at, join_runs

_DIGIT = re.compile(r"\d")
_WORD_WITH_DIGIT = re.compile(r"(?<!\S)(?=\S{2,60}(?!\S))[^\s\d]*+\d\S*+")
# In shares of the type's height. TeX lowers an index by 0.15 of the type's size.
_LEAST_SHIFT = 0.1
# Beyond this it is another line, to which a hyphen has joined the word.
_MOST_SHIFT = 0.7
_FULL_SIZE = 0.9


def with_baselines(layer: pdfium.PdfTextPage, line: str, offset: int) -> str:
    """`offset` is the line's in the page's text."""
    if not _DIGIT.search(line):
        return line
    start = raw.FPDFText_GetCharIndexFromTextIndex(layer.raw, offset)

    def is_one_piece(index: int, text: str) -> bool:
        """What is drawn in one piece has one baseline, which spares measuring each character."""
        return bool(raw.FPDFText_CountRects(layer.raw, index, len(text)) <= 1)

    def rewritten(word: re.Match[str]) -> str:
        index = start + word.start()
        if is_one_piece(index, word[0]):
            return word[0]
        return join_runs(zip(word[0], _baselines(layer, index, len(word[0])), strict=True))

    if start < 0 or is_one_piece(start, line.rstrip()):
        return line
    return _WORD_WITH_DIGIT.sub(rewritten, line)


def _baselines(layer: pdfium.PdfTextPage, start: int, count: int) -> list[Baseline]:
    rotation = layer.page.get_rotation()
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    measures = []
    for index in range(start, start + count):
        raw.FPDFText_GetCharOrigin(layer.raw, index, x, y)
        raw.FPDFText_GetLooseCharBox(layer.raw, index, box)
        level = {0: y.value, 90: -x.value, 180: -y.value, 270: x.value}[rotation]
        measures.append((level, box.right - box.left if rotation % 180 else box.top - box.bottom))
    tallest = max(height for _, height in measures)
    base = next((level for level, height in measures if height >= _FULL_SIZE * tallest), 0)
    least, most = _LEAST_SHIFT * tallest, _MOST_SHIFT * tallest
    shifts = (level - base for level, _ in measures)
    return [baseline_at(shift if least < abs(shift) < most else 0) for shift in shifts]
