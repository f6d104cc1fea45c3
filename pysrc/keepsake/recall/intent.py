"""What sort of thing a prompt asks for."""

import re

_LONGEST_READ = 2_000
"""Characters. A request stands near the start of a prompt, however long its paste."""

_KNOW = r"(?:know|remember|recall|learn(?:ed|t)?|stored?|saved?|noted?|have|got|told you|tell me)"
_ME = r"(?:about|of|on|regarding) (?:me|myself)"
_EVERYTHING = (
    rf"(?:what(?: all| else| exactly)?|how much|everything|anything|all|\w+ things|\w+ facts"
    rf"|what (?:facts|things|information|info|details|memories|data))\b.{{0,30}}\b{_KNOW}"
    rf"(?: \w+){{0,2}} {_ME}"
    rf"|(?:tell me|summari[sz]e|describe)(?: everything| all| something)? {_ME}|describe me"
    r"|who am i|do you (?:know|remember) (?:me|who i am)"
    r"|what (?:do|can) you (?:remember|recall)"
    r"|what have you (?:remembered|saved|stored|memori[sz]ed)"
    r"|(?:what(?:'s| is) (?:stored |saved )?in|what are|list|show(?: me)?|dump|display)"
    rf"(?: all)?(?: of)? (?:your|my|the|all)(?: saved| stored)? memor(?:y|ies)(?: {_ME})?"
    r"|(?:everything|all|what) (?:that )?you (?:know|remember)"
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
    r"|\b(?:what|which|when|why|how|where)\b.{0,40}\bdid (?:we|you)\b"
    r"|\b(?:last|previous|earlier|past|our|that|old|yesterday's)"
    r" (?:chat|conversation|session|discussion)s?\b"
    r"|\b(?:last time|remember when|remind me (?:what|how|why|which)"
    r"|where (?:did )?we le(?:ft|ave) off)\b"
    r"|\bwhat was (?:decided|agreed|said|discussed|(?:the|our) (?:decision|conclusion))\b"
)


def asks_for_everything(prompt: str) -> bool:
    """Whether the prompt is "What do you know about me?" in some wording."""
    sentences = re.split(r"[.?!\n]+", _plain(prompt))
    return any(re.search(_ASKS_FOR_EVERYTHING, each.replace(",", "").strip()) for each in sentences)


def asks_about_history(prompt: str) -> bool:
    """Whether the prompt asks what was said or done in an earlier conversation."""
    return bool(re.search(_ASKS_ABOUT_HISTORY, _plain(prompt)))


def _plain(prompt: str) -> str:
    return re.sub(r"[^\S\n]+", " ", prompt[:_LONGEST_READ].lower().replace("’", "'"))
