"""Standing instructions: rules that the user states for the assistant."""

import re

from keepsake.language.agreement import is_base_verb
from keepsake.language.english import any_of, phrase
from keepsake.language.grammar import finished, third_person

_WANTS = "The user wants the assistant "
_HENCEFORTH = any_of(
    """from_now_on from_here_on going_forward in_(?:the_)?future henceforth by_default at_all_times
    in_all_(?:your_|future_)*(?:answers|replies|responses|chats|conversations) ever_again"""
)
_STANDING = phrase(rf"^{_HENCEFORTH}[,:]? (?:please )?|,? {_HENCEFORTH}$")
_ADDRESS = phrase(
    r"(?:please |(?:make sure|be sure|remember) (?:to|you) |you (?:should|must|are to|need to) "
    r"|I (?:want|need|would like|expect) you to |(?:I (?:would )?prefer (?:that "
    r"|it if )?you (?:to )?))*"
)
_CONDITION = phrase(
    r"(?:whenever|every time|each time|any time|when) (?:I|you|\w+ing)\b[^,]{1,120}, "
)
_NAME = phrase(
    r"(?:you can |just |always )?(?:call me|address me as|refer to me as|I go by) "
    r"(?!(?:an?|at|on|in|when|if|back|later|tomorrow|crazy|old|maybe|bus|train|car|bike)\b)"
    r"([\w.'’-]+(?: (?-i:[A-Z])[\w'’-]+){0,2})(?:,? not \w+)?$"
)
_ORDER = phrase(r"(?P<adverb>always |never |do not ever |do not |only )?(?P<verb>[a-z]+)\b(?= \S)")
_ASSISTANT_VERB = phrase(
    any_of(
        """answer reply respond be explain show cite format add put suggest recommend mention say
        address refer assume apologi[sz]e translate summari[sz]e provide list end begin indent name
        comment convert spell quote offer stop treat remind warn double-check verify default return
        output sign greet wrap commit push omit print link state express number sort delete change
        modify confirm repeat capitali[sz]e highlight mark proofread correct point present guess"""
    )
    + "$"
)
# "Release notes are due on Friday" only starts with a word that could be an order.
_HAS_OWN_VERB = phrase(
    r"(?: (?!(?:I|you|we|that|what|which|who|if|when)\b)\S+){0,3}"
    r" (?:is|are|was|were|has|starts|ends)\b"
)
_IDIOM = phrase(r"never (?:mind|say never|give up|again)|always (?:has|have) been")


def standing_instruction(clause: str) -> str | None:
    """Words that are meant as a rule, as a sentence. None if they have the form of no order."""
    order = re.sub(r"(?i)^to ", "", _STANDING.sub("", clause))
    if name := _NAME.match(order):
        return finished(f"The user wants to be called {name[1][0].upper()}{name[1][1:]}")
    if condition := _CONDITION.match(order):
        order = order[condition.end() :]
    address = _ADDRESS.match(order)
    order = order[address.end() :] if address else order
    match = _ORDER.match(order)
    if match is None or _IDIOM.match(order):
        return None
    adverb, verb = (match["adverb"] or "").lower(), match["verb"].lower()
    if not is_order(order):
        return None
    link = {"do not ": "not to ", "do not ever ": "never to ", "never ": "never to "}
    rule = verb + order[match.end() :]
    if condition:
        rule += f" {condition[0][0].lower()}{condition[0][1:-2]}"
    return third_person(rule, opening=_WANTS + link.get(adverb, f"to {adverb}"))


def is_order(clause: str) -> bool:
    match = _ORDER.match(clause)
    if match is None or _HAS_OWN_VERB.match(clause, match.end()):
        return False
    return is_base_verb(match["verb"].lower()) or bool(_ASSISTANT_VERB.match(match["verb"]))
