"""A person tells Keepsake things and imports a document, and a later chat recalls them."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.documents import make_pdf
from tests.support.person import PatientPerson
from tests.support.reader import Reader, browser_bytes
from tests.support.real_model import MODEL, needs_real_model, real_model
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE, SHARED_DATA, needs_shared_data

HANDBOOK = make_pdf(
    [
        "Welcome to the allotment society. Plots are let from the first of March.",
        "The tool shed opens with the code on your membership card, and is locked at dusk.",
    ]
)
PAPER = SHARED_DATA / "documents" / "unstructured--multi-column-2p.pdf"
MODEL_MS = 600_000
ABOUT_THE_PAPER = "By how much does the dense retriever outperform Lucene-BM25?"


def test_a_fact_and_a_pdf_are_recalled_after_a_restart(ada):
    hosts = set()
    ada.context.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    expect(ada.say("Remember that I am allergic to peanuts")).to_contain_text("Memory updated")
    ada.import_document("handbook.pdf", HANDBOOK)
    assert hosts - {""} == {urlsplit(ada.url).netloc}

    ada.restart_browser()
    ada.unlock()
    ada.new_chat()
    expect(ada.say("Which snacks should I avoid?")).to_contain_text("allergic to peanuts")
    best = ada.say("When is the tool shed locked?").locator(".hit").first
    expect(best).to_contain_text("locked at dusk")
    expect(best).to_contain_text("handbook.pdf, page 2")


@needs_shared_data
@thorough
def test_a_real_paper_gives_the_right_passage(ada):
    ada.import_document(PAPER.name, PAPER.read_bytes())
    ada.new_chat()
    best = ada.say(ABOUT_THE_PAPER).locator(".hit").first
    expect(best).to_contain_text("9%-19% absolute")
    expect(best).to_contain_text("page 1")


@needs_real_model
@needs_shared_data
def test_a_real_model_answers_from_the_paper(ada):
    with real_model() as url:
        ada.import_document(PAPER.name, PAPER.read_bytes())
        ada.add_connection(url, "encrypted", model=MODEL)
        ada.new_chat()
        ada.send(ABOUT_THE_PAPER)
        expect(ada.transcript.locator(".prose")).to_contain_text("19%", timeout=MODEL_MS)


@needs_real_model
def test_a_real_model_streams_learns_and_is_told_what_was_learned(ada):
    with real_model() as url:
        ada.add_connection(url, "private", model=MODEL)
        ada.new_chat()
        ada.send("I keep bees on my allotment. Name three flowers for them.")
        ada.page.locator("[role=log][aria-busy=true] .prose", has_text=re.compile(r"\w")).wait_for(
            timeout=MODEL_MS
        )
        expect(ada.transcript).to_have_attribute("aria-busy", "false", timeout=MODEL_MS)
        with ada.context.expect_event("response", is_a_completion, timeout=MODEL_MS) as learning:
            ada.new_chat()
        assert learning.value.ok
        expect(ada.page.get_by_text("Memory updated")).to_be_visible(timeout=MODEL_MS)

        # So small a model may answer anything, and without end, so the request is checked.
        with ada.context.expect_event("response", is_a_completion, timeout=MODEL_MS) as asking:
            ada.send("Which insects do I keep?")
        assert asking.value.ok
        assert "keeps bees" in asking.value.request.post_data_json["messages"][0]["content"]
        ada.button("Stop").click()


def is_a_completion(response):
    return response.request.method == "POST" and response.url.endswith("/chat/completions")


@pytest.fixture
def served(tmp_path):
    """`keepsake serve` as a process of its own. Gives its URL and a file of all that it prints."""
    output = tmp_path / "output"
    command = [sys.executable, "-m", "keepsake", "serve", "--no-open", "--port", "0"]
    with output.open("wb") as errors:
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, cwd=tmp_path)
    announcement = server.stdout.readline()

    def stop():
        server.terminate()
        return announcement + server.communicate()[0] + output.read_bytes()

    yield announcement.split()[-1].decode(), stop
    server.kill()


def test_nothing_readable_reaches_the_disk_or_the_gateways_output(
    playwright, served, chat_server, tmp_path
):
    url, stop_server = served
    markers = [
        "zqmemory",
        "zqchat",
        "zqreply",
        "zqfile",
        "zqpassage",
        "zqkey",
        "zqdraft",
        "zqsearch",
    ]
    ada = PatientPerson(playwright, tmp_path / "profile", url)
    recovery_key = ada.create_account()
    ada.add_memory("The user's word is zqmemory.")
    ada.field("Search memories").press_sequentially("zqsearch")
    ada.import_document("zqfile.txt", b"The passage says zqpassage.")
    ada.add_connection(chat_server.url, "private", key="sk-zqkey")
    chat_server.queue("It is zqreply.")
    ada.new_chat()
    ada.say("What is my word, zqchat?")
    ada.field("Message").press_sequentially("zqdraft")
    ada.wait_for_vectors()
    stored = browser_bytes(ada.page)
    ada.page.reload()
    ada.close_browser()

    files = [path.read_bytes() for path in ada.profile.rglob("*") if path.is_file()]
    everything = b"".join([*files, stop_server()])
    assert b"keepsake.accounts" in everything
    for text in (*markers, PASSPHRASE, recovery_key):
        assert text.encode() not in everything, text
        assert text.encode("utf-16-le") not in everything, text

    for key in ({"passphrase": PASSPHRASE}, {"recovery_key": recovery_key}):
        reader = Reader(*stored, **key)
        assert reader.records("memory")[0]["text"] == "The user's word is zqmemory."
        assert reader.records("document")[0]["name"] == "zqfile.txt"
        assert reader.records("connection")[0]["api_key"] == "sk-zqkey"
        assert [turn["text"] for turn in reader.records("message")][-1] == "It is zqreply."
