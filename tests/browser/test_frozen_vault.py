import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.reader import Reader, browser_bytes
from tests.support.vaults import PASSPHRASE

SAMPLES = sorted(Path(__file__).parents[1].glob("formats/*/browser.json"))

# Lays a vault out as version 1 did, in an origin where Keepsake has never run.
PLANT = """async ({ key_file, rows }) => {
  const done = (request) => new Promise((resolve) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
  });
  await done(indexedDB.deleteDatabase("keepsake"));
  const opening = indexedDB.open("keepsake", 1);
  opening.onupgradeneeded = () => {
    const database = opening.result;
    database.createObjectStore("accounts").put("Ada", "frozen");
    database.createObjectStore("device-keys");
    const store = database.createObjectStore("rows");
    for (const [id, row] of Object.entries(rows)) {
      store.put(Uint8Array.fromBase64(row), ["frozen", id]);
    }
  };
  (await done(opening)).close();
  const generation = new Uint8Array([0, 0, 0, 0, 0, 0, 0, 1]);
  const rest = await new Blob([generation, key_file]).arrayBuffer();
  const root = await navigator.storage.getDirectory();
  const folder = await root.getDirectoryHandle("keepsake-frozen", { create: true });
  const file = await (await folder.getFileHandle("keys.0", { create: true })).createWritable();
  await file.write(new Blob([await crypto.subtle.digest("SHA-256", rest), rest]));
  await file.close();
}"""


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parent.name)
def test_a_vault_that_an_earlier_version_left_in_the_browser_opens_whole(visitor, sample):
    visitor.page.goto(f"{visitor.url}/health")
    visitor.page.evaluate(PLANT, json.loads(sample.read_bytes()))
    visitor.page.goto(f"{visitor.url}/#/unlock")
    visitor.unlock()
    visitor.new_chat(connection="Memory only")
    expect(visitor.say("Which insects do I look after?")).to_contain_text("keeps bees")
    expect(visitor.say("When is the tool shed locked?")).to_contain_text("at dusk")
    visitor.page.get_by_role("link", name="I live in Ghent.").click()
    expect(visitor.transcript).to_contain_text("No, use single quotes.")

    reader = Reader(*browser_bytes(visitor.page), passphrase=PASSPHRASE)
    kept = {entry["id"] for entry in reader.entries() if "record" in entry}
    frozen = json.loads(sample.with_name("records.json").read_bytes())
    assert {record_id for record_id, record in frozen.items() if record} <= kept
