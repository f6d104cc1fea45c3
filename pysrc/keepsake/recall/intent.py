"""What sort of thing a prompt asks for."""

import re
from collections.abc import Sequence

from keepsake.index.terms import name_terms
from keepsake.model.records import Role

_LONGEST_READ = 2_000
"""Characters. A request stands near the start of a prompt, however long its paste."""
_MOST_VAGUE_WORDS = 3
_LONGEST_COMMON_WORD = 5
"""Length stands in for a table of frequencies: the common words of a language are short."""

_KNOW = r"(?:know|remember|recall|learn(?:ed|t)?|stored?|saved?|noted?|have|got|told you|tell me)"
_ME = r"(?:about|of|on|regarding) (?:me|myself)"
_EVERYTHING = (
    rf"(?:what(?: all| else| exactly)?|how much|everything|anything|all|\w+ things|\w+ facts"
    rf"|what (?:facts|things|information|info|details|memories|data))\b.{{0,30}}\b{_KNOW}"
    rf"(?: \w+){{0,2}} {_ME}"
    rf"|(?:tell me|summari[sz]e|describe)(?: everything| all| something)? {_ME}|describe me"
    rf"|(?:know|remember) (?:anything|much) {_ME}"
    r"|who am i|do you (?:know|remember) (?:me|who i am)"
    r"|what (?:do|can) you (?:remember|recall)"
    r"|what have you (?:remembered|saved|stored|memori[sz]ed)"
    r"|(?:what(?:'s| is) (?:stored |saved )?in|what are|list|show(?: me)?|dump|display)"
    rf"(?: all)?(?: of)? (?:your|my|the|all)(?: saved| stored)? memor(?:y|ies)(?: {_ME})?"
    r"|(?:everything|all|what) (?:that )?you (?:remember|have (?:saved|stored))"
)
_ASKS_FOR_EVERYTHING = rf"\b(?:{_EVERYTHING})(?: (?:so far|now|already|please|exactly|at all))*$"

_SAID = (
    r"(?:say|said|tell|told|mention(?:ed)?|ask(?:ed)?|discuss(?:ed|ing)?|talk(?:ed|ing)?|spoke"
    r"|decided?|agreed?|settled?|cho(?:o)?se|conclude[d]?|suggest(?:ed)?|recommend(?:ed)?"
    r"|propose[d]?|explain(?:ed)?|g[ia]ve|wr[io]te|work(?:ed|ing)? on|cover(?:ed)?|end(?:ed)? up)"
)
_ASKS_ABOUT_HISTORY = (
    rf"\b(?:did|didn't|have|had|were|was) (?:we|i|you)(?: \w+)? {_SAID}\b"
    r"|\b(?:we|i|you)(?:'ve| have| had)?(?: \w+ly| just| once| already)? (?:said|told|mentioned"
    r"|discussed|talked|spoke|decided on|agreed|settled|concluded|suggested|recommended|proposed)\b"
    r"|\bdid \w+ (?:say|mention|suggest|propose|tell (?:me|us))\b"
    r"|\b(?:what|which|when|why|how|where)\b.{0,40}\bdid (?:we|you)\b"
    r"|\b(?:last|previous|earlier|past|our|that|old|yesterday's)"
    r" (?:chat|conversation|session|discussion)s?\b"
    r"|\b(?:last time|remember when|remind me (?:what|how|why|which)"
    r"|where (?:did )?we le(?:ft|ave) off)\b"
    r"|\bwhat was (?:decided|agreed|said|discussed|(?:the|our) (?:decision|conclusion))\b"
)

_ASKS_FOR_ADVICE = (
    r"\b(?:recommend\w*|suggest\w*|advi[cs]e|tips?|ideas?|options?|best|ways? to|help me"
    r"|(?:should|shall|can|could|might) (?:i|we)|(?:i|we) (?:should|can|could|might)|how do i"
    r"|(?:what|which) (?:are|is|would be) (?:some|a (?:good|great|nice))|looking (?:for|to)"
    r"|(?:plan|find|book|order|pick|choose) (?:me|us|my|our|an?|some)|recipes?|make me an?"
    r"|(?:for|near) (?:me|us))\b"
)
_ASKS_ABOUT_SELF = (
    r"^\W*(?:(?:and|so|ok|hey|please)\W+)?(?:"
    r"(?:(?:what|which|where|when|who|how(?! do i))\b[\w' -]{0,40}? )?"
    r"(?:do|did|don't|am|was|have|can't) (?:i|we)\b(?! (?:have|need) to\b)"
    r"|(?:what|which|where|when|who|how (?:old|much|many|tall))\b[\w' -]{0,30}?"
    r"(?:'s|s| are) (?:my|our|mine)\b"
    r"|(?:(?:do|can) you )?(?:know|remember|remind me|tell me)"
    r" (?:(?:about|of|what|where|who|when|which) )?(?:i|my)\b)"
)
_OPENS_A_QUESTION = r"(?:wh\w+|how|did|do|have|had|am|was|is|in what)\b"
_QUOTES = rf"\b(?P<who>i|you)(?:'ve| have| had)?(?: \w+ly| just| once| ever)? {_SAID}\b"


