"""Putting right what is loose in typed speech: slips taken back, and subjects left out."""

import re

from keepsake.language.agreement import agreeing_verbs
from keepsake.language.english import spelled_out, spellings
from keepsake.language.grammar import TOKEN
from keepsake.language.word_lists import phrase

_SLIP = phrase(r"(?P<slip>.+?)[,.!…—– -]+<repair>[,.:!—– -]*(?P<repair>.*?)[.!]*")
_MAX_REPAIRED_WORDS = 3
_JOINT = phrase(r"(?:,? and|,) (?=(?:now |also |still )?(\w))")
_INTRODUCTION = phrase(
    r"^I am (?!\w{3,}(?:ish|ese|ist|ian|ican|ed|ing)\b|<no_name>\b)"
    r"(?=(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)(?:$|,| and\b))"
)


def repaired(sentence: str) -> str:
    """ "I am 34, no wait, 35" means "I am 35". Where the repair fits nowhere, neither counts."""
    match = _SLIP.fullmatch(sentence)
    if match is None or not re.search(r"(?i)\b(?:I|my|we|our)\b", match["slip"]):
        return sentence
    if re.match(r"(?i)(?:I|my|we|our) ", match["repair"]):
        return match["repair"]
    said, repair = match["slip"].split(), match["repair"].split()
    if not 0 < len(repair) <= min(_MAX_REPAIRED_WORDS, len(said) - 2):
        return ""
    kept, replaced = said[: -len(repair)], said[-len(repair) :]
    fits = list(map(_shape, replaced)) == list(map(_shape, repair))
    return " ".join(kept + repair) if fits and _shape(kept[-1]) != "name" else ""


def _shape(word: str) -> str:
    return "number" if word[0].isdigit() else "name" if word.istitle() and word != "I" else "word"


def one_fact_each(sentence: str) -> list[str]:
    """ "I live in Ghent and work as a nurse" is two sentences, lest a move take the job along."""
    subject = phrase(r"(?:I|we)(?=[ '’]|m )").match(sentence)
    if not (subject and phrase("<changeable>").search(sentence)):
        return [sentence]
    tokens = [
        (word, token.start())
        for token in TOKEN.finditer(sentence)
        for word in spelled_out(token[0]).lower().split()
    ]
    verbs = [tokens[at][1] for at in agreeing_verbs([word for word, _ in tokens], 0)]
    opening = f"\n{subject[0].capitalize()} "
    split = _JOINT.sub(lambda joint: opening if joint.start(1) in verbs[1:] else joint[0], sentence)
    leans_on_another = phrase(r"\n.*\b(?:it|them|t?here|one)\b").search(split)
    return [sentence] if leans_on_another else split.splitlines()


def made_explicit(text: str) -> str:
    """With every subject and object that the speaker left to be understood."""
    for fragment, full in spellings("left_out"):
        text = phrase(fragment).sub(full, text, 1)
    if _INTRODUCTION.match(text):
        return re.sub(r", (?=an? )", ", I am ", _INTRODUCTION.sub("My name is ", text), count=1)
    return text
