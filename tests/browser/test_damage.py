from playwright.sync_api import expect

from tests.support.backups import download_backup, submit_backup
from tests.support.reader import OPEN_DATABASE, Reader, browser_bytes, row_id
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE

BEES = "The user keeps bees."

FLIP_ROW = (
    "async (id) => {"
    + OPEN_DATABASE
    + """
  const transaction = database.transaction("rows", "readwrite");
  const store = transaction.objectStore("rows");
  const key = (await done(store.getAllKeys())).find((each) => each[1] === id);
  const row = await done(store.get(key));
  row[40] ^= 1;
  store.put(row, key);
  await done(transaction);
  database.close();
}"""
)
SPOIL_KEY_FILE = """async (name) => {
  for await (const folder of (await navigator.storage.getDirectory()).values()) {
    const file = await (await folder.getFileHandle(name)).createWritable();
    await file.write("spoilt");
    await file.close();
  }
}"""


@thorough
def test_each_row_damaged_in_turn_is_named_and_a_backup_repairs_it(ada, tmp_path):
    def stored():
        return Reader(*browser_bytes(ada.page), passphrase=PASSPHRASE)

    def kept(reader):
        return {entry["id"] for entry in reader.entries() if "record" in entry}

    ada.say("Hello there")
    ada.add_memory(BEES)
    ada.import_document("shed.txt", b"The tool shed is locked at dusk.")
    ada.wait_for_vectors()
    download_backup(ada, tmp_path / "saved.age")
    reader = stored()
    whole, (document,), (chat,) = kept(reader), reader.records("document"), reader.records("chat")
    named = {
        "catalog/0": None,
        "memories/0": "up to 128 memories",
        f"{document['id']}/0": "the document “shed.txt”",
        f"{chat['id']}/0": "the chat “Hello there”",
    }
    assert named.keys() == reader.salts.keys()
    notice = ada.page.get_by_role("complementary", name="Damage notice")
    for number, (name, description) in enumerate(named.items()):
        ada.lock()
        ada.page.evaluate(FLIP_ROW, row_id(stored().salts[name]))
        ada.page.evaluate(SPOIL_KEY_FILE, f"keys.{number % 2}")
        ada.unlock()
        ada.visit("memory")
        expect(ada.document_row("shed.txt")).to_be_visible()
        expect(ada.memory_row(BEES)).to_have_count(int(name != "memories/0"))
        if description:
            notice.get_by_role("link").click()
            section = ada.page.get_by_role("region", name="Damage")
            expect(section.get_by_role("listitem")).to_have_count(1)
            expect(section).to_contain_text(description)
            ada.button("Repair from a backup").click()
            submit_backup(ada, tmp_path / "saved.age", "Preview")
            ada.confirm("Restore")
            expect(section).to_be_hidden()
        expect(notice).to_be_hidden()
        assert kept(stored()) >= whole


def test_changing_the_passphrase_locks_the_tabs_that_the_old_one_opened(ada):
    first = ada.page
    ada.new_tab()
    ada.unlock()
    ada.change_passphrase("the new passphrase")
    expect(first.get_by_role("button", name="Unlock")).to_be_visible()
    ada.add_memory(BEES)
