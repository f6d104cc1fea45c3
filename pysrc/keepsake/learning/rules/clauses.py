"""Cutting a sentence into the clauses that can each be a memory."""

import re
from dataclasses import dataclass

from keepsake.language.english import QUOTED, any_of, phrase, spelled_out
from keepsake.learning.rules.questions import without_request
from keepsake.learning.rules.speech import made_explicit, repaired

_FILLER = any_of(
    r"""hi hey hello there oh ok okay well so and but also plus yes yeah yep sure anyway btw fyi ps
    by_the_way honestly personally frankly basically thanks thank_you sorry great cool lol um hmm
    ugh wow (?:it_)?turns_out for_context for_the_record for_reference just_so_you_know to_be_honest
    in_general good_morning note_that please_note_that please_note you_should_know_that
    you_should_know as_you_know however unfortunately sadly luckily fortunately additionally
    guess_what good_news for_your_information \d\d_?[mf](?=,)"""
)
_CORRECTING = (
    r"(?:no|nope|wrong|incorrect|not quite)(?=\s*[,.!—–-]| I\b| my\b| the\b| it\b)|actually"
    r"|correction|in fact|(?:that|this)(?: is|['’]s) (?:wrong|incorrect|not (?:right|true|correct))"
    r"|you are (?:wrong|mistaken)"
    r"|(?:as |like )?I (?:already |just )?(?:meant|said|told you)(?: that)?(?=,? (?:I|my|the)\b)"
)
_OPENING = phrase(rf"(?:(?:(?P<correcting>{_CORRECTING})|{_FILLER})(?:[\s,:;.!—–-]+|$))*")
_AFTERTHOUGHT = phrase(
    r"(?:[\s,]+(?:btw|by the way|lol|haha|fyi|tbh|though|thanks|you know|sadly|unfortunately"
    r"|just so you know|actually|hbu|i guess)"
    r"|\s*[:;]-?[)(D]|[\s.!…\U0001f300-\U0001faff\u2600-\u27bf\ufe0f])+$"
)
_SUBJECT = r"(?:I|we|(?:my|our) (?:[\w'’]+ ){1,3}?(?:is|are|was|has|lives|works))\b"
_OWN_FACT = r"(?:also |now )?(?:live in|work (?:as|at|for)|am (?:an?|allergic|based|\d+)) "
_JOINT = phrase(
    rf"{QUOTED}|\([^()]*\)"
    rf"|(?P<joint>(?:[,;]? (?:and|but|plus|also)|[,;]| [—–-]|,? (?P<so>so))(?: also"
    rf"| now)? )(?={_SUBJECT})"
    rf"|(?P<elided>,? and |, )(?={_OWN_FACT})"
    r"|(?P<run_on> )(?=I (?:am|have|live|work|like|love|hate|prefer) \w+ ?\w|my name is)"
)
_BINDS_NEXT = phrase(
    r"\b(?:that|when|while|because|as|since|if|where|what|which|who|how|why|and|but|so|or|though"
    r"|although|until|unless|before|after|think|guess|know|like|now|says?|said|thinks|told me"
    r"|things?|\w+thing|time"
    r"|\w+where|\w+ever|(?:the|any|all|every|of) \w+)$"
)
_HAS_SUBJECT = phrase(r"(?:I|we) \w|(?:my|our) .*\b(?:is|are|was|were|has|have|[a-z]+s) \w")
_REFERS_BACK = phrase(r"\b(?:it|them|there|one|ones|him|her|that|those|this|too|either)\b")


@dataclass(frozen=True)
class Clause:
    text: str
    """With contractions spelled out, and without fillers or a closing question."""
    corrects: bool = False
    joint: str = ""
    """The words that tie it to the clause before, if it cannot stand without that one."""


def clauses_of(sentence: str) -> list[Clause]:
    text = repaired(spelled_out(sentence))
    opening = _OPENING.match(text)
    corrects = bool(opening and opening["correcting"])
    told = without_request(text[opening.end() :] if opening else text)
    text = made_explicit(_AFTERTHOUGHT.sub("", told))
    clauses = []
    start, joint, subject = 0, "", ""
    for match in _JOINT.finditer(text):
        head = subject + text[start : match.start()]
        if not _separates(match, head, sentence):
            continue
        clauses.append(_clause(head, corrects, joint))
        start, joint, subject = match.end(), match[0], "I " if match["elided"] else ""
    clauses.append(_clause(subject + text[start:], corrects, joint))
    return [clause for clause in clauses if clause.text]


def only_corrects(sentence: str) -> bool:
    """ "No." or "That's wrong.", after which the correction itself follows."""
    opening = _OPENING.match(spelled_out(sentence))
    return bool(opening and opening["correcting"] and opening.end() == len(opening.string))


def _clause(text: str, corrects: bool, joint: str) -> Clause:
    depends = joint.strip(", ") == "so" or _REFERS_BACK.search(text)
    return Clause(text.strip(" ,;"), corrects, joint if depends else "")


def _separates(match: re.Match[str], head: str, typed: str) -> bool:
    if match["elided"]:
        return head.startswith("I ") and not re.search(r"\b(?:to|not|who|that|can|will)\b", head)
    if match["run_on"]:
        is_unpunctuated = typed.islower() and not re.search(r"[,.;]", typed)
        return is_unpunctuated and len(head.split()) > 2 and not _BINDS_NEXT.search(head)
    is_conditional = re.search(r"(?i)\b(?:if|when|whenever|said|says|thinks?)\b", head)
    return bool(match["joint"] and _HAS_SUBJECT.search(head) and not is_conditional)
