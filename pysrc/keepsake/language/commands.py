"""The two things a turn can order: "Remember that…" and "Forget…"."""

import re
from dataclasses import dataclass, field

from keepsake.language.command_forms import match_form

# A longer turn is a paste that happens to start with the word.
MAX_COMMAND_CHARACTERS = 4000


@dataclass(frozen=True)
class Remember:
    words: str


@dataclass(frozen=True)
class Forget:
    words: str
    """What to look for. Empty for what was said last."""
    may_be_idiom: bool = field(default=False, compare=False)
    """ "Forget the formatting" is about a memory only if there is such a memory."""

    @property
    def is_about_the_user(self) -> bool:
        return self.words.casefold().startswith(("my ", "our "))


_COURTESY = re.compile(
    r"(?:(?:hey|hi|hello|ok|okay|oh|and|also|so|now|just|please|pls|kindly|actually|btw|keepsake"
    r"|by the way|one more thing|from now on|for the future|for future reference|always"
    r"|(?P<request>(?:can|could|would|will) you)|i(?: want| need|['’]d like| would like) you to)"
    r"\b[\s,:!.]*)*",
    re.IGNORECASE,
)
_REMEMBER = re.compile(
    r"(?:remember|memori[sz]e|(?:do not|don['’]?t|never) forget|(?:keep|bear) in mind"
    r"|(?:make a|take) note(?: of)?|note to self|note down"
    r"|(?:save|add|commit|store)(?: this| that)? (?:to|in) (?:your )?memory)"
    r"(?:,? please)?(?: for (?:later|next time|the future))?"
    r"(?P<link>(?: this| that| the following)?(?: about me| for later)?(?:\s*[:,—–]|\s+-\s)\s*"
    r"(?:that\s+)?|\s+that\s+|\s+)",
    re.IGNORECASE,
)
_REMEMBER_AFTERWARDS = re.compile(
    r"[.,;!]\s+(?:so |please )*(?:remember|don['’]?t forget) (?:that|this)(?:,? please)?[.!]*$",
    re.IGNORECASE,
)
_REMINISCING = re.compile(
    r"(?:when|how|what|where|who|why|the (?:time|day|days|night)|those)\b"
    r"|(?:me|us|this|that|it)\W*$|me\b",
    re.IGNORECASE,
)
_FORGET = re.compile(
    r"(?:(?:delete|remove|erase|forget|drop|clear) (?:the |that |your |my |any |all )?"
    r"(?:saved )?memor(?:y|ies)(?: (?:about|of|that says|saying|that|on|where)\b|:)"
    r"|(?:forget|stop remembering|unlearn)(?:"
    r" (?:what|everything|anything|all) (?:(?:that )?(?:i|you) [\w' ]{1,20}? )?about"
    r"| the fact that|:| that(?= [\w'’]+ \S)(?! (?:and|then|for|one|last|idea|part|let)\b)"
    r"|(?: about)?(?= the [\w' -]+[.!]?$| (?:my|our|wh(?:ere|at|o) i|what my|when my|i"
    r"|i['’]m)\b)))\s+",
    re.IGNORECASE,
)
# A bare "Forget that" only steers the conversation.
_FORGET_THE_LAST = re.compile(
    r"(?:forget(?! this| that)|(?:do not|don['’]?t) (?:remember|save|keep|store))"
    r" (?:that|this|what i (?:just )?(?:said|told you|wrote)|i (?:just )?said that)[.!]*",
    re.IGNORECASE,
)
_REMOVE_FROM_MEMORY = re.compile(
    r"(?:delete|remove|erase|forget) (?:that )?(.+) from (?:your |my |the )?memor(?:y|ies)\W*$",
    re.IGNORECASE,
)
# "Forget my last question and…" steers the conversation; it is not about a memory.
_STEERING = re.compile(
    r"\bfor (?:now|a (?:moment|second|minute)|the moment)\b|\blet['’]?s\b|\binstead\b"
    r"|^(?:my|our) (?:last|previous|earlier|first|above) (?:message|question|prompt|request|turn)"
    r"|^(?:my|our) (?:question|request|instructions?)\b|^(?:what )?i (?:even "
    r"|ever )?(?:asked|said \w+\W*$)"
    r"|(?:,|\band|\bthen) (?:just |now )?(?:fix|write|tell|show|give|help|focus|make|start|do)\b"
    r"|^the (?:above|rest|previous|last|first|whole|other|earlier|tests?|rules|instructions)\b"
    r"|^(?:it|that|this)\W*$",
    re.IGNORECASE,
)
_IDIOMATIC = re.compile(r"forget (?:about )?(?:the|my|our) ", re.IGNORECASE)
# Without "that", these serve the task in hand: "Don't forget the imports", "Keep in mind the
# reader is five, and explain gravity".
_FOR_THE_TASK = re.compile(
    r"(?:the|an?|all|some) [a-z-]+(?: of [a-z-]+)?\W*$"
    r"|.*\b(?:and|then) (?:just |now )?(?:fix|(?:re)?write|explain|summari[sz]e|list|tell me)\b",
)
_THANKS = re.compile(r"[,.]? (?:please|thanks|thank you|ok|okay)[.!?]*$", re.IGNORECASE)


def parse_command(text: str) -> Remember | Forget | None:
    if len(text) > MAX_COMMAND_CHARACTERS:
        return None
    text = text.strip()
    courtesy = _COURTESY.match(text)
    order = _THANKS.sub("", text[courtesy.end() :] if courtesy else text)
    if courtesy and courtesy["request"]:
        # "Can you remember my name?" asks; "Can you remember that I…?" orders.
        if re.match(r"remember (?!that\b|this\b)", order, re.IGNORECASE):
            return None
        order = order.removesuffix("?")
    return _remember(order) or _forget(order) or _in_another_language(text)


def _in_another_language(text: str) -> Remember | Forget | None:
    match match_form(text):
        case "remember", words:
            return Remember(words)
        case kind, words:
            return Forget(words, may_be_idiom=kind == "maybe_forget")
    return None


def _remember(order: str) -> Remember | None:
    match = _REMEMBER.match(order)
    if match is None:
        afterwards = _REMEMBER_AFTERWARDS.search(order)
        return Remember(order[: afterwards.start()]) if afterwards else None
    words = order[match.end() :].strip()
    is_bare = not match["link"].strip()
    if is_bare and (_REMINISCING.match(words) or _is_for_the_task(words)):
        return None
    if re.match(r"(?i)(?:one )?time (?:we|i|you|when)", words):
        return None
    if words.endswith("?"):
        # What stands before a closing question is still to be remembered.
        before = re.match(r"(.+[.!]|.+?(?=,))[\s,]+[^.!]+$", words, re.DOTALL)
        words = before[1] if before and len(before[1].split()) > 2 else ""
    is_empty = not re.search(r"\w", words) or words.lower().rstrip(".!") in ("that", "this")
    return None if is_empty else Remember(words)


def _is_for_the_task(words: str) -> bool:
    return not re.match(r"(?i)(?:i|we|to)\b", words) and bool(_FOR_THE_TASK.match(words))


def _forget(order: str) -> Forget | None:
    if _FORGET_THE_LAST.fullmatch(order):
        return Forget("")
    if match := _REMOVE_FROM_MEMORY.match(order):
        words = match[1]
    elif match := _FORGET.match(order):
        words = order[match.end() :]
    else:
        return None
    words = words.strip().rstrip(".!")
    if not words or "?" in words or _STEERING.search(words):
        return None
    return Forget(words, may_be_idiom=bool(_IDIOMATIC.match(order)) and "memor" not in order)
