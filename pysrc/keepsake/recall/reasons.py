"""Why a row matched, in words for the user. They quote the query, never the row."""

from datetime import datetime
from itertools import compress
from math import isnan

from keepsake.language import MONTHS
from keepsake.recall.candidates import Ranking

LOOSELY_RELATED = "loosely related"

_SIMILAR_FROM = 0.3
_MOST_WORDS = 4


def reasons_for(verdict: Ranking, candidate: int, now: datetime) -> tuple[str, ...]:
    candidates = verdict.candidates
    similarity = candidates.measured_similarity.item(candidate)
    held = compress(candidates.words.spellings, candidates.presence[:, candidate].tolist())
    words = list(dict.fromkeys(held))
    reasons = ["similar meaning"] if similarity >= _SIMILAR_FROM else []
    if words:
        reasons.append(f"words: {', '.join(words[:_MOST_WORDS])}")
    if verdict.in_period is not None and verdict.in_period[candidate]:
        reasons.append(_said_on(candidates.records["at"][candidate], now))
    reasons += [note for note, holds in verdict.notes.items() if holds[candidate]]
    if not reasons:
        reasons.append("next to a match" if isnan(similarity) else LOOSELY_RELATED)
    return tuple(reasons)


def _said_on(timestamp: float, now: datetime) -> str:
    day = datetime.fromtimestamp(timestamp, now.tzinfo)
    year = "" if day.year == now.year else f" {day.year}"
    return f"said on {day.day} {MONTHS[day.month - 1]}{year}"
