"""Large imports in the real page: a 200 MB ChatGPT export, 5,000 memories, 500-chunk documents.

The export is English prose. Other text is drawn, with a fixed seed, from 30,000 made-up words in
Zipf's proportions. Memory is the resident size of Chromium's renderer, as Linux reports it.
"""

import json
import os
import re
import statistics
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator, Playwright, expect, sync_playwright

from bench.speed.corpus import stretches
from tests.support import documents, exports
from tests.support.gateway import RecordingGateway
from tests.support.person import Person

CONVERSATIONS = 2_500
TURNS = 40
PROMPT_WORDS, REPLY_WORDS = 30, 220
# With this much metadata to a message, as in real exports, the file passes 200 MB.
METADATA = {"citations": [{"url": "https://example.org/" + "x" * 60, "rank": [1]}] * 11}
MEMORIES = 5_000
PAGES, PAGE_WORDS = 480, 150
VOCABULARY = 30_000
PATIENCE_SECONDS = 900


class Writer:
    def __init__(self) -> None:
        self._random = np.random.default_rng(1)
        letters = self._random.choice(list("aeioubcdfghklmnprst"), (VOCABULARY, 10))
        lengths = np.clip(np.log2(np.arange(VOCABULARY) + 4).astype(int), 2, 10)
        self._words = ["".join(row[:length]) for row, length in zip(letters, lengths, strict=True)]

    def text(self, words: int) -> str:
        ranks = (VOCABULARY ** self._random.random(words)).astype(int) - 1
        return " ".join(self._words[rank] for rank in ranks.tolist()) + "."


