"""Asking the trained heads: what lasts, what it is about, and what it does to older memories."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from keepsake.embedding.heads import Head, load_head
from keepsake.language import typed_sentences
from keepsake.learning.clauses import Clause, clauses_of
from keepsake.learning.features import (
    ATTRIBUTES,
    Embedded,
    Fact,
    clause_features,
    fact_features,
    pair_features,
)
from keepsake.model.records import MAX_IMPORTANCE, Topic

NEWS_ABOVE = 0.5

_ATTRIBUTE_ABOVE = 0.3
_SURE_ABOVE = 0.8
_ONE_AT_A_TIME = [
    ATTRIBUTES.index(each)
    for each in ("residence", "car", "phone", "computer", "carrier", "diet", "hours", "commute")
]
# More than anybody types about themselves in one turn. It bounds the time that a paste takes.
_MAX_CLAUSES = 40
_MAX_QUESTION_CHARACTERS = 300
_REPLY_ENDING = 600
# The multilingual model puts all texts closer together.
_BASE_CLOSENESS = {"english": 0.0, "multilingual": 0.135}

Embed = Callable[[Iterable[str]], Awaitable[Embedded]]


class JudgeUnavailableError(Exception):
    """Its embedding model is not on this device yet."""


@dataclass(frozen=True)
class JudgedClause:
    clause: Clause
    lasting: float
    continues: float
    """The chance that it goes on with the fact of the clause before."""
    cut_off: float
    """The chance that its fact began in the clause before, whether or not that seems lasting."""
    answers: float
    """For a turn's first clause: the chance that it answers the assistant's question."""


@dataclass(frozen=True)
class FactKind:
    topic: Topic
    certainty: float
    importance: int


@dataclass(frozen=True)
class Comparison:
    """Chances of what a new fact does to an old one."""

    replaces: float
    repeats: float
    partly: float
    """If it replaces the old one: that it replaces only a part."""
    related: float
    """That they are about one thing at all."""
    closeness: float
    change: float
    """That the new fact announces a change of some kind."""
    is_alike: bool
    """Whether they share a word or, most likely, their attribute."""
    takes_its_place: bool
    """Whether it is surely a new value for something that the user has one of."""


class Judge:
    """The heads of one embedding model: "english" or "multilingual"."""

    def __init__(self, name: str, embed: Embed) -> None:
        self.name = name
        self.embed = embed

    async def clauses(self, sentences: Sequence[str], question: str) -> list[JudgedClause]:
        clauses = clauses_of("\n".join(sentences))[:_MAX_CLAUSES]
        if not clauses:
            return []
        texts = (text for each in clauses for text in (each.text, question) if text)
        vectors, head = await self.embed(texts), self._head("lasting")
        return [
            JudgedClause(each, **head.chances(clause_features(each, clauses, question, vectors)))
            for each in clauses
        ]

    async def kind(self, text: str) -> FactKind:
        chances = self._head("kinds").chances(fact_features(text, await self.embed([text])))
        topic = max(Topic, key=chances.__getitem__)
        importance = max(round(chances["importance"] * MAX_IMPORTANCE), 1)
        return FactKind(topic, chances[topic], importance)

    async def compare(self, new: str, olds: Sequence[str]) -> list[Comparison]:
        vectors = await self.embed([new, *olds])
        fact, *others = (self._fact(text, vectors) for text in (new, *olds))
        return [
            Comparison(
                **self._head("pairs").chances(pair_features(old, fact)),
                closeness=float((old.vector * fact.vector).sum()) - _BASE_CLOSENESS[self.name],
                change=fact.chances["news"],
                is_alike=bool(old.terms & fact.terms) or old.attributes @ fact.attributes > 0.5,
                takes_its_place=_takes_place(old, fact),
            )
            for old in others
        ]

    async def subjects(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """The chances that a fact is "news", and that a word is a "given name" of either sex."""
        vectors, head = await self.embed(texts), self._head("subjects")
        return [head.chances(fact_features(text, vectors)) for text in texts]

    async def share_attribute(self, subject: str, texts: Sequence[str]) -> list[bool]:
        """Whether each text gives a value to a subject: "I earn 50k" does to "my pay"."""
        vectors = await self.embed([subject, *texts])
        named, *read = (self._fact(text, vectors).attributes for text in (subject, *texts))
        return [(named * each).sum() > _ATTRIBUTE_ABOVE for each in read]

    def _fact(self, text: str, vectors: Embedded) -> Fact:
        return Fact(text, vectors, *map(self._head, ("kinds", "subjects", "attributes")))

    def _head(self, task: str) -> Head:
        return load_head(__package__, f"{task}-{self.name}")


def _takes_place(old: Fact, new: Fact) -> bool:
    """Such a change often shares no word with the old fact, which makes the pair head doubt it."""
    is_own = min(old.chances["own"], new.chances["own"]) > _SURE_ABOVE
    agreement = (old.attributes * new.attributes)[_ONE_AT_A_TIME].max() ** 0.5
    is_sure = min(agreement, new.chances["news"]) > _SURE_ABOVE
    return bool(is_sure and is_own and not (old.relatives or new.relatives))


def question_in(reply: str) -> str:
    """The last question near the end of an assistant's reply, or nothing."""
    sentences = typed_sentences(reply[-_REPLY_ENDING:].replace("**", "").splitlines())
    questions = (each for each in reversed(sentences[-3:]) if each.endswith(("?", "？", "؟")))
    return next((each for each in questions if len(each) <= _MAX_QUESTION_CHARACTERS), "")
