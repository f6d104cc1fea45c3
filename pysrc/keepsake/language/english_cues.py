"""Telling English, which the rules can rewrite, from other languages, which they must not touch."""

import re

from keepsake.language.english import word_set

_ENGLISH = word_set(
    """i my we our you the is are am was have has and of to with that this not for it at from
    like love be been on an use live work prefer can but"""
)
# Common short words of other languages in Latin script that are no English words.
_FOREIGN = word_set(
    """ich mein meine ist bin und nicht der das ein eine habe wohne je suis mon ma mes est et une le
    les du pas ne j'ai j'aime j'habite yo soy mi mis es y el una que tengo gusta vivo en sono mio
    mia il di che ho non eu sou meu minha não um uma moro ik mijn het een niet woon heb jag är och
    inte jeg er og ikke jestem nie się jest mam w z na de la se te ben ve bir"""
)


def is_surely_english(text: str) -> bool:
    return is_english(text) and sum(word in _ENGLISH for word in text.lower().split()) > 1


def is_english(text: str) -> bool:
    # In lower case, the Turkish "İ" would leave an English "i" behind.
    words = re.findall(r"[^\W\d_]+(?:'\w+)?", text.replace("İ", "ı").lower())
    english = sum(word in _ENGLISH or word.startswith("i'") for word in words)
    foreign = sum(word in _FOREIGN for word in words)
    if english == 0:
        foreign += sum(not word.isascii() for word in words)
    return english > foreign or foreign == 0