def write_chatgpt_export(path: Path, conversations: int = CONVERSATIONS) -> int:
    """Returns its unpacked size."""
    prompts, replies = stretches(PROMPT_WORDS), stretches(REPLY_WORDS)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("conversations.json", "w") as file:
            for number in range(conversations):
                texts = [next(each) for each in (prompts, replies) * (TURNS // 2)]
                if number == 0:
                    texts[0] = "Where should the quince tree go?"
                at = exports.MARCH_2021 + number * 3600
                chat = exports.chatgpt_conversation(f"c{number}", texts, at=at, metadata=METADATA)
                file.write((b"," if number else b"[") + exports.as_json(chat))
            file.write(b"]")
        return archive.getinfo("conversations.json").file_size


def process_fields(process: Path) -> list[str]:
    """Those of /proc/PID/stat that follow its name."""
    return (process / "stat").read_text().rpartition(")")[2].split()


def renderers() -> Iterator[Path]:
    """The folders in /proc of the renderers that this process started."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if "--type=renderer" in (process / "cmdline").read_text():
                ancestor = process.name
                while ancestor not in ("0", str(os.getpid())):
                    ancestor = process_fields(Path("/proc", ancestor))[1]
                if ancestor != "0":
                    yield process


def renderer_megabytes(person: Person, field: str) -> int | None:
    sizes = []
    for process in renderers():
        with suppress(OSError):
            sizes += re.findall(rf"{field}:\s+(\d+)", (process / "status").read_text())
    return max(map(int, sizes)) // 1024 if sizes else None


@contextmanager
def new_account(playwright: Playwright, url: str) -> Iterator[Person]:
    with tempfile.TemporaryDirectory() as profile:
        person = Person(playwright, profile, url)
        with closing(person.context):
            person.create_account()
            yield person


def seconds_until(shown: Locator, act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    # Polls at every frame, where Playwright's own waiting backs off to half a second.
    while not shown.count():
        if time.perf_counter() - start > PATIENCE_SECONDS:
            raise TimeoutError("The page did not finish.")
        time.sleep(0.02)
    return round(time.perf_counter() - start, 2)


def change_screens(person: Person) -> list[float]:
    """How long it takes to leave the import's screen, and to come back."""
    return [
        seconds_until(
            person.button("Purge chat data"), lambda: person.visit("settings/privacy/chats")
        ),
        seconds_until(
            person.field("Choose exports"), lambda: person.visit("settings/knowledge/import")
        ),
    ]


def measure_chatgpt(person: Person, path: Path) -> dict[str, object]:
    person.visit("settings/knowledge/import")
    before = renderer_megabytes(person, "VmRSS")
    picker = person.field("Choose exports")
    preview = seconds_until(person.button("Import"), lambda: picker.set_input_files(path))
    after_preview = renderer_megabytes(person, "VmHWM")
    person.field("Propose memories from these conversations").select_option("never")
    start, waits, sizes = time.perf_counter(), [], []
    person.button("Import").click()
    while not person.button("Dismiss").count():
        # Chromium resets the high-water mark now and then.
        sizes.append(renderer_megabytes(person, "VmHWM") or 0)
        waits += change_screens(person)
        time.sleep(1)
    imported = time.perf_counter() - start
    expect(person.page.get_by_text(f"({CONVERSATIONS * TURNS:,} messages)")).to_be_visible()
    person.new_chat()
    found = person.transcript.get_by_text("tree go?")
    searched = seconds_until(found, lambda: person.send("What did I ask about the quince?"))
    searching = renderer_megabytes(person, "VmHWM")
    person.visit("settings/knowledge/project")
    export = person.button("Export portable copy")
    exported = seconds_until(person.page.get_by_text("Exported"), export.click)
    return {
        "preview_s": preview,
        "import_s": round(imported, 1),
        "screen_change_median_s": statistics.median(waits),
        "screen_change_slowest_s": max(waits),
        "first_search_s": searched,
        "screen_change_after_s": max(change_screens(person)),
        "renderer_before_mb": before,
        "renderer_peak_preview_mb": after_preview,
        "renderer_peak_import_mb": max(sizes) or None,
        "renderer_peak_searching_mb": searching,
        "export_s": exported,
    }


def measure_review(person: Person, path: Path) -> dict[str, object]:
    person.visit("settings/knowledge/import")
    person.field("Choose exports").set_input_files(path)
    expect(person.button("Import")).to_be_visible()
    imported = seconds_until(person.button("Dismiss"), person.button("Import").click)
    person.visit("settings/privacy/imports")
    person.button("Accept all").click()
    accept = person.dialog.get_by_role("button", name="Accept all")
    accepted = seconds_until(person.page.get_by_text("Nothing is waiting"), accept.click)
    return {"import_s": imported, "accept_all_s": accepted}


def measure_document(person: Person, path: Path) -> dict[str, object]:
    """A document's row appears with the commit that makes it searchable by keyword."""
    person.visit("memory")
    row, picker = person.document_row(path.name), person.field("Choose documents")
    seconds = seconds_until(row, lambda: picker.set_input_files(path))
    passages = int(re.findall(r"(\d+) passages", row.inner_text())[0])
    person.new_chat()
    expect(person.say("quince")).to_contain_text(path.name)
    return {"passages": passages, "searchable_s": seconds}


def main() -> None:
    writer, figures = Writer(), {}
    pages = [*(writer.text(PAGE_WORDS) for _ in range(PAGES - 1)), "The quince is last."]
    facts = [f"The user {verb} {writer.text(4)}" for verb in ("likes", "owns") * (MEMORIES // 2)]
    files = {
        "long.txt": "\n\n".join(pages).encode(),
        "long.docx": documents.make_docx(pages),
        "long.pdf": documents.make_pdf([re.sub(r"(.{90}\S*) ", "\\1\n", page) for page in pages]),
        "mem0.json": exports.mem0_export(*facts),
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        RecordingGateway(site=True) as gateway,
        sync_playwright() as playwright,
    ):
        for name, data in files.items():
            path = Path(folder, name)
            path.write_bytes(data)
            measure = measure_review if path.suffix == ".json" else measure_document
            with new_account(playwright, gateway.url) as person:
                figures[name] = measure(person, path)
            print(name, figures[name], flush=True)
        path = Path(folder, "chatgpt.zip")
        size = write_chatgpt_export(path)
        with new_account(playwright, gateway.url) as person:
            figures[path.name] = {"unpacked_mb": size // 10**6, **measure_chatgpt(person, path)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
