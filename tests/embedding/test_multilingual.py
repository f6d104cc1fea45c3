"""The model for other languages: its files, its vectors, and the vault that adds it."""

import asyncio
import hashlib
import random
from contextlib import aclosing, closing, suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest
from filelock import FileLock, Timeout
from tokenizers import Tokenizer

import keepsake
from keepsake.embedding.download import DownloadState
from keepsake.embedding.minilm import MODEL, MULTILINGUAL_MODEL, windows
from keepsake.embedding.multilingual_pins import SERVED, SITE_PATH
from keepsake.errors import ServiceError
from keepsake.hosts.native.conversion import read_weights
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.hosts.native.multilingual_files import model_folder, multilingual_files
from keepsake.hosts.native.storage import FolderStorage
from keepsake.hosts.native.unigram import UnigramTokenizer
from keepsake.library.vault import Vault
from keepsake.model.levels import Level
from keepsake.server import model_files
from keepsake.server.static_site import ServiceUrls, write_site
from tests.support.float_encoder import float_vector
from tests.support.gateway import RecordingGateway
from tests.support.hub import hub_file, local_hub
from tests.support.vaults import PASSPHRASE, texts

DOG, BOAT, OBOE = FACTS = [
    "Ich habe einen Hund, der Bruno heißt.",
    "The user owns a sailing boat.",
    "Toco el oboe en una orquesta desde hace años.",
]
PARTWAY = 20_000_000


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with local_hub(monkeypatch, tmp_path) as hub:
        yield hub


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110 (other threads bring it about)
            await asyncio.sleep(0.02)


async def test_the_converted_model_agrees_with_its_float_weights():
    weights = read_weights(hub_file("model.safetensors"))
    # "ich wohne seit zwei jahren in leipzig"
    ids = [654, 60429, 86, 10743, 9832, 77740, 982, 23, 95, 3442, 38170]
    [vector] = await native_multilingual().embed(["ich wohne seit zwei jahren in leipzig"])
    assert vector @ float_vector(weights, windows(ids, MULTILINGUAL_MODEL)[0]) > 0.985


def test_texts_get_the_tokens_that_the_whole_vocabulary_gives_in_the_library():
    path, chance = multilingual_files().tokenizer, random.Random(0)
    ours, theirs = UnigramTokenizer(path), Tokenizer.from_file(str(path)).compile()
    awkward = ["<s>", " <mask>", "▁", " ", "\t\x00", "\u200b", "𠮷𠮷", "aaaaa", ".....", "！"]
    for count in [*range(30)] * 10:
        pieces = (theirs.id_to_token(chance.randrange(250_000)) for _ in range(count))
        parts = (chance.choice([*[each.replace("▁", " ")] * 20, *awkward]) for each in pieces)
        text = "".join(parts)
        expected = theirs.encode(text, add_special_tokens=False, padding=None, truncation=None)
        assert ours.ids(text) == expected.ids


async def test_composed_and_decomposed_letters_give_one_vector():
    composed, decomposed = await native_multilingual().embed(["ごはん", "こ\u3099はん"])
    assert np.array_equal(composed, decomposed)


async def test_a_stopped_download_carries_on_and_two_callers_share_it(hub):
    hub.slow_from, seen = PARTWAY, []
    first = asyncio.create_task(native_multilingual().download(seen.append))
    await until(lambda: seen and seen[-1].received > PARTWAY)
    first.cancel()
    with suppress(asyncio.CancelledError):
        await first
    assert not await native_multilingual().is_stored()

    await until(lambda: not _is_locked())
    hub.slow_from = None
    await asyncio.gather(*(asyncio.to_thread(multilingual_files) for _ in range(2)))
    names, starts = zip(*hub.requests, strict=True)
    assert names == ("tokenizer.json", "model.safetensors", "model.safetensors")
    assert starts[2] > PARTWAY / 2
    assert {path.name for path in model_folder().iterdir()} - {"lock"} == {
        "model.onnx",
        "tokenizer.json",
    }


def _is_locked():
    try:
        with FileLock(model_folder() / "lock", timeout=0):
            return False
    except Timeout:
        return True


def test_another_file_than_the_pinned_one_is_refused(hub, tmp_path):
    hub.files["tokenizer.json"] = tmp_path / "other.json"
    hub.files["tokenizer.json"].write_text("{}")
    with pytest.raises(ServiceError, match="not the file that this version"):
        multilingual_files()
    assert not list(model_folder().glob("tokenizer*"))


async def test_the_server_stops_fetching_when_no_page_waits(hub, monkeypatch):
    monkeypatch.setattr(model_files, "ABANDONED_SECONDS", 1)
    hub.slow_from = 0
    with RecordingGateway(site=True) as server:
        async with httpx.AsyncClient(base_url=f"{server.url}/{SITE_PATH}", trust_env=False) as page:
            foreign = await page.get("model-0.bin", headers={"Sec-Fetch-Site": "cross-site"})
            assert (foreign.status_code, hub.requests) == (404, [])
            assert (await page.get("model-0.bin")).status_code == 202
            await until(lambda: hub.requests and not _is_locked())
    assert not await native_multilingual().is_stored()


