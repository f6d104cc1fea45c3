"""What a prompt needs of memory, as a trained head judges it. `training/recall` fits the head."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from keepsake.embedding.heads import Features, Head, load_head, word_grams
from keepsake.embedding.minilm import DIMENSIONS, MODEL, MULTILINGUAL_MODEL
from keepsake.index.items import Query
from keepsake.language import fits_multilingual
from keepsake.model.records import Topic
from keepsake.ports import Vectors

PERSONAL = "personal"
HISTORY = "history"
HEAD_NAMES = {MULTILINGUAL_MODEL: "multilingual", MODEL: "english"}
"""By model, preferred first: only a vault with other languages has multilingual vectors."""
VECTOR_GAIN = 6
"""Brings a unit vector's entries near the size of a head's other inputs."""

_CHARACTERS_READ = 300
_MAX_LOG_ODDS = 4
"""The head is often surer than it is right."""


class Risk(StrEnum):
    """What a health fact can bear on, and a prompt can come near."""

    EATING = "eating"
    MEDICINE = "medicine"
    EXERTION = "exertion"
    SURROUNDINGS = "surroundings"


@dataclass(frozen=True)
class Needs:
    chances: Mapping[str, float]
    is_multilingual: bool = False
    """Whether the multilingual model's head judged."""

    @property
    def personal(self) -> float:
        """The log-odds that memory could change a good answer."""
        chance = min(max(self.chances[PERSONAL], 1e-6), 1 - 1e-6)
        return min(max(math.log(chance / (1 - chance)), -_MAX_LOG_ODDS), _MAX_LOG_ODDS)

    @property
    def history(self) -> float:
        """The chance that it asks about an earlier conversation, a document or a named person."""
        return self.chances[HISTORY]

    def of(self, label: Topic | Risk) -> float:
        return self.chances[label]


def needs_of(query: Query) -> Needs:
    model = next((each for each in HEAD_NAMES if each in query.vectors), MODEL)
    if model == MODEL and fits_multilingual(query.text):
        # Until that model arrives, its head still knows the words.
        model = MULTILINGUAL_MODEL
    features = prompt_features(query.text, query.vectors.get(model))
    return Needs(head("needs", model).chances(features), model == MULTILINGUAL_MODEL)


def prompt_features(text: str, vector: Vectors | None) -> Features:
    """Without a vector, the words decide alone."""
    if vector is None or len(vector) != DIMENSIONS:
        vector = np.zeros(DIMENSIONS, np.float32)
    first_line, _, rest = text.partition("\n")
    shape = [f"size {len(text).bit_length()}", f"lines {bool(rest)}"]
    words = word_grams(first_line[:_CHARACTERS_READ], "word")
    ending = word_grams(rest[-_CHARACTERS_READ // 3 :], "word") if rest.endswith("?") else []
    return Features(vector * VECTOR_GAIN, [words + ending, shape])


def head(task: str, model: str) -> Head:
    return load_head(__package__, f"{task}-{HEAD_NAMES[model]}")
