import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

import keepsake
from tests.support.backups import BACKUP_PASSPHRASE, download_backup, submit_backup
from tests.support.thorough import thorough
from tests.support.vaults import texts

BEES, UNITS = "The user keeps bees.", "The user prefers metric units."


def natively(work):
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, work).result()


def test_a_backup_from_the_page_rescues_a_clear_all_and_opens_natively(ada, tmp_path):
    ada.add_memory(BEES)
    ada.add_memory(UNITS)
    expect(ada.page.get_by_label("Backup reminder")).to_be_hidden()
    ada.page.reload()
    ada.unlock()
    ada.page.get_by_label("Backup reminder").get_by_role("link", name="Back up").click()
    expect(ada.page.get_by_text("You have no backup yet")).to_be_visible()
    download_backup(ada, tmp_path / "saved.age")
    expect(ada.page.get_by_text("Last backup: Today")).to_be_visible()
    expect(ada.page.get_by_label("Backup reminder")).to_be_hidden()

    ada.visit("memory")
    ada.button("Clear all").click()
    ada.confirm("Clear everything")
    ada.visit("settings/account/backup")
    ada.button("Choose a backup").click()
    submit_backup(ada, tmp_path / "saved.age", "Preview")
    expect(ada.dialog).to_contain_text("2 memories")
    ada.field("Bring back what was deleted since").check()
    ada.dialog.get_by_label(UNITS).uncheck()
    ada.confirm("Restore")
    ada.visit("memory")
    expect(ada.memory_row(BEES)).to_be_visible()
    expect(ada.memory_row(UNITS)).to_be_hidden()

    async def restore():
        path = tmp_path / "saved.age"
        async with keepsake.restore(tmp_path / "new", path, passphrase=BACKUP_PASSPHRASE) as vault:
            return sorted(texts(await vault.memory().all()))

    assert natively(restore()) == [BEES, UNITS]


@thorough
def test_a_native_backup_restores_from_the_sign_in_screen(visitor, tmp_path):
    async def back_up():
        async with keepsake.create(tmp_path / "vault", passphrase="the vault's own") as vault:
            await vault.memory().import_document("shed.md", b"The tool shed is locked at dusk.")
            await vault.backup(tmp_path / "saved.age", passphrase=BACKUP_PASSPHRASE)

    natively(back_up())
    (tmp_path / "cut.age").write_bytes((tmp_path / "saved.age").read_bytes()[:-20])
    visitor.page.get_by_role("link", name="Restore a backup").click()
    expect(visitor.field("Backup file")).to_be_visible()
    visitor.field("Name").fill("Ada")
    submit_backup(visitor, tmp_path / "saved.age", "Restore", "not the passphrase")
    expect(visitor.page.get_by_role("alert")).to_contain_text("passphrase does not open")
    submit_backup(visitor, tmp_path / "cut.age", "Restore")
    expect(visitor.page.get_by_role("alert")).to_contain_text("damaged or cut short")

    submit_backup(visitor, tmp_path / "saved.age", "Restore")
    visitor.button("Continue").click()
    visitor.lock()
    visitor.unlock(passphrase=BACKUP_PASSPHRASE)
    expect(visitor.say("When is the shed closed?")).to_contain_text("at dusk")
