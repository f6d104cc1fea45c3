"""The words that say no, in many languages."""

from keepsake.language.detection import language_of
from keepsake.language.english import singular
from keepsake.language.word_lists import listed, phrase

NEGATION = phrase("<denial>")

_MAIN_CLAUSE_END = phrase(
    r"\b(?:that|which|who|because|when|if|unless|but|so|while|since)\b|$"
    r"|(?:\b(?:the user|I|we|is|are|was|has)\b(?!')).*?(?:,|\band\b)"
)
_REMOVABLE = phrase(
    r"\b(?:(?:does not|used to) (?P<verb>\w+)"
    r"|(?:do not|no longer|not(?! only| just| very)|never|no(?= [a-z]))\b ?)"
)


def is_negated(text: str) -> bool:
    return bool(
        NEGATION.search(text) and NEGATION.search(without_homonyms(text, language_of(text)))
    )


def without_homonyms(text: str, language: str | None) -> str:
    """Less the words of this language that say no only in another."""
    words = sorted(each[3:] for each in listed("homonym") if each.startswith(f"{language}:"))
    return phrase(rf"\b(?:{'|'.join(words)})\b").sub("", text) if words else text


def affirmed(sentence: str) -> str:
    """An English sentence without the negation of its main clause."""
    end = _MAIN_CLAUSE_END.search(sentence)
    if found := _REMOVABLE.search(sentence, 0, end.end() if end else len(sentence)):
        return sentence[: found.start()] + singular(found["verb"] or "") + sentence[found.end() :]
    return sentence
