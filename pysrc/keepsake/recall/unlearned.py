"""The user's turns that seem to tell a fact of which no memory was made. They rank as facts do."""

import numpy as np

from keepsake.index.items import Kind, Query
from keepsake.index.scores import Rows, highest, union
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.model.records import Memory, Message, Role, Topic
from keepsake.recall.candidates import Candidates
from keepsake.recall.facts import Facts
from keepsake.recall.meaning import Meaning
from keepsake.recall.needs import Needs
from keepsake.recall.retrieval import Retrieval
from keepsake.recall.topics import CHANGE, topics_in
from keepsake.recall.weights import ranker_weights
from keepsake.storage.groupings import by_turn
from keepsake.storage.record_store import RecordStore

_MOST = 8
_MOSTLY = 0.6
_LIKELY = 0.4
_LEADING = 2
_IF_A_LEADING_FACT_HAS_IT = 0.7
"""The weight of a leading fact's topic, which a turn that updates the fact shares."""
_MAY_BE_HEALTH = 0.3
_LEAST_CHANCE_OF_A_FACT = 0.15
_PER_LOG_OF_THAT_CHANCE = 1.5
_FOR_A_CHANGE = 3.0
_FOR_BEING_PASSED_OVER = -1.5


def unlearned_rows(store: RecordStore, turns: IndexView, rows: Rows) -> Rows:
    """The rows of the user's own turns, except those that memories mostly quote already."""
    records, taught = turns.records(rows), store.grouped(by_turn, Memory)

    def is_unlearned(row: int) -> bool:
        memories, turn = taught[turns.id(row)], store.get(Message, turns.id(row))
        if not memories or turn is None:
            return not memories
        quoted = sum(len(each.source.quote or turn.text) for each in memories)
        return quoted < _MOSTLY * len(turn.text)

    rows = rows[(records["role"] == turns.label(Role.USER)) & (records["speaker"] == 0)]
    return np.array(list(filter(is_unlearned, rows.tolist())), np.intp)


def unlearned_turns(
    store: RecordStore, found: Retrieval, query: Query, needs: Needs
) -> dict[str, float]:
    """The best by id, each with a merit on the scale of facts."""
    if (view := found.views.get(Kind.TURN)) is None:
        return {}
    table, needs = topics_in(view), _with_topics_of_leading_facts(found, needs)
    labels = [CHANGE, *(topic for topic in Topic if needs.of(topic) > _LIKELY)]
    rows = union(view.size, found.rows(Kind.TURN), *map(table.shortlist, labels))
    rows = unlearned_rows(store, view, rows)
    # Whether a health fact goes is decided apart.
    rows = rows[table.chance(Topic.HEALTH, rows) < _MAY_BE_HEALTH]
    tells_a_fact = table.at(rows)[:, : len(Topic)].sum(axis=1).clip(max=1)
    rows, tells_a_fact = (
        each[tells_a_fact >= _LEAST_CHANCE_OF_A_FACT] for each in (rows, tells_a_fact)
    )
    if not len(rows):
        return {}
    candidates = Candidates(view, Words(view, query.text), Meaning(view, query), rows)
    similarity = candidates.similarity(ranker_weights().fact_similarity)
    merit = Facts(candidates, query.text, needs).merit(similarity)
    merit += _FOR_BEING_PASSED_OVER + _PER_LOG_OF_THAT_CHANCE * np.log(tells_a_fact)
    merit += _FOR_A_CHANGE * table.chance(CHANGE, rows)
    best = highest(merit - merit.min() + 1, _MOST).tolist()
    return {view.id(rows.item(at)): merit.item(at) for at in best}


def _with_topics_of_leading_facts(found: Retrieval, needs: Needs) -> Needs:
    rows = found.rows(Kind.FACT)[:_LEADING]
    held = topics_in(found.views[Kind.FACT]).at(rows).max(axis=0, initial=0).tolist()
    raised = {
        topic.value: max(needs.of(topic), _IF_A_LEADING_FACT_HAS_IT * chance)
        for topic, chance in zip(Topic, held, strict=False)
    }
    return Needs({**needs.chances, **raised})
