"""The words that say no, in many languages."""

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


def is_negated(text: str) -> bool:
    return bool(NEGATION.search(text))
