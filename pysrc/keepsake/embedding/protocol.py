"""OpenAI's embeddings format and the gateway's additions, for both ends of the wire."""

import base64
import binascii

import numpy as np
from msgspec import Struct, field

from keepsake.errors import ServiceError
from keepsake.model.privacy import Retention
from keepsake.ports import Response, Vectors
from keepsake.providers.wire import decode_json, read_body

LEVEL_HEADER = "Keepsake-Level"
"""The level of a request's text. The gateway refuses what it may not embed."""

MAX_DIMENSIONS = 8192
"""Twice the size of the largest common models."""

_MAX_BYTES_PER_NUMBER = 40
_MAX_ENVELOPE_BYTES = 65_536
_FLOAT32 = np.dtype("<f4")


class Health(Struct, frozen=True, kw_only=True):
    status: str = "ok"
    model: str
    forwards: bool
    no_store: bool
    token_needed: bool = False
    """The caller has yet to show the token, without which nothing is embedded."""
    other_models: dict[str, bool] = field(default_factory=dict)
    """Those that a request may name, each with whether it is loaded and answers at once."""

    @property
    def retention(self) -> Retention:
        return Retention.NO_STORE if self.no_store else Retention.UNKNOWN


class Embedding(Struct, frozen=True, kw_only=True):
    object: str = "embedding"
    index: int = 0
    embedding: str | list[float]
    """Numbers, or base64 of them as little-endian float32."""


class Usage(Struct, frozen=True):
    prompt_tokens: int = 0
    total_tokens: int = 0


class EmbeddingList(Struct, frozen=True, kw_only=True):
    object: str = "list"
    data: list[Embedding]
    model: str = ""
    usage: Usage | None = None


def write_vectors(vectors: Vectors, *, as_base64: bool) -> list[Embedding]:
    rows = (
        [base64.b64encode(row.tobytes()).decode() for row in vectors.astype(_FLOAT32)]
        if as_base64
        else vectors.tolist()
    )
    return [Embedding(index=index, embedding=row) for index, row in enumerate(rows)]


async def read_vectors(response: Response, count: int) -> tuple[str, Vectors]:
    """The model that an answer names, and its `count` vectors in order and of unit length."""
    limit = count * MAX_DIMENSIONS * _MAX_BYTES_PER_NUMBER + _MAX_ENVELOPE_BYTES
    answer = decode_json(await read_body(response, limit), EmbeddingList)
    if answer is None:
        raise _unusable("something other than embeddings")
    ordered = sorted(answer.data, key=lambda entry: entry.index)
    if [entry.index for entry in ordered] != list(range(count)):
        raise _unusable("the wrong number of vectors")
    rows = [_numbers(entry.embedding) for entry in ordered]
    if len({len(row) for row in rows}) != 1 or not 0 < len(rows[0]) <= MAX_DIMENSIONS:
        raise _unusable("vectors of the wrong dimension")
    return answer.model, _unit_length(np.stack(rows))


def _numbers(embedding: str | list[float]) -> Vectors:
    if not isinstance(embedding, str):
        with np.errstate(over="ignore"):
            return np.array(embedding, np.float32)
    try:
        return np.frombuffer(binascii.a2b_base64(embedding, strict_mode=True), _FLOAT32)
    except ValueError:
        raise _unusable("a damaged vector") from None


def _unit_length(vectors: Vectors) -> Vectors:
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise _unusable("a vector that is zero or not finite")
    unit: Vectors = vectors / lengths
    return unit


def _unusable(what: str) -> ServiceError:
    return ServiceError(f"The embedding server sent {what}. Check its address and its model.")
