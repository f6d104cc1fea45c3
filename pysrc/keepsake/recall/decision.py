"""One decision for a prompt: could memory change a good answer, and so how much of it goes?"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum

from keepsake.embedding.minilm import MODEL, MULTILINGUAL_MODEL
from keepsake.index.items import Kind
from keepsake.language import intent_of
from keepsake.model.records import Topic
from keepsake.recall.needs import Needs
from keepsake.recall.speakers import named_speakers

_PLAINLY_PERSONAL = 1.5
_PLAINLY_IMPERSONAL = -3.0
_UNMISTAKABLE = 4.0
_HISTORY_FROM = 0.4
_NEAR_HEALTH_FROM = {MODEL: 0.07, MULTILINGUAL_MODEL: 0.14}
"""Low, since a missed allergy costs more than one sent for nothing. The second head is vaguer."""


class Amount(IntEnum):
    NOTHING = 0
    BEST_TWO = 1
    """In doubt. They cost little if the prompt was impersonal after all."""
    FULL = 2


@dataclass(frozen=True)
class _Bars:
    """For the sum of the head's log-odds and the best match's, each with its weight."""

    head: float
    match: float
    best_two: float
    full: float
    history: float = 0.0
    """For the chance that the prompt asks about an earlier chat or a document."""


# A document can answer any question, so for passages the match counts most.
_BARS = {
    Kind.FACT: _Bars(head=1.0, match=0.4, best_two=-1.5, full=0.2),
    Kind.TURN: _Bars(head=0.8, match=1.0, best_two=-2.5, full=-2.0, history=3.5),
    Kind.PASSAGE: _Bars(head=0.15, match=1.0, best_two=-2.2, full=-1.8, history=1.0),
}


@dataclass(frozen=True)
class Decision:
    amounts: Mapping[Kind, Amount]
    is_about_history: bool
    is_near_health: bool
    """Whether the prompt comes near food, health, exercise or travel."""


SEND_EVERY_KIND = Decision(
    dict.fromkeys(Kind, Amount.FULL), is_about_history=True, is_near_health=True
)


def decide(
    prompt: str, needs: Needs, best: Mapping[Kind, float], speakers: Collection[str]
) -> Decision:
    """`best` holds the confidence of each kind's best match, and `speakers` who is on record."""
    personal, history = dict.fromkeys(Kind, needs.personal), needs.history
    # The head cannot know who has spoken, and takes a sum over one's own life for an exercise.
    if named_speakers(prompt, speakers):
        personal[Kind.TURN], history = max(needs.personal, _PLAINLY_PERSONAL), 1
    elif intent_of(prompt).is_a_question_about_own_life:
        personal[Kind.TURN] = max(needs.personal, _PLAINLY_PERSONAL)
        history = max(history, _HISTORY_FROM)
    amounts = dict.fromkeys(Kind, Amount.NOTHING)
    for kind, confidence in best.items():
        bars = _BARS[kind]
        evidence = bars.head * personal[kind] + bars.history * history + bars.match * confidence
        amounts[kind] = Amount((evidence > bars.best_two) + (evidence > bars.full))
    is_about_history = history > _HISTORY_FROM
    # One like prompt in an earlier chat is no reason to send the rest of what was said.
    doubt_below = _PLAINLY_PERSONAL if Kind.FACT in best else _PLAINLY_IMPERSONAL
    is_in_doubt = personal[Kind.TURN] < doubt_below and amounts[Kind.FACT] < Amount.FULL
    if is_in_doubt and not is_about_history and best.get(Kind.TURN, 0) < _UNMISTAKABLE:
        amounts[Kind.TURN] = min(amounts[Kind.TURN], Amount.BEST_TWO)
    is_near_health = needs.of(Topic.HEALTH) >= _NEAR_HEALTH_FROM[needs.model]
    return Decision(amounts, is_about_history, is_near_health)
