"""One decision for a prompt: could memory change a good answer, and so how much of it goes?"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from keepsake.index.items import Kind
from keepsake.language import intent_of
from keepsake.model.records import Topic
from keepsake.recall.needs import Needs, Risk
from keepsake.recall.speakers import named_speakers

_PLAINLY_PERSONAL = 1.5
_PLAINLY_IMPERSONAL = -3.0
_UNMISTAKABLE = 4.0
_HISTORY_FROM = 0.4
_NEAR_HEALTH_FROM = 0.01
_RISK_FROM_HEALTH = 0.2
"""Each risk's chance is at least this share of the chance that the prompt is about health."""
_FOR_A_KNOWN_NAME = 1.5
_FOR_NEARING_HEALTH = 1.5
_FOR_SPEAKING_OF_SELF = 0.8
"""A bonus towards `BEST_TWO`: "my bees" may need a fact, though it reads as a general question."""
_WEAK_FACT = -1.0
"""The least confidence counted for facts: a personal prompt needs About you even with no match."""
_UNRELATED = -5.0
_WEAK_TURN = -2.0
"""The least confidence counted for related turns: a summary needs them without a close match."""

_ACROSS_LANGUAGES = 0.9
"""A bonus for passages, as one in another language shares no words with its question."""
_QUESTION_MARKS = ("?", "？", "؟")
_WORDS_OF_A_LOOKUP = 14
_FOR_A_TASK = 1.2
_PER_LOG_OF_LENGTH = 2.5
_MOST_UNLIKE = 4.0


class Amount(IntEnum):
    NOTHING = 0
    BEST_TWO = 1
    """Sent in doubt. Two texts cost little if the prompt was impersonal after all."""
    FULL = 2


@dataclass(frozen=True)
class _Bars:
    """Thresholds for the weighted sum of the head's log-odds and the best match's."""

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
    risks: Mapping[Risk, float]
    """The chance that the prompt comes near each."""
    people: Sequence[str] = ()
    """Those whom both the prompt and a fact name."""

    @property
    def is_near_health(self) -> bool:
        return max(self.risks.values()) >= _NEAR_HEALTH_FROM


SEND_EVERY_KIND = Decision(
    dict.fromkeys(Kind, Amount.FULL), is_about_history=True, risks=dict.fromkeys(Risk, 1.0)
)


def decide(
    prompt: str,
    needs: Needs,
    best: Mapping[Kind, float],
    speakers: Collection[str],
    people: Sequence[str],
) -> Decision:
    """`best` holds the confidence of each kind's best match, and `speakers` who is on record."""
    personal, history = dict.fromkeys(Kind, needs.personal), needs.history
    # The head cannot know who is known, and takes a sum over one's own life for an exercise.
    personal[Kind.FACT] += _FOR_A_KNOWN_NAME * bool(people)
    personal[Kind.FACT] += _FOR_NEARING_HEALTH * needs.of(Topic.HEALTH)
    if named_speakers(prompt, speakers):
        personal[Kind.TURN], history = max(needs.personal, _PLAINLY_PERSONAL), 1
    elif intent_of(prompt).is_a_question_about_own_life:
        personal[Kind.TURN] = max(needs.personal, _PLAINLY_PERSONAL)
        history = max(history, _HISTORY_FROM)
    is_about_history = history > _HISTORY_FROM
    amounts = dict.fromkeys(Kind, Amount.NOTHING)
    for kind, confidence in best.items():
        if kind is Kind.FACT:
            confidence = max(confidence, _WEAK_FACT)
        elif kind is Kind.PASSAGE:
            confidence += _ACROSS_LANGUAGES * needs.is_multilingual - _unlike_a_lookup(prompt)
        elif kind is Kind.TURN and (is_about_history or Kind.FACT not in best):
            confidence = max(confidence, _WEAK_TURN) if confidence > _UNRELATED else confidence
        bars = _BARS[kind]
        evidence = bars.head * personal[kind] + bars.history * history + bars.match * confidence
        doubt = _FOR_SPEAKING_OF_SELF * (kind is Kind.FACT and intent_of(prompt).speaks_of_self)
        amounts[kind] = Amount((evidence + doubt > bars.best_two) + (evidence > bars.full))
    # One like prompt in an earlier chat is no reason to send the rest of what was said.
    if Kind.FACT in best:
        is_in_doubt = personal[Kind.TURN] < _PLAINLY_PERSONAL and amounts[Kind.FACT] < Amount.FULL
    else:
        is_in_doubt = personal[Kind.TURN] < _PLAINLY_IMPERSONAL
    is_unmistakable = best.get(Kind.TURN, 0) >= _UNMISTAKABLE and Kind.FACT not in best
    if is_in_doubt and not (is_about_history or is_unmistakable):
        amounts[Kind.TURN] = min(amounts[Kind.TURN], Amount.BEST_TWO)
    least_risk = _RISK_FROM_HEALTH * needs.of(Topic.HEALTH)
    risks = {risk: max(needs.of(risk), least_risk) for risk in Risk}
    return Decision(amounts, is_about_history, risks, people)


def _unlike_a_lookup(prompt: str) -> float:
    """A penalty in log-odds for a task or a long prompt, which resembles some passage by chance."""
    text = prompt.strip()
    is_one_question = "\n" not in text and text.endswith(_QUESTION_MARKS)
    length = max(len(text.split()) / _WORDS_OF_A_LOOKUP, 1)
    return min(
        _FOR_A_TASK * (not is_one_question) + _PER_LOG_OF_LENGTH * math.log(length), _MOST_UNLIKE
    )
