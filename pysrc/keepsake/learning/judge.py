"""Asking the trained heads: what lasts, what it is about, and what it does to older memories."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from keepsake.embedding.heads import Head, load_head
from keepsake.language.overlap import terms
from keepsake.language.word_lists import read_list
from keepsake.learning.clauses import Clause, clauses_of
from keepsake.learning.features import (
    Embedded,
    clause_features,
    fact_features,
    is_rare,
    pair_features,
)
from keepsake.learning.own_words import split_sentences
from keepsake.model.records import MAX_IMPORTANCE, Topic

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
    shares_name: bool
    shares_word: bool
    """One that is neither rare nor among the commonest."""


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
        vectors, head = await self.embed([new, *olds]), self._head("kinds")
        kinds = {text: head.chances(fact_features(text, vectors)) for text in (new, *olds)}
        return [
            Comparison(
                **self._head("pairs").chances(pair_features(old, new, vectors, kinds)),
                closeness=float((vectors[old] * vectors[new]).sum()) - _BASE_CLOSENESS[self.name],
                change=kinds[new]["news"],
                shares_name=any(map(is_rare, terms(old) & terms(new))),
                shares_word=bool(terms(old) & terms(new) - _common_terms()),
            )
            for old in olds
        ]

    def _head(self, task: str) -> Head:
        return load_head(__package__, f"{task}-{self.name}")


@cache
def _common_terms() -> frozenset[str]:
    return terms(" ".join(["user", *read_list("common_words")[""]]))


def question_in(reply: str) -> str:
    """The last question near the end of an assistant's reply, or nothing."""
    lines = reply[-_REPLY_ENDING:].replace("**", "").splitlines()
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    questions = (each for each in reversed(sentences[-3:]) if each.endswith(("?", "？", "؟")))
    return next((each for each in questions if len(each) <= _MAX_QUESTION_CHARACTERS), "")
