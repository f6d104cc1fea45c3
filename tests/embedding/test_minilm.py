import asyncio
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from keepsake.embedding.minilm import DIMENSIONS, MAX_TEXT_CHARACTERS, WINDOW_TOKENS, windows
from keepsake.hosts.native.model import model_files, native_embedder

embed = native_embedder().embed


async def test_texts_of_like_meaning_lie_close():
    question, allergy, taxes = await embed(
        ["Which snacks should I avoid?", "The user is allergic to peanuts.", "Taxes are due soon."]
    )
    assert question @ allergy > question @ taxes + 0.2


async def test_a_vector_does_not_depend_on_its_batch():
    texts = [f"Note {number}: " + "rain " * (number % 7) for number in range(260)]
    texts[130] = "A text of two windows. " * 60
    together = await embed(texts)
    for row in (0, 130, 131, 259):
        assert np.array_equal(together[row], (await embed([texts[row]]))[0])


async def test_any_string_gets_a_unit_vector():
    vectors = await embed(["", " ", "\x00", "half a pair \ud83d", "部署", "x" * 5000])
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


async def test_no_texts_give_no_rows():
    assert (await embed([])).shape == (0, DIMENSIONS)


async def test_text_past_the_first_window_counts():
    opening = "The committee reviewed the yearly budget. " * 40
    query, plain, extended = await embed(
        ["volcanoes", opening, opening + "Lava poured from the erupting volcano. " * 30]
    )
    assert query @ extended > query @ plain + 0.2


async def test_a_huge_text_is_read_only_up_to_the_limit():
    opening = "start".ljust(MAX_TEXT_CHARACTERS)
    bounded, huge = await embed([opening, opening + "more " * 500_000])
    assert np.array_equal(bounded, huge)


@pytest.mark.parametrize("length", [0, 1, WINDOW_TOKENS, WINDOW_TOKENS + 1, 1000])
def test_windows_hold_every_token_once_and_are_even(length):
    ids = list(range(1000, 1000 + length))
    split = windows(ids)
    sizes = [len(window) for window in split]
    assert [token for window in split for token in window[1:-1]] == ids
    assert {(window[0], window[-1]) for window in split} == {(101, 102)}
    assert max(sizes) <= 256
    assert max(sizes) - min(sizes) <= 1


async def test_a_query_does_not_wait_for_a_large_batch():
    batch = asyncio.create_task(embed(["a long passage " * 60] * 2000))
    await asyncio.sleep(0)
    await embed(["a query"])
    assert not batch.done()
    batch.cancel()


def find_files_offline(assets):
    program = (
        "import sys; from pathlib import Path; from keepsake.hosts.native import model;"
        "model.SITE_ASSETS = Path(sys.argv[1]); print(model.model_files().onnx)"
    )
    return subprocess.run(
        [sys.executable, "-c", program, assets],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(assets)},
        capture_output=True,
        text=True,
    )


def place_model(folder, name):
    files = model_files()
    (folder / name).parent.mkdir(parents=True)
    shutil.copy(files.tokenizer, folder / "tokenizer.json")
    return shutil.copy(files.onnx, folder / name)


def test_the_built_sites_copy_needs_no_network(tmp_path):
    copy = place_model(tmp_path / "embedder-1", "model.onnx")
    assert find_files_offline(tmp_path).stdout.strip() == str(copy)


def test_a_cached_download_needs_no_network(tmp_path):
    repository, commit = tmp_path / "models--Xenova--all-MiniLM-L6-v2", "0" * 40
    copy = place_model(repository / "snapshots" / commit, "onnx/model_quantized.onnx")
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert find_files_offline(tmp_path).stdout.strip() == str(copy)


def test_a_changed_model_is_not_used_and_the_error_says_what_to_do(tmp_path):
    place_model(tmp_path / "embedder-1", "model.onnx").write_bytes(b"another model")
    assert "Connect to the internet once" in find_files_offline(tmp_path).stderr
