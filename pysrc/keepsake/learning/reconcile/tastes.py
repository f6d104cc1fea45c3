"""What the user likes, dislikes, prefers or fears."""

import re

from keepsake.learning.reconcile.claims import USER, Claim, Frame, key_of
from keepsake.learning.reconcile.wording import verb_of, words_of

_LIKES = (
    "(?:likes?|loves?|enjoys?|adores?|prefers?|is (?:fond of|into|keen on|a fan of)"
    "|ha(?:s|ve) a (?:preference|passion|weakness) for)"
)
_DISLIKES = (
    "(?:dislikes?|hates?|detests?|despises?|loathes?|has gone off"
    "|ha(?:s|ve) an? (?:dislike (?:for|of)|aversion to))"
)
_OPPOSITES = (
    "dark light",
    "metric imperial",
    "tabs spaces",
    "celsius fahrenheit",
    "short brief concise long detailed",
    "formal informal casual",
    "window aisle",
    "tea coffee",
    "single double",
)
_SYNONYMS = {"brief": "short", "concise": "short", "detailed": "long", "casual": "informal"}
_CONSUMING = re.compile(r"^(?:eating|drinking|to eat|to drink) (?!(?:out|in|at|with|alone)\b)")


def _liking(liked: str) -> str:
    """ "To hike", "hiking" and "going hiking" are one pastime."""
    first, _, rest = re.sub(r"^(?:to go|going) (?=\w+ing\b)|^to ", "", liked).partition(" ")
    if re.fullmatch(r"[a-z]{3,}ing", first):
        first = verb_of(first.removesuffix("ing"))
    return f"likes {key_of(f'{first} {rest}')}"


def _choice(preferred: str) -> Claim | None:
    """A preference that rules out an alternative, named or plain to see."""
    if ranked := re.fullmatch(r"(.+?) (?:over|to|rather than) (.+)", preferred):
        pair = " or ".join(sorted((key_of(ranked[1]), key_of(ranked[2]))))
        return Claim(f"prefers {pair}", words_of(ranked[1]), kind="choice")
    for group in map(str.split, _OPPOSITES):
        chosen = [word for word in preferred.lower().split() if word in group]
        if len(chosen) == 1:
            rest = key_of(preferred.lower().replace(chosen[0], "", 1))
            subject = f"prefers {group[0]} or not {rest}".strip()
            return Claim(subject, (_SYNONYMS.get(chosen[0], chosen[0]),), kind="choice")
    return None


def _stance(match: re.Match[str]) -> Claim:
    liked = _CONSUMING.sub("", match["liked"])
    choice = _choice(liked) if "prefer" in match["stance"] else None
    return choice or Claim(_liking(liked), negated=bool(match["dislikes"]))


FRAMES = (
    Frame(
        rf"{USER} (?:is (?:afraid|scared|terrified|frightened) of|ha(?:s|ve) a fear of|fears?)"
        r" (.+)",
        lambda match: Claim(f"fears {key_of(match[1])}"),
    ),
    Frame(rf"{USER} (?P<stance>{_LIKES}|(?P<dislikes>{_DISLIKES})) (?P<liked>.+)", _stance),
    Frame(rf"{USER} is an? (.+) (?:fan|lover)", lambda match: Claim(_liking(match[1]))),
)
