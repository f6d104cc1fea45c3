"""Runs in mem0's own environment: stores texts as given, and ranks them for each question.

mem0 gets the vectors of Keepsake's model, and no language model.
"""

import json
import logging
import sys
from pathlib import Path

from mem0 import Memory  # type: ignore[import-not-found]

LIMIT = 100
"""More than a budget has room for."""


class GivenVectors:
    def __init__(self, vectors: dict[str, list[float]]) -> None:
        self._vectors = {text.strip(): vector for text, vector in vectors.items()}

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self._vectors[text.strip()]


def main(folder: Path) -> None:
    logging.disable(logging.WARNING)
    texts, questions, vectors = json.loads((folder / "input.json").read_bytes())
    # mem0 builds clients for a language model and an embedder. Neither is ever called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": len(vectors[texts[0]])}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": ":memory:",
        }
    )
    memory.embedding_model = GivenVectors(vectors)
    for number, text in enumerate(texts):
        memory.add(text, user_id="user", metadata={"number": number}, infer=False)
    searches = (memory.search(each, filters={"user_id": "user"}, top_k=LIMIT) for each in questions)
    rankings = [[hit["metadata"]["number"] for hit in found["results"]] for found in searches]
    (folder / "output.json").write_text(json.dumps(rankings))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