def asks_for_everything(prompt: str) -> bool:
    """Whether the prompt is "What do you know about me?" in some wording."""
    sentences = re.split(r"[.?!\n]+", _plain(prompt))
    return any(re.search(_ASKS_FOR_EVERYTHING, each.replace(",", "").strip()) for each in sentences)


def asks_about_history(prompt: str) -> bool:
    """Whether the prompt asks what was said or done in an earlier conversation."""
    return bool(re.search(_ASKS_ABOUT_HISTORY, _plain(prompt)))


def asks_for_advice(prompt: str) -> bool:
    """Whether a good answer depends on the asker's tastes and limits."""
    return bool(re.search(_ASKS_FOR_ADVICE, _plain(prompt)))


def asks_about_self(prompt: str) -> bool:
    """Whether it asks for a fact of the user's own life: "Where do I work?", "Who is my vet?"."""
    if not re.search(_ASKS_ABOUT_SELF, _plain(prompt)):
        return False
    return not (asks_for_advice(prompt) or asks_about_history(prompt) or mentions_document(prompt))


def is_a_question_about_own_life(prompt: str) -> bool:
    """Whether it is one question in the first person, and not for advice."""
    is_one_question = re.fullmatch(rf"{_OPENS_A_QUESTION}[^.?!\n]+\?", _plain(prompt).strip())
    return bool(is_one_question) and speaks_of_self(prompt) and not asks_for_advice(prompt)


def speaks_of_self(prompt: str) -> bool:
    """Whether the asker appears in the first line or a closing question. Others may be pasted."""
    first, *rest = _plain(prompt).strip().split("\n")
    own_words = f"{first} {rest[-1]}" if rest and rest[-1].endswith("?") else first
    return bool(re.search(r"\b(?:i|my|mine|myself|we|our|(?:for|about) me|the user)\b", own_words))


def is_vaguely_worded(prompt: str, words: Sequence[str]) -> bool:
    """Whether a sentence leaves only one common word to search for, or a few about the asker."""
    if len(words) > _MOST_VAGUE_WORDS or len(prompt.split()) <= len(words):
        return False
    is_one_common_word = len(words) == 1 and len(words[0]) <= _LONGEST_COMMON_WORD
    return (is_one_common_word or speaks_of_self(prompt)) and not name_terms(prompt)


def mentions_document(prompt: str) -> bool:
    nouns = "document|doc|pdf|paper|file|report|slides|deck|spreadsheet|manual|handbook|authors?"
    return bool(re.search(rf"\b(?:the|my|our|that|this)(?: \w+)? (?:{nouns})\b", _plain(prompt)))


def asks_when(prompt: str) -> bool:
    pattern = r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b"
    return bool(re.search(pattern, _plain(prompt)))


def asks_for_decision(prompt: str) -> bool:
    pattern = r"\b(?:decided?|decisions?|agreed?|settled?|cho?ose|concluded?|conclusion|end up)\b"
    return bool(re.search(pattern, _plain(prompt)))


def quoted_role(prompt: str) -> Role | None:
    """Whose words it asks for: the user's in "I said", the assistant's in "you suggested"."""
    not_a_request = "".join(
        rf"(?<!\b{verb} )" for verb in ("can", "could", "would", "should", "do")
    )
    quote = re.search(not_a_request + _QUOTES, _plain(prompt))
    if quote is None:
        return None
    return Role.USER if quote["who"] == "i" else Role.ASSISTANT


def _plain(prompt: str) -> str:
    return re.sub(r"[^\S\n]+", " ", prompt[:_LONGEST_READ].lower().replace("’", "'"))
