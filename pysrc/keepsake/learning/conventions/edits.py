"""Reading the user's edit of a reply for what it says about style."""

import re
from dataclasses import dataclass

from keepsake.language.english import any_of, phrase
from keepsake.learning.conventions import styles
from keepsake.learning.conventions.styles import Opinion, Trait

# Style shows in far less text than this.
_MAX_COMPARED_CHARACTERS = 50_000
# Below this many words, a cut or an addition says nothing about length.
_MIN_WORDS_CHANGED = 25
_MIN_LENGTH_RATIO = 1.7
# A mark that left along with most of the text was not what the user objected to.
_MIN_SHARE_KEPT = 0.5

_WORD = phrase(r"[^\W_]+")
_CODE = phrase(r"(?s)```[^\n]{0,80}\n(.*?)(?:```|\Z)|`([^`\n]+)`")
_STRING = phrase(r"""(?<!\w\w)(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')""")
_OUR = any_of("col flav hon fav behavi neighb hum lab")
_ISE = any_of("organ real recogn optim summar apolog custom priorit minim maxim")


@dataclass(frozen=True)
class _Text:
    whole: str
    code: str
    prose: str

    @classmethod
    def of(cls, text: str) -> "_Text":
        text = text[:_MAX_COMPARED_CHARACTERS].replace("\r\n", "\n")
        code = "\n".join(block or span for block, span in _CODE.findall(text))
        return cls(text, code, _CODE.sub("", text))

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.whole.casefold())


_PROSE_MARKS = {
    styles.BULLETS: phrase(r"(?m)^ {0,8}[-*•+] "),
    styles.HEADINGS: phrase(r"(?m)^#{1,6} "),
    styles.TABLES: phrase(r"(?m)^\|? ?:?-{3,}:? ?\|"),
    styles.BOLD: phrase(r"\*\*[^*\n]+\*\*"),
    styles.EMOJI: phrase("[\U0001f300-\U0001faff\u2600-\u27bf]"),
    styles.EM_DASHES: phrase("—"),
    styles.EXCLAMATIONS: phrase(r"!(?=\s|$)"),
}
_CODE_MARKS = {
    styles.SEMICOLONS: phrase(r"(?m);$"),
    styles.COMMENTS: phrase(r"(?m)(?:^|\s)(?:#|//) \w"),
}
# One "!" or dash more is a matter of that sentence, while a single one removed is deliberate.
_MIN_MARKS_ADDED = 2
_RIVALS_IN_CODE = {
    styles.SNAKE_CASE: phrase(r"\b(?-i:[a-z]+(?:_[a-z]+)+)\b"),
    styles.CAMEL_CASE: phrase(r"\b(?-i:[a-z]+(?:[A-Z][a-z]+)+)\b"),
}
_RIVALS_IN_PROSE = {
    styles.BRITISH: phrase(rf"\b(?:{_OUR}our|{_ISE}is[eia]|centre\b|grey\b|analyse\b)"),
    styles.AMERICAN: phrase(rf"\b(?:{_OUR}or|{_ISE}iz[eia]|center\b|gray\b|analyze\b)"),
}
_INDENT = phrase(r"(?m)^(\t| +)(?=\t*\S)")
_INDENTS = {"\t": styles.TABS, "  ": styles.TWO_SPACES, "    ": styles.FOUR_SPACES}


def opinions_of_edit(original: str, edited: str) -> list[Opinion]:
    """Only patterns that Keepsake knows by name, so none of the reply's words are kept."""
    before, after = _Text.of(original), _Text.of(edited)
    switches = (
        _switch(_quotes(before), _quotes(after)),
        _switch(_indent(before.code), _indent(after.code)),
        _switch(_counts(_RIVALS_IN_CODE, before.code), _counts(_RIVALS_IN_CODE, after.code)),
        _switch(_counts(_RIVALS_IN_PROSE, before.prose), _counts(_RIVALS_IN_PROSE, after.prose)),
        _length(before, after),
    )
    opinions = [Opinion(trait.wanted) for trait in switches if trait]
    if _is_mostly_kept(before.prose, after.prose):
        opinions += _marks_changed(_PROSE_MARKS, before.prose, after.prose)
    if before.code and after.code:
        opinions += _marks_changed(_CODE_MARKS, before.code, after.code)
    return opinions


def _counts(marks: dict[Trait, re.Pattern[str]], text: str) -> dict[Trait, int]:
    return {trait: len(pattern.findall(text)) for trait, pattern in marks.items()}


def _switch(before: dict[Trait, int], after: dict[Trait, int]) -> Trait | None:
    """The trait that gained from a rival, and now leads."""
    leader = max(after, key=after.__getitem__)
    gained = after[leader] > before[leader]
    return leader if gained and any(after[rival] < before[rival] for rival in after) else None


def _quotes(text: _Text) -> dict[Trait, int]:
    marks = [string[0] for string in _STRING.findall(text.code or text.whole)]
    return {styles.SINGLE_QUOTES: marks.count("'"), styles.DOUBLE_QUOTES: marks.count('"')}


def _indent(code: str) -> dict[Trait, int]:
    step = min(_INDENT.findall(code), key=len, default="")
    return {trait: int(indent == step) for indent, trait in _INDENTS.items()}


def _length(before: _Text, after: _Text) -> Trait | None:
    old, new = len(before.words), len(after.words)
    if abs(old - new) < _MIN_WORDS_CHANGED or max(old, new) < min(old, new) * _MIN_LENGTH_RATIO:
        return None
    return styles.SHORT if new < old else styles.LONG


def _is_mostly_kept(before: str, after: str) -> bool:
    old, new = (set(_WORD.findall(text.casefold())) for text in (before, after))
    return len(old & new) >= len(old) * _MIN_SHARE_KEPT


def _marks_changed(marks: dict[Trait, re.Pattern[str]], before: str, after: str) -> list[Opinion]:
    old, new = _counts(marks, before), _counts(marks, after)
    return [
        trait.opinion(wanted=not old[trait])
        for trait in marks
        if (old[trait] and not new[trait]) or (not old[trait] and new[trait] >= _MIN_MARKS_ADDED)
    ]
