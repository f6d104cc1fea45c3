"""The page away from `keepsake serve`'s defaults: on a plain host, and behind a token."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from keepsake.cli.main import main
from tests.support.gateway import RecordingGateway
from tests.support.person import PatientPerson
from tests.support.servers import LOOPBACK
from tests.support.thorough import thorough

TOKEN = "the-operators-own-token"
PATH = "/people/ada/memory/"


class PlainHandler(SimpleHTTPRequestHandler):
    """Sets no policy and compresses nothing."""

    def log_request(self, code, size=None):
        self.server.answers.append((self.command, self.path, int(code)))


@pytest.fixture
def host(tmp_path):
    handler = partial(PlainHandler, directory=tmp_path / "public")
    with ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        server.answers = []
        server.origin = f"http://{LOOPBACK}:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def visit_site(playwright, host, tmp_path):
    @contextmanager
    def visit(*options):
        result = CliRunner().invoke(main, ["site", f"{tmp_path}/public{PATH}", *options])
        assert result.exit_code == 0, result.output
        person = PatientPerson(playwright, tmp_path / "profile", host.origin + PATH)
        try:
            person.create_account()
            yield person
        finally:
            person.close_browser()
        assert person.problems == []

    return visit


def suggested_relay(person):
    person.visit("settings/account/sync")
    person.page.locator("[data-dialog=sync_start]").click()
    return person.dialog.locator("[name=url]")


def test_a_plain_host_is_asked_for_nothing_but_the_sites_files(visit_site, host):
    with visit_site() as ada:
        ada.say("Remember that I am allergic to peanuts")
        ada.wait_for_vectors()
        ada.new_chat()
        expect(ada.say("Which snacks should I avoid?")).to_contain_text("allergic to peanuts")
        expect(ada.status_bar).to_contain_text("Embedding on this device")
        expect(ada.status_bar).not_to_contain_text("Gateway")
        expect(suggested_relay(ada)).to_have_value("")
    assert any(path.endswith("model.onnx") for _, path, _ in host.answers)
    assert [path for _, path, _ in host.answers if "/deferred/" in path] == []
    for method, path, status in host.answers:
        assert (method, path.startswith(PATH), status < 400) == ("GET", True, True), path


@thorough
def test_a_gateway_elsewhere_gets_text_once_its_token_is_entered(visit_site, host):
    guarded = RecordingGateway(token=TOKEN, origins=[host.origin])
    relay = "https://relay.example.org"
    with guarded, visit_site("--gateway", guarded.url, "--relay", relay) as ada:
        ada.page.get_by_role("link", name="Gateway needs its token").click()
        ada.button("Enter token").click()
        expect(ada.field("Address")).to_have_value(guarded.url)
        ada.field("Token").fill("a-wrong-token")
        ada.button("Check and save").click()
        expect(ada.dialog.get_by_role("alert")).to_contain_text("token is missing or wrong")
        ada.field("Token").fill(TOKEN)
        ada.confirm("Check and save")
        expect(ada.page.get_by_role("region", name="Gateway")).to_contain_text("keeps no text")
        assert TOKEN not in ada.page.content()

        ada.page.reload()
        ada.unlock()
        ada.add_memory("The user keeps bees.")
        ada.wait_for_vectors()
        assert guarded.texts == ["The user keeps bees."]

        ada.visit("settings/intelligence/embeddings")
        ada.button("Use no gateway").click()
        expect(ada.status_bar).to_contain_text("Embedding on this device")
        expect(suggested_relay(ada)).to_have_value(relay)
