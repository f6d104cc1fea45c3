"""Reading the user's edit of a reply for what it says about style."""

import re
from dataclasses import dataclass

from keepsake.language import Opinion, Trait, traits

# Style shows in far less text than this.
_MAX_COMPARED_CHARACTERS = 50_000
# Below this many words, a cut or an addition says nothing about length.
_MIN_WORDS_CHANGED = 25
_MIN_LENGTH_RATIO = 1.7
# A mark that left along with most of the text was not what the user objected to.
_MIN_SHARE_KEPT = 0.5
# One "!" or dash more is a matter of that sentence, while a single one removed is deliberate.
_MIN_MARKS_ADDED = 2

_WORD = re.compile(r"[^\W_]+")
_CODE = re.compile(r"(?s)```[^\n]{0,80}\n(.*?)(?:```|\Z)|`([^`\n]+)`")
_STRING = re.compile(r"""(?<!\w\w)(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')""")
_INDENT = re.compile(r"(?m)^(\t| +)(?=\t*\S)")
_INDENTS = {"\t": "tabs", "  ": "two_spaces", "    ": "four_spaces"}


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

    def counts(self) -> dict[Trait, int]:
        """How often it has each trait."""
        known = traits()
        marks = [string[0] for string in _STRING.findall(self.code or self.whole)]
        step = min(_INDENT.findall(self.code), key=len, default="")
        return {
            **{trait: trait.count(self.prose, self.code) for trait in known.values()},
            **{known[name]: int(indent == step) for indent, name in _INDENTS.items()},
            known["single_quotes"]: marks.count("'"),
            known["double_quotes"]: marks.count('"'),
        }


def opinions_of_edit(original: str, edited: str) -> list[Opinion]:
    """Only patterns that Keepsake knows by name, so none of the reply's words are kept."""
    before, after = _Text.of(original), _Text.of(edited)
    old, new = before.counts(), after.counts()
    opinions = [trait.opinion() for trait in new if not trait.is_extra and _won(trait, old, new)]
    old_size, new_size = sizes = [len(_WORD.findall(each.whole)) for each in (before, after)]
    if max(sizes) >= max(min(sizes) + _MIN_WORDS_CHANGED, min(sizes) * _MIN_LENGTH_RATIO):
        opinions.append(traits()["short" if new_size < old_size else "long"].opinion())
    is_kept = _is_mostly_kept(before.prose, after.prose)
    for trait in (each for each in new if each.is_extra):
        is_changed = not new[trait] if old[trait] else new[trait] >= _MIN_MARKS_ADDED
        if is_changed and (before.code and after.code if trait.in_code else is_kept):
            opinions.append(trait.opinion(wanted=not old[trait]))
    return opinions


def _won(trait: Trait, old: dict[Trait, int], new: dict[Trait, int]) -> bool:
    """Whether it gained from a rival, and now leads."""
    rivals = [each for each in new if each.topic == trait.topic and not each.is_extra]
    leads = max(rivals, key=new.__getitem__) is trait
    return leads and new[trait] > old[trait] and any(new[each] < old[each] for each in rivals)


def _is_mostly_kept(before: str, after: str) -> bool:
    old, new = (set(_WORD.findall(text.casefold())) for text in (before, after))
    return len(old & new) >= len(old) * _MIN_SHARE_KEPT
