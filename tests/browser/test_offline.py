import json
import shutil
from dataclasses import astuple, replace

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount

from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.site import site_app
from tests.support.documents import make_pdf
from tests.support.person import PatientPerson
from tests.support.scans import picture_of, saved
from tests.support.servers import serving
from tests.support.thorough import thorough
from tools.paths import SITE
from tools.site.offline import publish_offline
from tools.site.publish import FOLDERS_FILE, Folders, publish

PATH = "/apps/keepsake"
CACHED_URLS = """async () => {
  const opened = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
  const requests = await Promise.all(opened.map((cache) => cache.keys()));
  return requests.flat().map((request) => request.url);
}"""

UNTIL_ONE_TAB_IS_LEFT = """async () => {
  while ((await clients.matchAll({ type: "window", includeUncontrolled: true })).length > 1);
}"""


class Deployment:
    """A copy of the site with its gateway, below a path. It can be updated and unplugged."""

    def __init__(self, folder):
        self.folder = folder
        self.is_up = True
        self.paths = []
        self.folders = Folders(**json.loads((SITE / FOLDERS_FILE).read_bytes()))
        for url in astuple(self.folders):
            shutil.copytree(SITE / url, folder / url)
        self._publish((SITE / "index.html").read_text(encoding="utf-8"))
        self._app = Starlette(routes=[Mount(PATH, create_app(Access(), site=site_app(folder)))])

    def update(self):
        """The old version's own folder goes at once, as on a host that replaces the whole site."""
        old, new = self.folders.app, f"{self.folders.app}-next"
        (self.folder / old).rename(self.folder / new)
        self.folders = replace(self.folders, app=new)
        self._publish((self.folder / "index.html").read_text(encoding="utf-8").replace(old, new))

    def _publish(self, page):
        publish(self.folder, self.folders, page)
        publish_offline(self.folder, self.folders)

    async def __call__(self, scope, receive, send):
        self.paths.append(scope.get("path", ""))
        await (self._app if self.is_up else Response(status_code=503))(scope, receive, send)


@pytest.fixture
def site(tmp_path):
    deployment = Deployment(tmp_path / "site")
    with serving(deployment) as origin:
        deployment.url = f"{origin}{PATH}/"
        yield deployment


@pytest.fixture
def ada(playwright, site, tmp_path):
    """Someone whose browser has stored the app."""
    person = PatientPerson(playwright, tmp_path / "profile", site.url, service_workers="allow")
    expect(person.button("Create account")).to_be_visible()
    person.create_account()
    person.add_memory("The user is allergic to peanuts.", level="encrypted")
    person.visit("settings/account/backup")
    expect(person.page.get_by_text("Ready: Keepsake starts")).to_be_visible()
    yield person
    person.close_browser()
    assert person.problems == []


def forget_downloads(person):
    person.context.new_cdp_session(person.page).send("Network.clearBrowserCache")


def running_version(person):
    return person.page.locator("script[type=module]").get_attribute("src")


def test_the_app_installs_starts_recalls_and_saves_with_no_network(ada, site):
    session = ada.context.new_cdp_session(ada.page)
    assert session.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
    ada.new_chat()
    ada.say("A prompt for the gateway to embed.")
    assert f"{PATH}/v1/embeddings" in site.paths
    cached = [url.removeprefix(site.url) for url in ada.page.evaluate(CACHED_URLS)]
    assets = [path for path in site.paths if "/assets/" in path]
    assert len(assets) == len(set(assets)), "A file was downloaded twice."
    assert [path for path in cached if not (site.folder / path).exists()] == []
    # The recogniser is fetched only for a scan, and is kept from then on.
    assert not [path for path in site.paths if site.folders.recogniser in path]
    ada.visit("memory")
    ada.import_document("gate.png", saved([picture_of("The gate sticks.")], "PNG"))

    forget_downloads(ada)
    site.is_up = False
    ada.restart_browser()
    ada.context.set_offline(True)
    ada.page.reload()
    ada.unlock()
    ada.import_document("shed.pdf", make_pdf(["The tool shed is locked at dusk."]))
    ada.import_document("pond.png", saved([picture_of("The pond is deep.")], "PNG"))
    ada.import_document("key.txt", "Ключ от сарая лежит под цветочным горшком.".encode("koi8-r"))
    ada.add_memory("The user keeps bees.")
    ada.new_chat(level="encrypted")
    # No word of the question is in the memory, so only the on-device model can find it.
    expect(ada.say("Which nuts make me ill?")).to_contain_text("peanuts")
    expect(ada.status_bar).not_to_contain_text("did not load")
    ada.page.reload()
    ada.unlock()
    ada.visit("memory")
    expect(ada.memory_row("bees")).to_be_visible()
    expect(ada.document_row("shed.pdf")).to_be_visible()


@thorough
def test_an_update_waits_to_be_asked_for_and_never_mixes_versions(ada, site):
    old, offer = running_version(ada), ada.button("Update Keepsake")
    site.update()
    site.paths.clear()
    forget_downloads(ada)
    ada.page.reload()
    ada.unlock()
    ada.new_chat()
    ada.field("Message").fill("An unsent thought")
    expect(offer).to_be_visible()
    assert running_version(ada) == old
    assert not any(
        site.folders.runtime in path or site.folders.embedder in path for path in site.paths
    )

    offer.click()
    expect(ada.dialog).to_contain_text("unsent text")
    ada.confirm("Cancel")
    expect(ada.field("Message")).to_have_value("An unsent thought")
    ada.field("Message").fill("")
    second_tab = ada.context.new_page()
    second_tab.goto(site.url)
    offer.click()
    expect(ada.page.get_by_text("open in another tab")).to_be_visible()
    second_tab.close()
    ada.context.service_workers[-1].evaluate(UNTIL_ONE_TAB_IS_LEFT)

    offer.click()
    ada.unlock()
    assert running_version(ada).startswith(site.folders.app)
    expect(offer).to_be_hidden()
    assert not any(old in url for url in ada.page.evaluate(CACHED_URLS))
