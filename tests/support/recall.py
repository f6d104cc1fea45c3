"""Small indexes for tests of ranking, embedded by the real model."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np

from keepsake.embedding.minilm import MODEL
from keepsake.hosts.native.model import native_embedder
from keepsake.index.index import Index
from keepsake.index.items import Item, Kind, Query
from keepsake.index.segment import Segment, embedding_text
from keepsake.model.records import Role
from keepsake.recall.ranking import rank
from keepsake.recall.speakers import question_to_embed

NOW = datetime(2026, 5, 13, 15, tzinfo=UTC)  # a Wednesday


@cache
def vector(text):
    return asyncio.run(native_embedder().embed([text]))[0]


def fact(text, *, days_ago=0, group="facts", **fields):
    return Item(text, Kind.FACT, text, group, NOW - timedelta(days=days_ago), **fields)


def document(name, texts):
    return [
        Item(f"{name}/{at}", Kind.PASSAGE, text, name, NOW, name, at, heading=name)
        for at, text in enumerate(texts)
    ]


def chat(name, texts, *, days_ago=0, speakers=("", "")):
    """The user and the assistant speak by turns."""
    said = NOW - timedelta(days=days_ago)
    voices = [
        {"role": role, "speaker": speaker}
        for role, speaker in zip((Role.USER, Role.ASSISTANT), speakers, strict=True)
    ]
    return [
        Item(f"{name}/{at}", Kind.TURN, text, name, said, name, at, **voices[at % 2])
        for at, text in enumerate(texts)
    ]


def embedded(items):
    vectors = np.array([vector(embedding_text(item)) for item in items])
    return Segment.build(items).with_vectors(MODEL, range(len(items)), vectors)


def index_of(*shards, vectors=True):
    index = Index()
    for number, items in enumerate(shards):
        index.put(str(number), embedded(items) if vectors else Segment.build(items))
    return index


def ranked(index, query):
    return rank(index.views(query.groups), query)


def search(index, text, *, vectors=True, groups=None, limit=8):
    groups = frozenset(index.groups() if groups is None else groups)
    by_model = {MODEL: vector(question_to_embed(index.views(groups), text))} if vectors else {}
    return ranked(index, Query(text, groups, NOW, by_model, limit))


def ids(matches):
    return [match.id for match in matches]


def relevant(matches):
    return [match.id for match in matches if match.relevant]
