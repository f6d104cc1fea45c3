"""Backing up and restoring 25,000 chunks with their vectors, natively and on the real page.

Each figure includes scrypt. Memory is the peak resident size of the page's process, which holds
its workers too, as Linux reports it.
"""

import asyncio
import json
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import keepsake
from bench.sync.run import DOCUMENTS, fill
from tests.support.backups import BACKUP_PASSPHRASE, download_backup, submit_backup
from tests.support.gateway import RecordingGateway
from tests.support.person import Person

PATIENCE_MS = 300_000
MEGABYTE = 1_000_000
KIBIBYTE = 1024


class Figures(dict[str, float]):
    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[f"{name}_s"] = round(time.perf_counter() - start, 1)


async def measure_natively(folder: Path, path: Path, figures: Figures) -> None:
    async with keepsake.create(folder / "vault", passphrase=BACKUP_PASSPHRASE) as vault:
        await fill(vault)
        with figures.timing("native_backup"):
            await vault.backup(path, passphrase=BACKUP_PASSPHRASE)
    with figures.timing("native_restore"):
        async with keepsake.restore(folder / "restored", path, passphrase=BACKUP_PASSPHRASE):
            pass


def measure_on_page(person: Person, path: Path, figures: Figures) -> None:
    person.context.set_default_timeout(PATIENCE_MS)
    person.page.get_by_role("link", name="Restore a backup").click()
    person.field("Backup file").wait_for()
    person.field("Name").fill("Ada")
    # A refusal shows that Python has started, which is not what is timed here.
    submit_backup(person, Path(__file__), "Restore")
    expect(person.page.get_by_role("alert")).not_to_be_empty()
    figures["page_peak_mb_before"] = peak_megabytes(person)
    with figures.timing("page_restore"):
        submit_backup(person, path, "Restore")
        person.button("Continue").wait_for()
    figures["page_peak_mb_restored"] = peak_megabytes(person)
    person.button("Continue").click()
    person.status_bar.wait_for()
    person.visit("memory")
    expect(person.document_row("report-")).to_have_count(DOCUMENTS)
    assert "Indexing" not in person.status_bar.inner_text()
    with figures.timing("page_backup"):
        download_backup(person, path)
    figures["page_peak_mb_backed_up"] = peak_megabytes(person)
    person.button("Choose a backup").click()
    with figures.timing("page_preview_and_merge"):
        submit_backup(person, path, "Preview")
        person.button("Restore").click()
        person.dialog.wait_for(state="hidden")
    figures["page_peak_mb_merged"] = peak_megabytes(person)


def peak_megabytes(person: Person) -> int:
    session = person.context.browser.new_browser_cdp_session()
    processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
    renderers = (each["id"] for each in processes if each["type"] == "renderer")
    statuses = "".join(Path(f"/proc/{each}/status").read_text() for each in renderers)
    return max(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) * KIBIBYTE // MEGABYTE


def main() -> None:
    figures = Figures()
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name), Path(name, "saved.age")
        asyncio.run(measure_natively(folder, path, figures))
        figures["file_mb"] = round(path.stat().st_size / MEGABYTE, 1)
        with RecordingGateway(site=True) as gateway, sync_playwright() as playwright:
            person = Person(playwright, folder / "profile", gateway.url)
            measure_on_page(person, path, figures)
            person.close_browser()
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
