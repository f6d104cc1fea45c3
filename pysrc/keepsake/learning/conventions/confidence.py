"""How sure Keepsake is of a convention, and so whether it applies.

Confidence starts undecided. Each signal closes part of the gap to 1 or to 0, so later signals
outweigh earlier ones, and between signals it drifts back towards undecided.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from keepsake.model.records import Convention, Cue, Signal, State

UNDECIDED = 0.5
THRESHOLD = 0.55
HALF_LIFE = timedelta(days=180)

# What the user says outright settles the matter at once, whatever came before. An edit only hints.
_PULL = {Cue.CORRECTION: 0.6, Cue.REVIEW: 0.6, Cue.EDIT: 0.4}


class ConventionStatus(StrEnum):
    AWAITING_APPROVAL = "awaiting approval"
    ACTIVE = "active"
    FADED = "faded"
    REJECTED = "rejected"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Step:
    signal: Signal
    before: float
    after: float


def history(convention: Convention) -> list[Step]:
    steps: list[Step] = []
    for signal in convention.signals:
        before = _drifted(steps[-1], signal.at) if steps else UNDECIDED
        steps.append(Step(signal, before, before + _PULL[signal.cue] * (signal.accepted - before)))
    return steps


def confidence(convention: Convention, now: datetime) -> float:
    return _drifted(history(convention)[-1], now)


def status(convention: Convention, now: datetime) -> ConventionStatus:
    if convention.state is not State.LIVE:
        return ConventionStatus.AWAITING_APPROVAL
    if convention.ignored:
        return ConventionStatus.IGNORED
    if confidence(convention, now) >= THRESHOLD:
        return ConventionStatus.ACTIVE
    return ConventionStatus.FADED if convention.signals[-1].accepted else ConventionStatus.REJECTED


def accepted_at(convention: Convention) -> datetime:
    accepted = (signal.at for signal in convention.signals if signal.accepted)
    return max(accepted, default=convention.said_at)


def in_force(conventions: Iterable[Convention], now: datetime) -> list[Convention]:
    """One active convention a topic. Across levels and scopes, the latest word on it decides."""
    by_topic: dict[str, Convention] = {}
    for convention in sorted(conventions, key=lambda each: each.signals[-1].at):
        standing, leader = status(convention, now), by_topic.get(convention.topic)
        if standing is ConventionStatus.ACTIVE:
            if leader is None or accepted_at(convention) >= accepted_at(leader):
                by_topic[convention.topic] = convention
        elif standing is ConventionStatus.REJECTED and leader and leader.text == convention.text:
            del by_topic[convention.topic]
    return list(by_topic.values())


def _drifted(step: Step, until: datetime) -> float:
    half_lives = max((until - step.signal.at) / HALF_LIFE, 0)
    return UNDECIDED + (step.after - UNDECIDED) * float(0.5**half_lives)
