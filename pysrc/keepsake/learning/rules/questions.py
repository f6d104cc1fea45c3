"""Parting what a sentence tells from what it asks."""

import re

from keepsake.language.english import QUOTED, any_of, phrase

_ASKING = any_of("is are am was do does did can could should would will")
_REQUEST = any_of(
    """give tell show help suggest recommend write explain find list make create plan draft send
    generate describe provide fix"""
)
_QUESTION = phrase(
    rf"(?:^|(?:[,;:—–]| -| and| but| so)+ ?| )(?:"
    rf"(?:what|how|where|which|why|who)(?:['’]?s\b| (?:\w+ ){{0,2}}?{_ASKING} (?:I|you|we)\b)"
    rf"|(?:what|how) (?:is|are|about)\b|(?:can|could|would|will|do) you\b|please\b"
    rf"|(?:should|can|could|do) I\b|(?:is|are) there\b"
    rf"|(?!give|make){_REQUEST} me (?:an?|some|the|how|what)\b"
    rf"|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations|thoughts)\b)"
    rf"|(?:[,;—–]| -| so)+ (?:so )?{_REQUEST} (?:me|an?|some|the|something)\b"
    r"|, (?:what|how|quick question|remind me|help$)\b"
    r"|,? so (?:keep|be|use|avoid|skip|make|go easy|no)\b"
)
_QUESTION_AFTER_PAUSE = phrase(
    rf"(?:[,;—–]| -| so| but| and)+ ?(?:what|how|where|which|why|who|when|any|got|{_ASKING})\b"
)
_OPENS_QUESTION = phrase(
    rf"(?:what|how|where|which|why|who)\b|(?:{_ASKING}|have|when \w+) (?:I|you|we|it|my|there)\b"
)
_NO_ROLE = any_of(r"result rule example aside test start \w+_step follow child kid")
# The reason given for a request is a fact of its own: "As a nurse, I need a shift planner".
_REASON_BEFORE = phrase(
    rf"(?:as (?:(?P<role>an? (?!{_NO_ROLE})[^,]+)"
    r"|someone with (?P<condition>[^,]+))(?=,.*\b(?:I|me|my)\b)(?!.*\byour\b)"
    r"|(?:since|as|because|given that) (?P<fact>I [^,]+)), "
    rf"(?:I (?:need|want|would like|am looking)|what|how|which|where|please|{_ASKING}|{_REQUEST})\b"
)
# After "if" or "saying", the "I" belongs to the task: "Write a note saying sorry, I am ill".
_REASON_AFTER = phrase(
    rf"(?:please )?(?:what|how|where|which|any|{_ASKING}|{_REQUEST}|use|keep|stop|no|I need)\b"
    r"(?:(?!\b(?:if|when|say\w*|that|like|tell\w* (?!me)|mean|with the)\b)[^\"“:])+?"
    r"(?:[,;]| [—–-]|,? (?:because|since|given that)) (?P<fact>(?:I|my) [^?]+)\?*"
)
_STANDING_ORDER = phrase(r"(?:when(?:ever)? I ask|from now on|going forward|always)\b[^?]*")


def without_request(text: str) -> str:
    if _STANDING_ORDER.fullmatch(text):
        return text
    if reason := _REASON_BEFORE.match(text):
        if reason["condition"]:
            return f"I have {reason['condition']}"
        return reason["fact"] or f"I am {reason['role']}"
    if reason := _REASON_AFTER.fullmatch(text):
        return _before_question(reason["fact"])
    return _before_question(text)


def _before_question(text: str) -> str:
    if _OPENS_QUESTION.match(text):
        return ""
    text = re.sub(r"(?i)^please,? |,? please\W*$", "", text)
    asks = text.rstrip("!").endswith(("?", "？"))
    unquoted = re.sub(QUOTED, lambda quoted: "_" * len(quoted[0]), text)
    found = [_QUESTION.search(unquoted), _QUESTION_AFTER_PAUSE.search(unquoted) if asks else None]
    if starts := [match.start() for match in found if match]:
        return text[: min(starts)]
    return "" if asks else text
