"""Putting what the user said into a memory's words: the third person, or else a quotation."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from keepsake.language import Referents, Utterance, quoted
from keepsake.learning.judge import Judge
from keepsake.model.records import Source

_LONGEST_CONTEXT = 120
_NAME_ABOVE = 0.3
_OTHER_SEX_ABOVE = 0.8


@dataclass(frozen=True)
class Wording:
    text: str
    context: tuple[Source, ...] = ()
    """The question or earlier words that the text quotes, besides the clause itself."""


def worded(
    words: str,
    *,
    in_english: bool,
    is_tidy: bool = False,
    is_rule: bool = False,
    is_work: bool = False,
    question: Source | None = None,
    about: Wording | None = None,
    previous: Source | None = None,
) -> Wording:
    """`question` is what the words answer, and `previous` is what the user said before them."""
    said = Utterance(words)
    whom, mention = (about.text, about.context) if about else ("", ())
    pronoun, points_back = said.open_pronoun, previous and said.points_back and not question
    if in_english and not pronoun and not points_back:
        form = {"is_rule": is_rule, "is_work": is_work, "is_tidy": is_tidy}
        if sentence := said.as_sentence(answers=bool(question), **form):
            return Wording(sentence)
    if question and len(question.quote) <= _LONGEST_CONTEXT and not (pronoun and whom):
        return Wording(quoted(words, question=question.quote, about=whom), (question, *mention))
    if whom:
        return Wording(quoted(words, about=whom), mention)
    if previous and points_back and len(previous.quote) <= _LONGEST_CONTEXT:
        return Wording(quoted(words, after=previous.quote), (previous,))
    return Wording(quoted(words))


async def person_meant(judge: Judge, pronoun: str, earlier: Sequence[Source]) -> Wording | None:
    """From the latest turn that mentions anybody who fits. Of two who fit, both are named."""
    for source in earlier:
        referents = Referents(source.quote, pronoun)
        # Names are often typed in lower case, so a head has to know them.
        read = await judge.subjects([word[0].casefold() for word in referents.possible_names])
        are_names = [
            each["given name"] > _NAME_ABOVE and each.get(referents.other_sex, 0) < _OTHER_SEX_ABOVE
            for each in read
        ]
        if people := referents.likeliest(are_names):
            mention = structs.replace(source, quote=" ".join(people.values()))
            return Wording(" or ".join(people), (mention,))
    return None