def test_a_static_site_can_include_the_model_and_never_stores_it_ahead(tmp_path):
    write_site(tmp_path, ServiceUrls(), multilingual=True)
    for pin in SERVED:
        content = (tmp_path / SITE_PATH / pin.name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == pin.sha256
    assert SITE_PATH not in (tmp_path / "service-worker.js").read_text()


async def test_text_is_found_by_meaning_across_languages(vault):
    await vault.configure(workspace_memory=True)
    memory = vault.memory()
    for fact in FACTS:
        await memory.remember(fact)
    for question, answer in [
        ("Which pet do I have?", DOG),
        ("у меня есть парусная лодка?", BOAT),
        ("welches musikinstrument spiele ich", OBOE),
    ]:
        assert texts(await memory.recall(question))[0] == answer


async def test_a_question_in_another_language_adds_the_model_for_good(tmp_path):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.configure(workspace_memory=True)
        for fact in ("The user plays the oboe.", BOAT, "The user has a dog."):
            await vault.memory().remember(fact)
        assert not vault.core.router.is_multilingual
        assert texts(await vault.memory().recall("我有一艘帆船吗"))[0] == BOAT
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        assert vault.core.router.is_multilingual


async def test_an_english_user_downloads_nothing(hub, vault):
    await vault.configure(workspace_memory=True)
    memory = vault.memory()
    await memory.remember("The user's neighbour 王小明 makes a good coq au vin.")
    turns = [
        keepsake.Turn(id="1", speaker="user", text="say that in German, por favor"),
        keepsake.Turn(id="2", speaker="assistant", text="Mein Nachbar kocht sehr gut, finde ich."),
    ]
    await memory.record("lesson", turns)
    await memory.recall("who is José de la Cruz")
    await vault.backfill.fill_everything()
    assert hub.requests == []


async def test_without_a_network_text_is_saved_and_found_by_keyword(hub, vault):
    hub.status = 503
    await vault.configure(workspace_memory=True)
    await vault.memory().remember(DOG)
    assert texts(await vault.memory().recall("wer ist eigentlich Bruno")) == [DOG]
    assert "Connect to the internet" in str(vault.core.router.download.failure)
    assert len(hub.requests) == 1


async def test_the_page_goes_on_without_the_model_and_is_told_when_it_arrives(hub, tmp_path):
    hub.slow_from = 0
    host = replace(native_host(), waits_for_models=False)
    with closing(FolderStorage(tmp_path / "vault")) as storage:
        async with aclosing(await Vault.create(storage, host, PASSPHRASE)) as vault:
            router, arrived = vault.core.router, asyncio.Event()
            router.on_arrival.append(arrived.set)
            router.add_multilingual()
            assert await router.on_device([DOG], MULTILINGUAL_MODEL) is None
            assert router.download.state is DownloadState.RUNNING
            hub.slow_from = None
            await arrived.wait()
            vectors = await router.on_device([DOG], MULTILINGUAL_MODEL)
            assert vectors.shape == (1, 384)


async def test_a_cancelled_download_stays_cancelled_after_the_next_unlock(hub, tmp_path):
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        await vault.configure(workspace_memory=True)
        await vault.languages.cancel_download()
    async with keepsake.open(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(DOG)
    assert hub.requests == []


async def test_the_gateway_gets_only_the_levels_that_it_may_in_both_models(gateway_vault, gateway):
    await gateway_vault.configure(workspace_memory=True)
    await gateway_vault.memory(level="encrypted").remember(DOG)
    await gateway_vault.memory(level="private").remember(OBOE)
    await gateway_vault.memory(level="encrypted").recall("wie heißt mein Hund eigentlich")
    await gateway_vault.backfill.fill_everything()
    assert [text for text in gateway.texts if text != "ready"] == [OBOE, OBOE]


async def test_a_gateway_that_forwards_gets_no_text_for_the_multilingual_model(
    gateway_vault, gateway
):
    gateway.use_upstream("other-model")
    router = gateway_vault.core.router
    router.add_multilingual()
    assert await router.route_for(MULTILINGUAL_MODEL, Level.PRIVATE) is None
    assert await router.on_device([DOG], MULTILINGUAL_MODEL) is not None
    assert gateway.texts == []


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", MULTILINGUAL_MODEL),
        ("text-embedding-3-small", MODEL),
        (7, MODEL),
    ],
)
def test_the_gateway_runs_the_named_model_or_else_the_default(gateway, asked, answered):
    request = {"model": asked, "input": DOG}
    reply = httpx.post(f"{gateway.url}/v1/embeddings", json=request, trust_env=False, timeout=300)
    assert reply.json()["model"] == answered
