"""Putting what the user said into a memory's words: the third person, or else a quotation."""

import re
from dataclasses import dataclass

from keepsake.embedding.heads import tokens_of
from keepsake.language.english import any_of, phrase, spelled_out
from keepsake.language.english_cues import is_english
from keepsake.language.grammar import finished, third_person
from keepsake.language.instructions import standing_instruction
from keepsake.language.overlap import terms
from keepsake.language.people import relations_in
from keepsake.language.quotations import quoted
from keepsake.language.speech import made_explicit
from keepsake.learning.features import is_rare, speaks_of_self
from keepsake.learning.own_words import own_sentences
from keepsake.learning.references import Reference
from keepsake.model.records import Source

_FILLER = any_of(
    r"""hi hey hello oh ok okay well so and but also plus yes yeah yep yup sure anyway btw fyi ps
    by_the_way honestly personally basically thanks thank_you sorry lol um hmm ugh wow actually
    correction update (?:big|good|bad)_news (?:it_)?turns_out for_context for_the_record because
    since as cos just_so_you_know (?:please_)?note_that unfortunately sadly guess_what no(?=[,.!])
    nope nah I_(?:already_|just_)?(?:meant|said|told_you)(?=,?_(?:I|my)\b)"""
)
_OPENING = phrase(rf"(?:{_FILLER}[\s,:;.!—–-]+)*")
_AFTERTHOUGHT = phrase(
    r"(?:[\s,]+(?:btw|by the way|lol|haha|fyi|tbh|though|thanks|sadly|unfortunately|actually)"
    r"|\s*[:;]-?[)(D]|[\s.!…\U0001f300-\U0001faff\u2600-\u27bf\ufe0f])+$"
)
_OWN_SUBJECT = phrase(
    r"(?:I|we) (?!need|want (?!to )|think|(?:under|over|at|in|on|with|from) )\w"
    r"|(?:my|our) .*? (?:is|are|was|were|has|have|had|will|can|got|\w+(?:s|ed))\b"
)
_NAMED_SUBJECT = re.compile(r"(?!(?:He|She|It|They|This|That|His|Her|Its|Their|There)\b)[A-Z]")
_FINITE_VERB = phrase(r" (?:is|are|was|were|has|have|will|[a-z]{2,}(?:s|ed)) \w")
_REQUEST = phrase(
    r"\?|\b(?:you|your|u|ur|please|help me|(?:can|should|do|shall) I"
    r"|what['’]?s|so (?:keep|go|be|make)|(?:any )?(?:tips|ideas) for|any (?:tips|ideas)"
    r"|which (?:\w+ ){1,2}is)\b"
)
_POINTS_BACK = phrase(r"(?:\S+ ){0,4}?(?:it|them|that|those|there|one|ones|both)\W*$")
_OPENS_WITH_POINTER = phrase(r"(?:(?:and|but|so) )?(?:it|its|that|thats|which|where|who|such as)\b")
# An object that only earlier words explain: "sold it in May", "lo compré", "l'ai vendue".
_POINTER = phrase(
    r"(?:(?:and|but|so) )?(?:(?:I|we|ive|weve) (?:\w+ )?\w+|\w+ed|got|sold|bought) "
    r"(?:it|them|that(?= (?:out|up|off|in|on|for)\b)|there)\b(?! (?:when|if|is|are)\b)"
    r"|(?:y )?(?:ya )?(?:l[oa]s? \w+[éí]\b|lo (?!que)\w+)|je l['’]|l['’]ho "
)
_NEXT_SUBJECT = phrase(r"([\w'’]+) (?=(?:I|we|s?he|s?hes|they)\b|it['’]?s\b)")
_LINK = phrase(
    any_of(
        """and but so or because as since if when whenever where while that which who what how why
        after before until unless though although now think know like things? \\w+thing time"""
    )
)
_PRONOUN = phrase(
    r"\b(?:s?he|s?hes|him|his|her|er|ihn|ihm|ihr|él|ella|elle|lui|lei|ele|ela|она?|его|ему|е[её]|ей"
    r"|dia|هو|هي|वह|वो)\b|\b(?-i:sie)\b"
    r"|^(?:sie|il|el(?= (?:es|no|tiene|vive)\b)|d(?:ie|er)(?= (?:ist|hat|will|mag|kann)\b))\b"
    r"|(?<!其)[他她它]|彼女?|그녀|걔"
)
RELATIVE = any_of(
    """wife husband hubby partner fianc[eé]e? (?:girl|boy)?friend gf bf ex (?:grand|step)?daughter
    (?:grand|step)?son baby boy girl kid child toddler eldest oldest youngest sister brother mother
    father mum mom mam dad nan gran grand[mp]a grand(?:mother|father|ad) aunt(?:ie|y)? uncle cousin
    niece nephew boss manager colleague coworker (?:room|flat|house)mate neighbou?r landlord tenant
    teacher mentor coach doctor supervisor advis[eo]r client dog cat puppy kitten horse"""
)
_NAME = r"(?-i:[A-ZÀ-ÞА-Я][^\W\dA-Z]+)"
_PERSON = phrase(
    rf"\b(?:my|our) (?P<relative>(?:[\w-]+ ){{0,3}}?{RELATIVE}(?:[- ]in[- ]law)?\b(?:,? {_NAME})?)"
    r"|\b(?:mein\w{0,2}|unser\w{0,2}|mi|mon|ma|meu|minha|mi[oa]|мо[йяею]\w?|मेर[ाीे])"
    rf" (?:(?:beste?r?|kleiner?|mejor|meilleure?) )?\w{{3,}}(?:,? {_NAME})?"
    r"|我的?(?:老[公婆板]|[儿女孩][子儿]|[男女]朋友|[爸妈哥姐弟妹爷奶]{{1,2}})"
)
_LONGEST_CONTEXT = 120


