"""The two things a turn can order: "Remember that…" and "Forget…"."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache

from keepsake.language.word_lists import phrase, read_data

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
    is_about_the_user: bool = field(default=False, compare=False)
    """Its words say "my" or "our"."""


_COURTESY = phrase(r"(?:(?:<courtesy>|(?P<request>(?:can|could|would|will) you))\b[\s,:!.]*)*")
_THANKS = phrase(r"[,.]? (?:please|thanks|thank you|ok|okay)[.!?]*$")
_REMEMBER = phrase(
    r"<remember>(?:,? please)?(?: for (?:later|next time|the future))?"
    r"(?P<link>(?: this| that| the following)?(?: about me| for later)?(?:\s*[:,—–]|\s+-\s)\s*"
    r"(?:that\s+)?|\s+that\s+|\s+)"
)
_REMEMBER_AFTERWARDS = phrase(
    r"[.,;!]\s+(?:so |please )*(?:remember|don['’]?t forget) (?:that|this)(?:,? please)?[.!]*$"
)
_FORGET = phrase(
    r"(?:delete|remove|erase|forget) (?:that )?(.+) from (?:your |my |the )?memor(?:y|ies)\W*$"
    r"|<forget>\s+((?s:.*))"
)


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
    steering, own, forms = _foreign_forms()
    for kind, form in () if text.endswith(("?", "？", "؟")) else forms.items():
        if match := form.fullmatch(text.rstrip(" .!。！।۔")):
            words = next(filter(None, match.groups())).strip()
            if kind == "remember":
                return Remember(words)
            command = Forget(words, kind == "maybe_forget", bool(own.search(words)))
            return None if steering.search(words) else command
    return None


@cache
def _foreign_forms() -> tuple[re.Pattern[str], re.Pattern[str], dict[str, re.Pattern[str]]]:
    table = tomllib.loads(read_data("commands.toml"))
    courtesy, steering, own = map(table.pop, ("courtesy", "steering", "own"))
    forms = {}
    for kind in ("remember", "forget", "maybe_forget"):
        wordings = "|".join(each for language in table.values() for each in language.get(kind, ()))
        form = rf"¡?(?:(?:{courtesy})[\s,，،]*){{0,3}}(?:{wordings.replace('…', '(..+?)')})"
        forms[kind] = phrase(f"(?s){form}")
    return phrase(steering), phrase(own), forms


def _remember(order: str) -> Remember | None:
    match = _REMEMBER.match(order)
    if match is None:
        afterwards = _REMEMBER_AFTERWARDS.search(order)
        return Remember(order[: afterwards.start()]) if afterwards else None
    words = order[match.end() :].strip()
    if not match["link"].strip() and phrase("<reminiscing>|<for_the_task>").match(words):
        return None
    if re.match(r"(?i)(?:one )?time (?:we|i|you|when)", words):
        return None
    if words.endswith("?"):
        # What stands before a closing question is still to be remembered.
        before = re.match(r"(.+[.!]|.+?(?=,))[\s,]+[^.!]+$", words, re.DOTALL)
        words = before[1] if before and len(before[1].split()) > 2 else ""
    is_empty = not re.search(r"\w", words) or words.lower().rstrip(".!") in ("that", "this")
    return None if is_empty else Remember(words)


def _forget(order: str) -> Forget | None:
    if phrase("<forget_the_last>[.!]*").fullmatch(order):
        return Forget("")
    match = _FORGET.match(order)
    words = (match[1] or match[2]).strip().rstrip(".!") if match else ""
    if not words or "?" in words or phrase("<steering>").search(words):
        return None
    is_idiom = phrase("forget (?:about )?(?:the|my|our) ").match(order) and "memor" not in order
    return Forget(words, bool(is_idiom), words.casefold().startswith(("my ", "our ")))
