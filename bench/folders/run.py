"""A folder of 2,000 notes, and documents at the raised limits, in the real page.

The text is made up, as in `bench exchange`. CPU time and memory are those of Chromium's renderer,
which only Linux reports here. Name parts to run only those: notes, passages, bytes, documents.
"""

import json
import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from playwright.sync_api import Locator, expect, sync_playwright

from bench.exchange.run import (
    Writer,
    new_account,
    process_fields,
    renderer_megabytes,
    renderers,
)
from keepsake.documents.limits import RAISED_LIMITS
from tests.support.documents import make_docx
from tests.support.gateway import RecordingGateway
from tests.support.person import Person

NOTES = 2_000
NOTE_PARAGRAPHS, PARAGRAPH_WORDS = 4, 60
PATIENCE_MS = 900_000
LAST_WORDS = "The quince is last."
_CPU_TICKS = slice(11, 13)

Figures = dict[str, object]


def cpu_seconds(folders: Iterable[Path]) -> float:
    ticks = sum(int(each) for one in folders for each in process_fields(one)[_CPU_TICKS])
    return ticks / os.sysconf("SC_CLK_TCK") if ticks else 0.0


def timed(person: Person, shown: Locator, act: Callable[[], object]) -> Figures:
    threads = (thread for each in renderers() for thread in each.glob("task/*"))
    workers = [
        each for each in threads if (each / "comm").read_text().startswith("DedicatedWorker")
    ]
    watched = {"renderer_cpu_s": [*renderers()], "worker_cpu_s": workers}
    before, start = {name: cpu_seconds(watched[name]) for name in watched}, time.perf_counter()
    act()
    shown.wait_for(timeout=PATIENCE_MS)
    return {
        "s": round(time.perf_counter() - start, 1),
        **{name: round(cpu_seconds(watched[name]) - before[name], 1) for name in watched},
        "peak_mb": renderer_megabytes(person, "VmHWM"),
    }


def search(person: Person) -> Figures:
    person.new_chat()
    return timed(
        person, person.transcript.get_by_text("is last.").first, lambda: person.send("quince")
    )


def measure_notes(person: Person, folder: Path, writer: Writer) -> Figures:
    for number in range(NOTES):
        path = folder / "Vault" / f"Area {number % 20}" / f"Note {number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        body = "\n\n".join(writer.text(PARAGRAPH_WORDS) for _ in range(NOTE_PARAGRAPHS))
        path.write_text(f"---\ntags: [area{number % 20}]\n---\n# {number}\n\n{body} [[Note 7]]\n")

    def pick() -> None:
        person.field("Choose a folder").set_input_files(folder / "Vault")

    (folder / "Vault" / "Zuletzt.md").write_text(LAST_WORDS)
    person.visit("memory")
    first = timed(person, person.page.locator("#jobs [role=status]"), pick)
    found = search(person)
    path.write_text("Changed.")
    person.visit("memory")
    person.button("Dismiss").click()
    expect(person.page.locator("#jobs")).to_be_hidden()
    again = timed(person, person.page.locator("#jobs [role=status]"), pick)
    expect(person.page.locator("#jobs")).to_contain_text("1 file updated")
    size = sum(each.stat().st_size for each in folder.rglob("*.md"))
    return {"mb": round(size / 1e6, 1), "import": first, "search": found, "again": again}


def measure_raised(person: Person, paths: list[Path]) -> Figures:
    """From the click that raises the limits until the last file is searchable by keyword."""
    person.visit("memory")
    person.field("Choose documents").set_input_files(paths)
    expect(person.button("Raise limits and import")).to_be_attached(timeout=PATIENCE_MS)
    expect(person.page.locator("#jobs progress, #more-jobs :text('Cancel all')")).to_have_count(
        0, timeout=PATIENCE_MS
    )
    row = person.document_row(paths[-1].name)
    imported = timed(person, row, person.button("Raise limits and import").click)
    held = " ".join(row.locator(".meta").inner_text().split()[:4])
    return {"last": held, "import": imported, "search": search(person)}


def measure_passages(person: Person, folder: Path, writer: Writer) -> Figures:
    pages = [writer.text(300)[:1_950] + "." for _ in range(RAISED_LIMITS.chunks - 1)]
    (folder / "manual.txt").write_text("\n\n".join([*pages, LAST_WORDS]))
    return measure_raised(person, [folder / "manual.txt"])


def measure_bytes(person: Person, folder: Path, writer: Writer) -> Figures:
    """Files of this size are mostly pictures."""
    path = folder / "album.docx"
    path.write_bytes(make_docx([*(writer.text(150) for _ in range(4_900)), LAST_WORDS]))
    with zipfile.ZipFile(path, "a") as archive:
        room = RAISED_LIMITS.file_bytes - path.stat().st_size - 4096
        archive.writestr("word/media/film.bin", os.urandom(room))
    return measure_raised(person, [path])


def measure_documents(person: Person, folder: Path, writer: Writer) -> Figures:
    paths = [folder / f"report-{number:03}.txt" for number in range(RAISED_LIMITS.documents)]
    for path in paths:
        pages = [writer.text(150) for _ in range(50)]
        path.write_text("\n\n".join([*pages, *[LAST_WORDS] * (path == paths[-1])]))
    return measure_raised(person, paths)


PARTS = {
    "notes": measure_notes,
    "passages": measure_passages,
    "bytes": measure_bytes,
    "documents": measure_documents,
}


def main() -> None:
    figures = {}
    with RecordingGateway(site=True) as gateway, sync_playwright() as playwright:
        for name in sys.argv[1:] or PARTS:
            with (
                tempfile.TemporaryDirectory() as folder,
                new_account(playwright, gateway.url) as person,
            ):
                before = {"before_mb": renderer_megabytes(person, "VmRSS")}
                figures[name] = before | PARTS[name](person, Path(folder), Writer())
            print(name, figures[name], flush=True)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
