"""Tells a model's inline `<think>` block from its answer, however the chunks divide the tags."""

from dataclasses import dataclass
from enum import Enum, auto

_OPENING = "<think>"
_CLOSING = "</think>"


@dataclass(frozen=True, slots=True)
class Delta:
    """The next piece of a reply, or of the reasoning before it."""

    text: str
    reasoning: bool = False
    is_cut: bool = False
    """The model reached its limit of tokens here. Such a piece is the last, and has no text."""


class _ThinkingStage(Enum):
    BEFORE = auto()
    THINKING = auto()
    ANSWERING = auto()


class ThinkingSplitter:
    """Only a block before the answer is reasoning: an answer may well discuss the tag."""

    def __init__(self) -> None:
        self._stage = _ThinkingStage.BEFORE
        self._held = ""

    def feed(self, text: str) -> list[Delta]:
        self._held += text
        deltas = []
        stage = None
        while stage is not self._stage:
            stage = self._stage
            deltas.append(self._take())
        return [delta for delta in deltas if delta.text]

    def finish(self) -> list[Delta]:
        """What looked like the start of a tag and was not."""
        return [Delta(self._held, self._stage is _ThinkingStage.THINKING)] if self._held else []

    def _take(self) -> Delta:
        if self._stage is _ThinkingStage.THINKING:
            return Delta(self._take_reasoning(), reasoning=True)
        if self._stage is _ThinkingStage.BEFORE:
            self._look_for_opening()
            return Delta("")
        answer, self._held = self._held, ""
        return Delta(answer)

    def _look_for_opening(self) -> None:
        self._held = self._held.lstrip()
        if self._held.startswith(_OPENING):
            self._stage, self._held = _ThinkingStage.THINKING, self._held.removeprefix(_OPENING)
        elif not _OPENING.startswith(self._held):
            self._stage = _ThinkingStage.ANSWERING

    def _take_reasoning(self) -> str:
        reasoning, closed, after = self._held.partition(_CLOSING)
        if closed:
            self._stage, self._held = _ThinkingStage.BEFORE, after
            return reasoning
        tail = reasoning[reasoning.rfind("<") :]
        self._held = tail if _CLOSING.startswith(tail) else ""
        return reasoning.removesuffix(self._held)
