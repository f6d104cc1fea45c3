"""The gateway's throughput beside bare onnxruntime's, on the same texts.

The gateway runs as its own process and is called through Keepsake's client, so its time includes
HTTP, JSON, tokenising, pooling and validation. The bare session is handed finished token ids, and
the fastest of three ways to drive it counts. Rounds alternate, so that both meet the same load.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pydoc_data.topics import topics
from statistics import median
from typing import Any

import numpy as np

from keepsake.embedding.gateway import GatewayClient
from keepsake.embedding.minilm import MODEL, windows
from keepsake.hosts.native.http import NativeHttp
from keepsake.hosts.native.model import LoadedModel, model_files
from keepsake.model.levels import Level

ROUNDS = 7
QUERIES = 50
BARE_BATCH = 32
WORKLOADS = {"passages": (120, 128), "sentences": (15, 512)}
"""The words in each text, and the number of texts."""

Job = Callable[[], object]
Rows = Sequence[Sequence[int]]


def sample_texts(words_each: int, count: int) -> list[str]:
    """English prose that every Python has: its language reference."""
    words = [word for topic in sorted(topics) for word in topics[topic].split() if word.isalpha()]
    return [" ".join(words[n * words_each : (n + 1) * words_each]) for n in range(count)]


@contextmanager
def running_gateway() -> Iterator[GatewayClient]:
    command = [sys.executable, "-m", "keepsake", "gateway", "--port", "0"]
    defaults = {name: value for name, value in os.environ.items() if "KEEPSAKE_" not in name}
    with subprocess.Popen(command, env=defaults, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield GatewayClient(NativeHttp(), process.stdout.readline().split()[-1])
        finally:
            process.terminate()


def bare_session(threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model_files().onnx, options)


def run_bare(session: Any, rows: Rows) -> None:
    ids = np.zeros((len(rows), max(map(len, rows))), np.int64)
    for index, row in enumerate(rows):
        ids[index, : len(row)] = row
    session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": ids * 0})


def bare_jobs(rows: Rows, pool: ThreadPoolExecutor, cores: int) -> dict[str, Job]:
    on_all_cores = partial(run_bare, bare_session(cores))
    on_one_core = partial(run_bare, bare_session(1))
    singles = [[row] for row in rows]
    ordered = sorted(rows, key=len)
    batches = [ordered[start : start + BARE_BATCH] for start in range(0, len(rows), BARE_BATCH)]
    return {
        "batched": lambda: list(map(on_all_cores, batches)),
        "one_by_one": lambda: list(map(on_all_cores, singles)),
        "one_per_core": lambda: list(pool.map(on_one_core, singles)),
    }


def median_seconds(jobs: Mapping[str, Job], rounds: int) -> dict[str, float]:
    """The first round warms up and is not counted."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(times[1:]) for name, times in seconds.items()}


def embed(client: GatewayClient, texts: Sequence[str]) -> None:
    asyncio.run(client.embed(texts, model=MODEL, level=Level.PRIVATE))


def compare(client: GatewayClient, texts: Sequence[str]) -> dict[str, float]:
    """Texts a second for each, and the gateway's share of the best bare rate."""
    cores = os.cpu_count() or 1
    rows = [row for ids in LoadedModel(model_files()).tokenize(texts) for row in windows(ids)]
    with ThreadPoolExecutor(cores) as pool:
        bare = bare_jobs(rows, pool, cores)
        seconds = median_seconds({**bare, "gateway": partial(embed, client, texts)}, ROUNDS)
    rates = {name: round(len(texts) / taken, 1) for name, taken in seconds.items()}
    return {**rates, "share": round(min(seconds[name] for name in bare) / seconds["gateway"], 3)}


def main() -> None:
    with running_gateway() as client:
        results = {name: compare(client, sample_texts(*size)) for name, size in WORKLOADS.items()}
        query = median_seconds({"query": partial(embed, client, sample_texts(12, 1))}, QUERIES)
    share = min(result["share"] for result in results.values())
    print(json.dumps({"share": share, **results, "query_ms": round(query["query"] * 1000, 1)}))


if __name__ == "__main__":
    main()
