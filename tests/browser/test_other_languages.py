"""The multilingual model in Chromium."""

import asyncio
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playwright.sync_api import expect

from keepsake.embedding.minilm import MULTILINGUAL_MODEL, tokenized_form
from keepsake.hosts.native.model import LoadedModel
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.hosts.native.multilingual_files import multilingual_files
from tests.support.engine import Engine, engine_app
from tests.support.gateway import RecordingGateway
from tests.support.hub import local_hub

DOG = "Ich habe einen Hund, der Bruno heißt."
TEXTS = [
    DOG,
    "明天用docker部署新版本 𠮷野家 한국어 ｶﾞｷﾞ ～ ①",
    unicodedata.normalize("NFD", "ước gì trúng số, 晩ごはんどうしよ, 서울"),
    "مرحبا नमस्ते Привет ΟΔΟΣ İstanbul",
    "x=y+1; 👨‍👩‍👧 \t tabs\x00 and\u200b marks\x85<s> <mask>\r\n",
    "Un texto largo pasa por el modelo en varias ventanas. " * 14,
]
IN_THE_BROWSER = """
    from keepsake.hosts.browser.host import browser_host
    model = browser_host().multilingual
    [await model._embedder._runtime.tokenize(prepared), (await model.embed(texts)).tolist()]
"""


@pytest.fixture
def gateway():
    with RecordingGateway(site=engine_app()) as gateway:
        yield gateway


def test_the_model_is_downloaded_on_need_with_cancel_and_gives_the_native_vectors(
    ada, monkeypatch, tmp_path
):
    asked = []
    ada.context.on("request", lambda request: asked.append(request.url))
    with local_hub(monkeypatch, tmp_path) as hub:
        hub.slow_from = 100_000_000
        ada.add_memory("My neighbour José de la Cruz owns a sailing boat.", "encrypted")
        ada.wait_for_vectors()
        assert hub.requests == []

        ada.add_memory(DOG, "encrypted")
        expect(ada.status_bar).to_contain_text("109 of 480 MB")
        ada.button("Cancel the download").click()
        ada.new_chat(level="encrypted")
        expect(ada.say("wer ist eigentlich Bruno").get_by_text(DOG).first).to_be_visible()

        hub.slow_from = None
        ada.button("Download (129 MB)").click()
        expect(ada.status_bar).to_contain_text("the model for other languages")
        unfinished = re.compile("other languages|Indexing")
        expect(ada.status_bar).not_to_contain_text(unfinished, timeout=120_000)
        ada.new_chat(level="encrypted")
        expect(ada.say("как зовут мою собаку").get_by_text(DOG).first).to_be_visible()
    assert all(url.startswith((ada.url, "blob:")) for url in asked)

    prepared = [tokenized_form(text, MULTILINGUAL_MODEL) for text in TEXTS]
    engine = Engine(ada.page, f"{ada.url}/")
    tokens, vectors = engine.run(IN_THE_BROWSER, texts=TEXTS, prepared=prepared)
    assert tokens == LoadedModel(multilingual_files()).tokenize(prepared)
    with ThreadPoolExecutor(1) as pool:
        native = pool.submit(asyncio.run, native_multilingual().embed(TEXTS)).result()
    # Twelve layers of rounding to 8 bits magnify the last digit in which two runtimes differ.
    assert (np.array(vectors) * native).sum(axis=1).min() > 0.98
