"""Where the rows of a view stand in relation to the time that a query names."""

from dataclasses import dataclass

import numpy as np

from keepsake.index.items import Query
from keepsake.index.scores import Flags, Rows, Scores, highest
from keepsake.index.view import IndexView
from keepsake.language import intent_of, named_time

_NEAR_SECONDS = 7 * 86_400
_TINY = 1e-6


@dataclass(frozen=True)
class Period:
    phrase: str
    start: float
    end: float

    @classmethod
    def named_in(cls, query: Query, view: IndexView) -> "Period":
        """The likeliest reading of the query's date in or shortly after which anything was said."""
        named = named_time(query.text, query.now.date())
        if named is None:
            return _NEVER
        intent = intent_of(query.text)
        looks_ahead = intent.asks_for_advice and not intent.asks_about_history
        if looks_ahead and all(days.last >= query.now.date() for days in named.readings):
            # "What should I cook tonight?" does not ask what was said today.
            return _NEVER
        phrase = query.text[named.start : named.end]
        periods = [cls(phrase, *days.timestamps(query.now.tzinfo)) for days in named.readings]
        times = view.column("at")
        for slack in (0, _NEAR_SECONDS):
            for period in periods:
                if ((times >= period.start) & (times < period.end + slack)).any():
                    return period
        return periods[0]

    @classmethod
    def of_latest_conversation(cls, view: IndexView) -> "Period":
        times = view.column("at")
        own = times[view.threads == view.threads[times.argmax()]]
        return cls("", max(own.min(), own.max() - _NEAR_SECONDS), own.max() + 1)

    def holds(self, times: Scores) -> Flags:
        return (times >= self.start) & (times < self.end)

    def best_rows(self, view: IndexView, scores: Scores, count: int) -> Rows:
        """The rows of the period that score highest, and the longest among equals."""
        rows = self.holds(view.column("at")).nonzero()[0]
        tie_breaks = (1 + view.relative_lengths[rows]) * _TINY
        return rows[highest(scores[rows] + tie_breaks, count)]

    def just_after(self, times: Scores) -> Scores:
        """Fades from 1 at the period's end: people tell of an event in the days that follow."""
        return _fading(times - self.end)

    def just_before(self, times: Scores) -> Scores:
        return _fading(self.start - 1 - times)


_NEVER = Period("", -1e18, -1e18)
"""Stands in where a query names no time."""


def _fading(seconds: Scores) -> Scores:
    fading: Scores = np.exp(-np.abs(seconds) / _NEAR_SECONDS) * (seconds >= 0)
    return fading
