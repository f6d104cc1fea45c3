"""Standing instructions: rules that the user states for the assistant."""

import re

from keepsake.language.english import is_base_verb
from keepsake.language.grammar import finished, third_person
from keepsake.language.word_lists import phrase

_STANDING = phrase(r"^<henceforth>[,:]? (?:please )?|,? <henceforth>$")
_NAME = phrase(
    r"(?:you can |just |always )?(?:call me|address me as|refer to me as|I go by) "
    r"(?!(?:an?|at|on|in|when|if|back|later|tomorrow|crazy|old|maybe|bus|train|car|bike)\b)"
    r"([\w.'’-]+(?: (?-i:[A-Z])[\w'’-]+){0,2})(?:,? not \w+)?$"
)
_ORDER = phrase(
    r"(?:(?P<condition>(?:when(?:ever)?|(?:every|each|any) time) (?:I|you|\w+ing)\b"
    r"[^,]{1,120}), )?+(?:<before_order> )*+"
    r"(?P<adverb>always |never |do not ever |do not |only )?+"
    r"(?P<verb>[a-z]+)(?!<own_verb>)(?P<rest> \S(?s:.*))"
)
_LINKS = {"do not ": "not to ", "do not ever ": "never to ", "never ": "never to "}


def standing_instruction(clause: str) -> str | None:
    """Words that are meant as a rule, as a sentence. None if they have the form of no order."""
    words = re.sub(r"(?i)^to ", "", _STANDING.sub("", clause))
    if name := _NAME.match(words):
        return finished(f"The user wants to be called {name[1][0].upper()}{name[1][1:]}")
    if (order := _ORDER.match(words)) is None:
        return None
    adverb, verb = (order["adverb"] or "").lower(), order["verb"].lower()
    if not (is_base_verb(verb) or phrase("<assistant_verb>").fullmatch(verb)):
        return None
    condition = order["condition"] or ""
    rule = f"{verb}{order['rest']} {condition[:1].lower()}{condition[1:]}"
    link = _LINKS.get(adverb, f"to {adverb}")
    return third_person(rule, opening=f"The user wants the assistant {link}")
