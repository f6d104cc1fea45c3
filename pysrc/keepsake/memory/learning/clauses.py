"""Cutting a sentence into the clauses that can each be a memory."""

import re
from dataclasses import dataclass

from keepsake.memory.english import QUOTED, any_of, phrase, spelled_out

_FILLER = any_of(
    """hi hey hello there oh ok okay well so and but also plus yes yeah yep sure anyway btw fyi ps
    by_the_way honestly personally frankly basically thanks thank_you sorry great cool lol um hmm
    for_context for_the_record for_reference just_so_you_know to_be_honest in_general good_morning
    note_that please_note_that please_note you_should_know_that you_should_know as_you_know however
    unfortunately sadly luckily fortunately additionally guess_what good_news
    for_your_information"""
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
    r"|just so you know|actually)"
    r"|\s*[:;]-?[)(D]|[\s.!…\U0001f300-\U0001faff\u2600-\u27bf\ufe0f])+$"
)
_ASKING = any_of("is are am was do does did can could should would will")
_REQUEST = any_of(
    """give tell show help suggest recommend write explain find list make create plan draft send
    generate describe provide fix"""
)
_QUESTION = phrase(
    rf"(?:^|(?:[,;:—–]| -| and| but| so)+ ?| )(?:"
    rf"(?:what|how|where|which|why|who)(?:['’]?s\b| (?:\w+ ){{0,2}}?{_ASKING} (?:I|you|we)\b)"
    rf"|(?:what|how) (?:is|are|about)\b|(?:can|could|would|will|do) you\b|please\b"
    rf"|(?:should|can|could|do) I\b|(?:is|are) there\b|(?!give|make){_REQUEST} me (?:an?|some"
    rf"|the|how|what)\b"
    rf"|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations|thoughts)\b)"
    rf"|(?:[,;—–]| -| so)+ (?:so )?{_REQUEST} (?:me|an?|some|the|something)\b"
)
_QUESTION_AFTER_PAUSE = phrase(
    rf"(?:[,;—–]| -| so| but| and)+ ?(?:what|how|where|which|why|who|when|any|got|{_ASKING})\b"
)
_OPENS_QUESTION = phrase(
    rf"(?:what|how|where|which|why|who)\b|(?:{_ASKING}|have|when \w+) (?:I|you|we|it|my|there)\b"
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
_SECOND_FACT = phrase(
    r"^(I (?:live in|work (?:as|at|for)|am (?:based in|\d+)|moved to)[\w ]*?),? and "
    r"(?=(?:have|love|like|hate|enjoy|prefer|speak|own|use|drive|teach|study|work|play|am) \w)"
)
# The reason given for a request is a fact of its own: "As a nurse, I need a shift planner".
_REASON = phrase(
    r"(?:as (?P<role>an? (?!result|rule|example|aside|test|start|\w+ step|follow|child|kid)[^,]+)"
    r"(?=,.*\b(?:I|me|my)\b)(?!.*\byour\b)"
    r"|(?:since|as|because|given that) (?P<fact>I [^,]+)), "
    rf"(?:I (?:need|want|would like|am looking)|what|how|which|where|please|{_ASKING}|{_REQUEST})\b"
)
_CHANGE_OF_MIND = phrase(
    r"^I used to (?:like|love|enjoy|hate|dislike) (.+?),? but (?:now )?I (?:now )?"
    r"((?:do not |cannot )?\w+) (?:it|them)(?: now| any ?more)?$"
)
_INTRODUCTION = re.compile(
    r"^I am (?!\w{3,}(?:ish|ese|ist|ian|ican|ed|ing)\b|"
    + any_of(
        """Irish French Dutch German Greek Swiss Thai Czech Welsh Korean Cuban Asian Latin[oax] Arab
        Black White Muslim Hindu Sikh Catholic Mormon Protestant Orthodox Hispanic Filipin[oa] Iraqi
        Israeli Pakistani Kenyan Chilean European Vegan Deaf Gay Single Sorry Back Here Done Fine"""
    )
    + r"\b)(?=[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:$|,| and\b))"
)
_BINDS_NEXT = phrase(
    r"\b(?:that|when|while|because|as|since|if|where|what|which|who|how|why|and|but|so|or|though"
    r"|although|until|unless|before|after|think|guess|know|like|said|now|things?|\w+thing|time"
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
    text = spelled_out(sentence)
    opening = _OPENING.match(text)
    corrects = bool(opening and opening["correcting"])
    text = _told(text[opening.end() :] if opening else text)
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


def _told(text: str) -> str:
    """What the sentence tells, without what it asks, and with its silent subjects put in."""
    if reason := _REASON.match(text):
        return reason["fact"] or f"I am {reason['role']}"
    text = _AFTERTHOUGHT.sub("", _before_question(text))
    text = _CHANGE_OF_MIND.sub(r"I \2 \1 now", text)
    if _INTRODUCTION.match(text):
        text = re.sub(r", (?=an? )", ", I am ", _INTRODUCTION.sub("My name is ", text), count=1)
    return _SECOND_FACT.sub(r"\1 and I ", text)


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
