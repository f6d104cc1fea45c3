"""What sort of thing a prompt asks for."""

import re
from functools import cached_property, lru_cache

_LONGEST_READ = 2_000
"""Characters. A request stands near the start of a prompt, however long its paste."""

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
_NOT_A_REQUEST = "".join(rf"(?<!\b{verb} )" for verb in ("can", "could", "would", "should", "do"))
_DOCUMENT = "document|doc|pdf|paper|file|report|slides|deck|spreadsheet|manual|handbook|authors?"
_CONTINUES = (
    r"^\W*(?:(?:ok|okay|yes|no|thanks)\W+)?"
    r"(?:and|but|or|also|then|so|what about|how about|what else|anything else|same"
    r"|go on|continue|keep going)\b"
    r"|(?<!\bis )\b(?:it)\b(?! (?:is|was|to)\b)"
    r"|\b(?:its|they|them|their|those|these|he|she|him|her|his|ones|instead|another|else)\b"
    r"|\b(?:that|this|there|one|more|again|too)\s*(?:[?.!,]|$)"
    r"|\b(?:that|this|which|first|second|last|other) one\b|\bis (?:it|that)\W*(?:\w+\W*)?$"
)
# In "my sister and her dog" the pronoun points within the prompt.
_POINTS_WITHIN = r"(\b(?:my|our) \w.*?)\b(?:s?he|him|her|his|they|them|their|its?)\b"


class Intent:
    """Each answer is worked out when it is first asked for."""

    def __init__(self, plain_prompt: str) -> None:
        self._prompt = plain_prompt

    @cached_property
    def asks_for_everything(self) -> bool:
        """Whether the prompt is "What do you know about me?" in some wording."""
        sentences = re.split(r"[.?!\n]+", self._prompt.replace(",", ""))
        return any(re.search(_ASKS_FOR_EVERYTHING, each.strip()) for each in sentences)

    @cached_property
    def asks_about_history(self) -> bool:
        """Whether it asks what was said or done in an earlier conversation."""
        return self._has(_ASKS_ABOUT_HISTORY)

    @cached_property
    def asks_for_advice(self) -> bool:
        """Whether a good answer depends on the asker's tastes and limits."""
        return self._has(_ASKS_FOR_ADVICE)

    @cached_property
    def asks_about_self(self) -> bool:
        """Whether it asks for a fact of the user's own life: "Who is my vet?"."""
        return self._has(_ASKS_ABOUT_SELF) and not (
            self.asks_for_advice or self.asks_about_history or self.mentions_document
        )

    @cached_property
    def is_a_question_about_own_life(self) -> bool:
        """Whether it is one question in the first person, and not for advice."""
        is_one_question = re.fullmatch(rf"{_OPENS_A_QUESTION}[^.?!\n]+\?", self._prompt.strip())
        return bool(is_one_question) and self.speaks_of_self and not self.asks_for_advice

    @cached_property
    def speaks_of_self(self) -> bool:
        """Whether the asker is in the first line or a closing question. The rest may be pasted."""
        first, *rest = self._prompt.strip().split("\n")
        own = f"{first} {rest[-1]}" if rest and rest[-1].endswith("?") else first
        return bool(re.search(r"\b(?:i|my|mine|myself|we|our|(?:for|about) me|the user)\b", own))

    @cached_property
    def mentions_document(self) -> bool:
        return self._has(rf"\b(?:the|my|our|that|this)(?: \w+)? (?:{_DOCUMENT})\b")

    @cached_property
    def asks_when(self) -> bool:
        return self._has(
            r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b"
        )

    @cached_property
    def asks_for_decision(self) -> bool:
        return self._has(
            r"\b(?:decided?|decisions?|agreed?|settled?|cho?ose|concluded?|conclusion|end up)\b"
        )

    @cached_property
    def quoted_role(self) -> str | None:
        """Whose words it asks for: "user" in "I said", "assistant" in "you suggested"."""
        quote = re.search(_NOT_A_REQUEST + _QUOTES, self._prompt)
        return None if quote is None else "user" if quote["who"] == "i" else "assistant"

    @cached_property
    def points_back(self) -> bool:
        """Whether it has a word that leans on an earlier prompt: "and for her?"."""
        return bool(re.search(_CONTINUES, re.sub(_POINTS_WITHIN, r"\1", self._prompt)))

    def _has(self, pattern: str) -> bool:
        return re.search(pattern, self._prompt) is not None


def intent_of(prompt: str) -> Intent:
    return _intent(prompt[:_LONGEST_READ])


@lru_cache(maxsize=4)
def _intent(opening: str) -> Intent:
    """Cached, since each step of one recall asks about the same prompt."""
    return Intent(re.sub(r"[^\S\n]+", " ", opening.lower().replace("’", "'")))
