"""Runs in mem0's own environment. It fills a store, then times a search for each line of input.

mem0 gets Keepsake's model and runtime, in its own process and with no event loop in between.
"""

import json
import logging
import sys
import time
import uuid
from pathlib import Path

import numpy as np
from mem0 import Memory  # type: ignore[import-not-found]

from keepsake.embedding.minilm import DIMENSIONS, windows
from keepsake.hosts.native.model import LoadedModel, model_files

USER = {"user_id": "user"}
LIMIT = 5


class SameModel:
    def __init__(self) -> None:
        self._model = LoadedModel(model_files())

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        (window,) = windows(self._model.tokenize([text])[0])
        vector = self._model.run(window).mean(axis=0)
        return [*(vector / np.linalg.norm(vector)).tolist()]


def open_memory(store: str, folder: Path) -> Memory:
    # mem0 builds clients for a language model and an embedder. Neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    settings = {"path": str(folder / store), "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": store, "config": settings},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = SameModel()
    return memory


def main(store: str, folder: Path) -> None:
    # It warns that spaCy is absent. With spaCy it would do more for each search, not less.
    logging.disable(logging.WARNING)
    memory = open_memory(store, folder)
    texts = json.loads((folder / "texts.json").read_bytes())
    memory.vector_store.insert(
        vectors=np.load(folder / "vectors.npy").tolist(),
        ids=[str(uuid.uuid4()) for _ in texts],
        payloads=[{"data": text, **USER} for text in texts],
    )
    for question in sys.stdin:
        start = time.perf_counter()
        found = memory.search(question.strip(), filters=USER, top_k=LIMIT)["results"]
        seconds = time.perf_counter() - start
        if not found:
            raise SystemExit("mem0 found nothing, so its time would mean nothing.")
        print(seconds, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
