"""Prepares a picture for recognition: dark text on even white, in level lines."""

import math

import numpy as np
from numpy.typing import NDArray

from keepsake.ports import Pixels

_WHITE = 255
_TILE = 48
# Measuring every third pixel each way finds the same paper and the same lines.
_STEP = 3
_INK_SHARE = 0.6
"""Ink is darker than this share of the paper's brightness."""
_DARKEST_PAPER = 0.3
_MAX_INK_POINTS = 20_000
# A rule is at least two steps long, which no thin stroke of a letter is.
_RULE_STEP = 56
_THICKEST_RULE = 7
# About 200 words. The other three are in pixels.
_INK_WORTH_HALVING = 60_000
_FEW_LINES = 200
_LINE_GAP = 7
_NARROWEST_GUTTER = 24
_ANGLES = np.arange(-45, 135, 0.5)
# Tesseract follows lines that slope by less, and turning a picture blurs it.
_HARMLESS_DEGREES = 1.5


def evenly_lit(pixels: Pixels) -> Pixels:
    """Divide by the paper's brightness around each pixel, which removes a photo's shadows."""
    sample = pixels[::_STEP, ::_STEP]
    darkest, usual, lightest = np.percentile(sample[::2, ::2], (0.05, 50, 99.95))
    if lightest - usual > 2 * (usual - darkest):
        pixels, sample = _WHITE - pixels, _WHITE - sample
    starts = [np.arange(0, length, _TILE // _STEP) for length in sample.shape]
    paper = np.maximum.reduceat(np.maximum.reduceat(sample, starts[0], 0), starts[1], 1)
    if np.percentile(paper, 5) > 0.9 * _WHITE:
        return pixels
    gain = _WHITE / np.maximum(paper, max(1, _DARKEST_PAPER * paper.max()), dtype=np.float32)
    lit = np.empty_like(pixels)
    for index, gains in enumerate(gain):
        rows = slice(index * _TILE, (index + 1) * _TILE)
        lit[rows] = np.minimum(pixels[rows] * gains.repeat(_TILE)[: lit.shape[1]], _WHITE)
    return lit


def line_angle(pixels: Pixels) -> float | None:
    """The degrees by which lines of text run downhill, from -45 to 135. None if it is blank.

    Seen along its lines, a page's ink falls into the sharpest stripes.
    """
    sample = pixels[::_STEP, ::_STEP]
    is_ink = sample < max(_INK_SHARE * _WHITE, (int(sample.min()) + _WHITE) / 2 - _TILE / 2)
    # Only the edges of ink count, so that a dark border or photo weighs little.
    rows, columns = np.nonzero(is_ink[1:, 1:] & ~(is_ink[:-1, 1:] & is_ink[1:, :-1]))
    if not len(rows):
        return None
    step = len(rows) // _MAX_INK_POINTS + 1
    rows, columns = rows[::step], columns[::step]

    def sharpness(degrees: float) -> float:
        across = rows * math.cos(math.radians(degrees)) - columns * math.sin(math.radians(degrees))
        stripes = np.bincount(((across - across.min()) / 2).astype(np.intp))
        return float(np.square(np.diff(stripes, prepend=0, append=0), dtype=np.float64).sum())

    return float(max(_ANGLES, key=sharpness))


def turned(pixels: Pixels, degrees: float) -> Pixels:
    """Turn anticlockwise: by quarters, and the rest in three shears (Paeth, 1986)."""
    quarters = round(degrees / 90)
    pixels, rest = np.rot90(pixels, quarters), math.radians(degrees - 90 * quarters)
    if abs(rest) > math.radians(_HARMLESS_DEGREES):
        slope = math.tan(rest / 2)
        pixels = _sheared(_sheared(_sheared(pixels, slope).T, -math.sin(rest)).T, slope)
    return np.ascontiguousarray(pixels)


def without_rules(pixels: Pixels) -> Pixels:
    """Erase long, thin lines. Tesseract takes a table with borders for a drawing."""
    is_ink, cleaned = pixels < _INK_SHARE * _WHITE, pixels.copy()
    for ink, view in ((is_ink, cleaned), (is_ink.T, cleaned.T)):
        steps = ink.shape[1] // _RULE_STEP
        stretches = ink[:, : steps * _RULE_STEP].reshape(len(ink), steps, _RULE_STEP)
        full = np.asarray(stretches.all(axis=2))
        is_long = full[:, :-1] & full[:, 1:]
        for row, step in np.argwhere(is_long & ~_is_thick(is_long)).tolist():
            # With its blurred edges, and its ends within the steps on either side.
            start = max(0, step - 1) * _RULE_STEP
            view[max(0, row - 2) : row + 3, start : (step + 3) * _RULE_STEP] = _WHITE
    return cleaned


def _is_thick(is_long: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Flags ink that is too thick for a rule, such as large letters and dark areas."""
    thick: NDArray[np.bool_] = np.roll(is_long, _THICKEST_RULE, 0) | np.roll(
        is_long, -_THICKEST_RULE, 0
    )
    return thick


def cuts(pixels: Pixels) -> list[int]:
    """The top, the bottom and, for a full page of one column, a gap between lines halfway."""
    is_ink = pixels[:, ::_STEP] < _INK_SHARE * _WHITE
    ink = is_ink.sum(axis=1)
    if ink.sum() > _INK_WORTH_HALVING:
        middle = int(np.searchsorted(ink.cumsum(), ink.sum() / 2))
        near = slice(max(0, middle - _FEW_LINES), middle + _FEW_LINES)
        blank = near.start + np.flatnonzero(np.convolve(ink[near], np.ones(_LINE_GAP), "same") == 0)
        widest_gap = np.diff(np.flatnonzero(is_ink[near].any(axis=0))).max(initial=0) * _STEP
        if len(blank) and widest_gap < _NARROWEST_GUTTER:
            return [0, int(blank[np.abs(blank - middle).argmin()]), len(pixels)]
    return [0, len(pixels)]


def _sheared(pixels: Pixels, slope: float) -> Pixels:
    height, width = pixels.shape
    shifts = np.rint(np.arange(height) * slope).astype(np.intp)
    shifts -= shifts.min()
    sheared = np.full((height, width + shifts.max()), _WHITE, np.uint8)
    for row, shift in enumerate(shifts):
        sheared[row, shift : shift + width] = pixels[row]
    inked = np.flatnonzero(sheared.min(axis=0) < _WHITE)
    return sheared[:, max(0, inked[0] - _TILE) : inked[-1] + _TILE] if len(inked) else sheared
