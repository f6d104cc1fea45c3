"""Reads a request for embeddings within the gateway's limits. No refusal quotes the request."""

from typing import Literal

from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import Request

from keepsake.embedding.minilm import MAX_TEXT_CHARACTERS
from keepsake.providers.wire import decode_json
from keepsake.server.api import read_body

# OpenAI's limits, at about four characters a token.
MAX_TEXTS = 2048
MAX_TOTAL_CHARACTERS = 1_200_000

MAX_BODY_BYTES = 8 * 2**20
"""JSON may spend six bytes on a character."""

UPLOAD_SECONDS = 60.0


class EmbeddingRequest(Struct, frozen=True):
    """`user` is not read."""

    input: str | list[str]
    model: object = None
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None

    @property
    def texts(self) -> list[str]:
        return [self.input] if isinstance(self.input, str) else self.input


async def read_embedding_request(request: Request) -> EmbeddingRequest:
    asked = decode_json(await read_body(request, MAX_BODY_BYTES, UPLOAD_SECONDS), EmbeddingRequest)
    if asked is None:
        raise HTTPException(
            400,
            'Send a JSON object in UTF-8 whose "input" is a string or a list of strings (not '
            'tokens), and whose "encoding_format", if any, is "float" or "base64".',
        )
    lengths = [len(text) for text in asked.texts]
    if not lengths or not all(lengths):
        raise HTTPException(400, "Send at least one text, and no empty one.")
    if len(lengths) > MAX_TEXTS:
        raise HTTPException(413, f"Send at most {MAX_TEXTS:,} texts in a request.")
    if max(lengths) > MAX_TEXT_CHARACTERS:
        raise HTTPException(413, f"Split texts of over {MAX_TEXT_CHARACTERS:,} characters.")
    if sum(lengths) > MAX_TOTAL_CHARACTERS:
        raise HTTPException(413, f"Send at most {MAX_TOTAL_CHARACTERS:,} characters in a request.")
    return asked
