"""Telling what users say in their own voice from what they paste, quote or play."""

import re
from collections.abc import Iterable

from keepsake.language.quotations import QUOTED
from keepsake.language.word_lists import phrase

_MAX_LINE_CHARACTERS = 2000
_MAX_SENTENCE_CHARACTERS = 500

_CODE_BLOCK = re.compile(r'(```|~~~|""").*?(?:\1|\Z)|<(\w+)>.*?</\2>', re.DOTALL)
_LONG_QUOTATION = re.compile(r'(?:^|(?<=\s))["“][^"“”]*\n[^"“”]*["”]')
_NOT_PROSE = re.compile(r"\s*(?:>|#|//|/\*|--\s|\$ |\||<\w)|(?: {4}|\t)\s*[^\s*-]|.*[{}]\s*$")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_SENTENCE_END = phrase(
    rf"(?P<quoted>{QUOTED})|<abbreviation>|(?P<end>[.!?…]++(?=\s|$)(?! <repair>)|[。！？])"
)
_LABEL = re.compile(r"[^:\"“]{1,200}?(?::(?!\d|//|[)(DP])|：)")
_STANDING = phrase(r"(?:please )?(?:always|never|from now on|whenever)\b")
# "I like to translate poems" tells of the work; it does not ask for it.
_OCCUPATION = phrase(r"i (?!.*\b(?:you|need|want|help|have to|would)\b)")
# An impersonal first line, with more below it, sets a task: the rest is its input.
_TASK_HEADING = phrase(
    r"(?!<greeting>|.*(?:<introduces_self>|\b(?:i|im|me|my|we|our|always|never|from now on)\b))"
    r".*\b(?:the|a|an|this|these|of|to|for)\b"
)


def in_own_voice(turn: str) -> list[str]:
    """The sentences of a turn that the user means as their own."""
    typed = _LONG_QUOTATION.sub("\n", _CODE_BLOCK.sub("\n", turn))
    lines = [line for line in typed.splitlines() if line.strip() and not _NOT_PROSE.match(line)]
    if not lines or phrase("<joke>").search(typed):
        return []
    if phrase("<sign_off>").search(typed) or _TASK_HEADING.match(lines[0]):
        lines = [] if phrase("<greeting>").match(lines[0]) else lines[:1]
    short = (_BULLET.sub("", line) for line in lines if len(line) <= _MAX_LINE_CHARACTERS)
    own = _before_material(typed_sentences(short))
    return [each for each in own if 0 < len(each) <= _MAX_SENTENCE_CHARACTERS]


def typed_sentences(lines: Iterable[str]) -> list[str]:
    """Unlike `sentences`, it keeps a quotation, an abbreviation and a slip's repair whole."""

    def broken(found: re.Match[str]) -> str:
        return found[0] + "\n" * bool(found["end"] or re.search(r"[.!?].$", found["quoted"] or ""))

    pieces = (each for line in lines for each in _SENTENCE_END.sub(broken, line).split("\n"))
    return [" ".join(each.split()) for each in pieces if each.strip()]


def _before_material(sentences: list[str]) -> list[str]:
    own: list[str] = []
    for position, sentence in enumerate(sentences):
        if phrase("<make_believe>").search(sentence):
            break
        task = None if _STANDING.match(sentence) else phrase("<work_on_text>").search(sentence)
        if task and not _OCCUPATION.match(sentence[: task.end()]):
            is_last = position == len(sentences) - 1 and ":" not in sentence and task.start() < 9
            points_back = phrase("<material_precedes>").search(sentence[task.start() :])
            return [] if is_last and points_back else [*own, sentence[: task.start()]]
        label = found[0] if (found := _LABEL.match(sentence)) else ""
        if phrase("<introduces_self>").search(label):
            own.append(sentence.removeprefix(label).strip())
        elif phrase("<material_follows>").search(sentence) or phrase("<reports>").search(label):
            break
        else:
            own.append(sentence)
    return own