@dataclass(frozen=True)
class Wording:
    text: str
    context: tuple[Source, ...] = ()
    """The question or earlier words that the text quotes, besides the clause itself."""


def worded(
    words: str,
    *,
    in_english: bool,
    is_tidy: bool = False,
    is_rule: bool = False,
    team: bool = False,
    question: Source | None = None,
    about: Reference | None = None,
    previous: Source | None = None,
) -> Wording:
    """`question` is what the words answer, and `previous` is what the user said before them."""
    pronoun = open_pronoun(words)
    whom, mention = (about.who, (about.source,)) if about else ("", ())
    points_back = previous and _POINTER.match(words) and not question
    is_plain = in_english and not pronoun and not points_back
    if is_plain and (sentence := _sentence(words, is_rule, team, bool(question), is_tidy)):
        return Wording(sentence)
    if question and len(question.quote) <= _LONGEST_CONTEXT and not (pronoun and whom):
        return Wording(quoted(words, question=question.quote, about=whom), (question, *mention))
    if whom:
        return Wording(quoted(words, about=whom), mention)
    if previous and points_back and len(previous.quote) <= _LONGEST_CONTEXT:
        return Wording(quoted(words, after=previous.quote), (previous,))
    return Wording(quoted(words))


def open_pronoun(words: str) -> str:
    """A "he" or "she" whom the words themselves do not name, or nothing."""
    pronoun = _PRONOUN.search(words)
    return pronoun[0] if pronoun and not _names_somebody(words[: pronoun.start()]) else ""


def names_nobody(words: str) -> bool:
    """As in languages that leave the subject out: "vive sola"."""
    has_name = re.search(_NAME, words)
    return not (has_name or relations_in(words) or speaks_of_self(words) or is_english(words))


def asked_wording(words: str, *, team: bool) -> tuple[str, bool]:
    """What "Remember that…" saves, and whether it is a rule for the assistant."""
    if not is_english(words):
        return finished(words), False
    rule = standing_instruction(spelled_out(words).rstrip(".!"))
    return rule or third_person(words, team=team), bool(rule)


def sounds_like_statement(text: str) -> bool:
    """A guess by grammar alone, for where the judge cannot be waited for."""
    return any(_sentence(each, False, False, False, True) for each in own_sentences(text))


def needs_what_precedes(words: str) -> bool:
    """Whether a clause means little without the one before it: "my mum lives there"."""
    is_fragment = len(tokens_of(words)) < 4 and not _OWN_SUBJECT.match(spelled_out(words))
    return is_fragment or bool(_POINTS_BACK.match(words) or _OPENS_WITH_POINTER.match(words))


def stands_alone(words: str) -> bool:
    return bool(_OWN_SUBJECT.match(re.sub(r"^(?:and|but) ", "", spelled_out(words))))


def opens_with_pronoun(words: str) -> bool:
    pronoun = _PRONOUN.search(words)
    return pronoun is not None and len(tokens_of(words[: pronoun.start()])) < 4


def person_in(words: str) -> re.Match[str] | None:
    """The first mention of somebody of the speaker's: "my sister Ana"."""
    return _PERSON.search(words)


def _sentence(words: str, is_rule: bool, team: bool, answers: bool, is_tidy: bool) -> str | None:
    """None unless the words are English, and a whole statement that needs nothing before it."""
    if not is_english(words):
        return None
    text = spelled_out(words)
    opening = _OPENING.match(text)
    text = made_explicit(_AFTERTHOUGHT.sub("", text[opening.end() if opening else 0 :]))
    if text.startswith("the ") and words[0].isupper():
        text = "T" + text[1:]
    if is_rule and not answers and (rule := standing_instruction(text)):
        return rule
    if _REQUEST.search(text) and not (is_rule and _OWN_SUBJECT.match(text)):
        return None
    if answers and (len(text.split()) < 4 or _POINTS_BACK.match(text)):
        return None
    runs_on = not all(map(_LINK.fullmatch, _NEXT_SUBJECT.findall(text)))
    if runs_on and not is_tidy:
        return None
    is_whole = _OWN_SUBJECT.match(text) or (
        not answers and _NAMED_SUBJECT.match(text) and _FINITE_VERB.search(text)
    )
    return third_person(text, team=team) if is_whole else None


def _names_somebody(words: str) -> bool:
    has_name = re.search(rf"(?<=\w ){_NAME}", words) or any(map(is_rare, terms(words)))
    # In a script without spaces most pairs of letters are rare.
    return bool(_PERSON.search(words) or relations_in(words) or (has_name and " " in words))
