"""Quotation marks, and the frames that tell a stranger what a quoted memory's words are."""

import re

QUOTED = (
    r""""[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|`[^`\n]*`|(?<!\w)['‘](?:[^'‘’\n]|\b['’]\b)+['’](?!\w)"""
)
_FRAMED = re.compile(
    r"(?:The user said|After “(?P<earlier>.*?)”, the user said|About (?P<person>[^:]{1,80})"
    r"|Asked “(?P<question>.*?)”(?: about (?P<whom>.{1,80}?))?, the user said): “(?P<words>.*)”",
    re.DOTALL,
)


def quoted(words: str, *, question: str = "", about: str = "", after: str = "") -> str:
    if question:
        return f"Asked “{question}”{about and f' about {about}'}, the user said: “{words}”"
    if about:
        return f"About {about}: “{words}”"
    return f"After “{after}”, the user said: “{words}”" if after else f"The user said: “{words}”"


def is_quoted(text: str) -> bool:
    return bool(_FRAMED.fullmatch(text))


def quoted_words(text: str) -> str:
    """The user's own words in a quoted memory, or all of any other."""
    match = _FRAMED.fullmatch(text)
    return match["words"] if match else text


def gist(text: str) -> str:
    """A memory without the frame around its quotations, which would make all such look alike."""
    match = _FRAMED.fullmatch(text)
    return " ".join(filter(None, match.groups())) if match else text
