"""The words that say no, in many languages."""

from keepsake.language.detection import language_of
from keepsake.language.english import any_of, phrase

NEGATION = phrase(
    r"\b"
    + any_of(
        r"""not no never none nor neither cannot \w+n['’]t (?:do|does|did|is|are|was|ca|wo|ai)nt
        (?:have|has|could|should|would)nt used_to nicht nie niemals kein\w* nunca jam[aá]i?s ni pas
        ohne sin sans
        aucun\w* não nem non mai не нет никогда ни niet geen nooit tidak bukan gak nggak değil yok
        لا ما مش لم ليس không"""
    )
    + r"\b|[不没别勿]|नहीं|ない|ません|않|없|못"
)
# Where these mean "in the", "May", "his", "you" or "just".
_HOMONYMS = {
    "pt": phrase(r"\bno\b"),
    "fr": phrase(r"\bmai\b"),
    "de": phrase(r"\bmai\b"),
    "sv": phrase(r"\b(?:sin|ni)\b"),
    "nl": phrase(r"\bpas\b"),
    "id": phrase(r"\b(?:pas|ni)\b"),
}


def without_homonyms(text: str, language: str | None) -> str:
    """Less the words of this language that say no only in another."""
    return _HOMONYMS[language].sub("", text) if language in _HOMONYMS else text


def is_negated(text: str) -> bool:
    return bool(
        NEGATION.search(text) and NEGATION.search(without_homonyms(text, language_of(text)))
    )
