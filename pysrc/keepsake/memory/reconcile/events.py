"""Events that change a state: "left Initech" says as much as "does not work at Initech"."""

import re

from keepsake.memory.english import any_of, phrase
from keepsake.memory.reconcile.values import DATE

_WHEN = phrase(
    rf" (?:(?:in|on) (?:{DATE}|\d{{4}})|(?:a while|years|long) ago|recently|for good|completely)$"
)
_WHO = r"(?P<who>the user(?:'s team)?)(?: (?:has|just|recently|finally|now))*"
_NAME = r"(?P<what>(?-i:[A-Z])[\w&.'-]*(?: (?-i:[A-Z])[\w&.'-]*)*)"
_DRINK = any_of("coffee tea caffeine alcohol beer wine soda")
_FOOD = any_of("meat beef pork fish sugar dairy gluten")
_STATES = (
    (
        rf"{_WHO} (?:switched|migrated|(?<=team )moved)(?: over| away)? from (?P<what>.+?) to .+",
        "does not use",
    ),
    (
        rf"{_WHO} (?:left|quit|(?:resigned|retired) from|(?:left|quit|lost) their job at"
        rf"|(?:was|got) (?:laid off|fired|let go) (?:from|by)) {_NAME}",
        "does not work at",
    ),
    (rf"{_WHO} moved (?:out of|away from) {_NAME}", "does not live in"),
    (rf"{_WHO} (?:sold|gave away|got rid of) their (?P<what>[a-z]+)", "does not have a"),
    (rf"{_WHO} (?:quit|gave up|given up|cut out) (?P<what>{_DRINK})", "does not drink"),
    (rf"{_WHO} (?:quit|gave up|given up|cut out) (?P<what>{_FOOD})", "does not eat"),
    (rf"{_WHO} (?:quit|stopped|gave up|given up) (?P<what>\w+ing\b.*)", "quit"),
    (rf"{_WHO} got (?P<what>married|engaged|divorced)", "is"),
)
_EVENTS = [(phrase(pattern), state) for pattern, state in _STATES]
_MOVE = phrase(r"\b(?:moved|relocated|became)\b")


def resulting_state(sentence: str) -> str | None:
    """What holds after the event that a sentence tells, if it is of a known kind."""
    undated = _WHEN.sub("", sentence.replace("’", "'").rstrip(".! "))
    for pattern, state in _EVENTS:
        if match := pattern.fullmatch(undated):
            return f"{match['who']} {state} {match['what']}"
    return None


def year_of_event(sentence: str) -> int | None:
    year = re.search(r"\b(?:in|on) (?:\w+ ){0,5}((?:19|20)\d\d)\b", sentence)
    return int(year[1]) if year and (_MOVE.search(sentence) or resulting_state(sentence)) else None
