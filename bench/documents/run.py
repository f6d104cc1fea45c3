"""Scores the document corpus natively and in the browser, and times it beside MarkItDown.

Each reader is timed in its own process by the same program, on bytes that are already in memory.
A file's time is the best of several rounds, so imports count for neither.
"""

import base64
import json
import subprocess
import sys
import time
import unicodedata
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from pathlib import Path

import msgspec
from playwright.sync_api import sync_playwright

from bench.peer_environment import python_with
from keepsake.errors import DocumentError
from keepsake.hosts.reading import read_document
from tests.support.documents import make_docx, make_pdf, make_pptx, make_xlsx
from tests.support.engine import Engine, serve_site
from tests.support.scans import DOTS_PER_INCH, printed, saved
from tools.chromium import chromium_path

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared" / "data"
FOLDERS = ("documents", "more-documents")
MARKITDOWN_VERSION = "0.1.10"
MARKITDOWN = f"markitdown[docx,pdf,pptx,xlsx]=={MARKITDOWN_VERSION}"
ROUNDS = 3
SCANNED_WORDS = 500

TIMER = """
import io, json, pathlib, sys, time
{setup}
seconds, failed = dict(), set()
for path in list(map(pathlib.Path, sys.argv[2:])) * int(sys.argv[1]):
    data = path.read_bytes()
    start = time.perf_counter()
    try:
        {read}
    except Refusal:
        failed.add(path.name)
    seconds.setdefault(path.name, []).append(time.perf_counter() - start)
print(json.dumps([dict(zip(seconds, map(min, seconds.values()))), sorted(failed)]))
"""
KEEPSAKE_TIMER = TIMER.format(
    setup="from keepsake import KeepsakeError as Refusal, read_document",
    read="read_document(path.name, data)",
)
MARKITDOWN_TIMER = TIMER.format(
    setup="from markitdown import MarkItDown, MarkItDownException as Refusal\nit = MarkItDown()",
    read="it.convert_stream(io.BytesIO(data), file_extension=path.suffix)",
)
READ_IN_BROWSER = """
import base64, dataclasses, time
from keepsake.documents.blocks import BLOCK_SEPARATOR
from keepsake.documents.chunking import chunk
from keepsake.documents.reading import read_file
from keepsake.errors import DocumentError
from keepsake.hosts.browser.host import browser_host
from keepsake.hosts.browser.packages import require

data = base64.b64decode(encoded)
host = dataclasses.replace(browser_host(), install=require)
start = time.perf_counter()
try:
    blocks = (await read_file(host, name, data)).blocks
    outcome = dict(chunks=len(chunk(blocks)), seconds=time.perf_counter() - start)
    outcome["text"] = BLOCK_SEPARATOR.join(block.text for block in blocks)
except DocumentError as error:
    outcome = dict(refusal=error.cause)
outcome
"""


class Outcome(msgspec.Struct, frozen=True):
    text: str = ""
    refusal: str | None = None
    chunks: int = 0
    seconds: float = 0


class Case(msgspec.Struct, frozen=True):
    file: str
    must_contain: tuple[str, ...] = ()
    must_not_contain: tuple[str, ...] = ()
    in_order: tuple[str, ...] = ()
    refuse: str | None = None
    feature: str = ""

    @property
    def is_scan(self) -> bool:
        return "scan" in self.feature

    def passes(self, outcome: Outcome) -> bool:
        if self.is_scan and self.refuse:
            # It was labelled before scans were read, and has no phrases.
            return bool(outcome.text)
        text = comparable(outcome.text)
        return (
            outcome.refusal == self.refuse
            and all(comparable(phrase) in text for phrase in self.must_contain)
            and not any(comparable(phrase) in text for phrase in self.must_not_contain)
            and stand_in_order(self.in_order, text)
        )


Reader = Callable[[str, bytes], Outcome]


def comparable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def stand_in_order(phrases: Sequence[str], text: str) -> bool:
    positions = [text.find(comparable(phrase)) for phrase in phrases]
    return -1 not in positions and positions == sorted(positions)


def load_cases() -> list[Case]:
    return [
        msgspec.structs.replace(case, file=f"{folder}/{case.file}")
        for folder in FOLDERS
        for case in msgspec.json.decode(
            (CORPUS / folder / "manifest.json").read_bytes(), type=list[Case]
        )
    ]


def failures(cases: Sequence[Case], read: Reader) -> list[str]:
    return [
        case.file
        for case in cases
        if not case.passes(read(case.file, (CORPUS / case.file).read_bytes()))
    ]


def read_natively(name: str, data: bytes) -> Outcome:
    try:
        return Outcome(read_document(name, data))
    except DocumentError as error:
        return Outcome(refusal=error.cause)


def full_documents() -> dict[str, bytes]:
    """A file of each format that comes to about 500 chunks."""
    sentence = "The ferry left the harbour at dawn and reached the island before the rain. "
    paragraphs = [sentence * 4] * 1_480
    pages = [sentence * 25] * 490
    rows = [[f"Crossing {number}", "Harbour", "Island", number] for number in range(8_000)]
    return {
        "full.txt": "\n\n".join(paragraphs).encode(),
        "full.pdf": make_pdf(pages),
        "full.docx": make_docx(paragraphs),
        "full.pptx": make_pptx(pages),
        "full.xlsx": make_xlsx({"Log": [["Trip", "From", "To", "Passengers"], *rows]}),
    }


def measure_scan(read: Reader) -> dict[str, float]:
    """A clean page of the licence's first words. The first reading also loads the engine."""
    words = (ROOT / "LICENSE").read_text(encoding="utf-8").split()[:SCANNED_WORDS]
    page = printed(make_pdf([" ".join(words)]), height=11 * DOTS_PER_INCH)
    data, seconds = saved([page], "PDF", resolution=DOTS_PER_INCH), []
    for _ in range(2):
        start = time.perf_counter()
        found = read("scan.pdf", data).text.split()
        seconds.append(round(time.perf_counter() - start, 1))
    matches = SequenceMatcher(None, words, found, autojunk=False).get_matching_blocks()
    right = sum(match.size for match in matches) / len(words)
    return {"first_seconds": seconds[0], "next_seconds": seconds[1], "words_right": right}


def measure_browser(cases: Sequence[Case]) -> dict[str, object]:
    with serve_site() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        engine = Engine(browser.new_page(), url)
        outcomes: dict[str, Outcome] = {}

        def read(name: str, data: bytes) -> Outcome:
            answer = engine.run(READ_IN_BROWSER, name=name, encoded=base64.b64encode(data).decode())
            outcomes[name] = msgspec.convert(answer, Outcome)
            return outcomes[name]

        # These go first, so that their times include loading each reader's code.
        full = {name: read(name, data) for name, data in full_documents().items()}
        scan = measure_scan(read)
        failed = failures(cases, read)
    longest = max((outcomes[case.file] for case in cases), key=lambda outcome: outcome.chunks)
    return {
        "passed": len(cases) - len(failed),
        "failed": failed,
        "scan": scan,
        "read_and_chunk": {
            name: {"chunks": outcome.chunks, "seconds": round(outcome.seconds, 2)}
            for name, outcome in (full | {"longest in corpus": longest}).items()
        },
    }


def time_reader(
    python: Path, timer: str, cases: Sequence[Case]
) -> tuple[dict[str, float], set[str]]:
    """Each file's seconds, and the files that the reader refused."""
    paths = [str(CORPUS / case.file) for case in cases if not case.is_scan]
    output = subprocess.check_output([str(python), "-c", timer, str(ROUNDS), *paths])
    return msgspec.json.decode(output.splitlines()[-1], type=tuple[dict[str, float], set[str]])


def measure_speed(cases: Sequence[Case]) -> dict[str, float]:
    """Only the files that both read are compared, since a refusal is quick."""
    theirs, they_refused = time_reader(
        python_with("markitdown", [MARKITDOWN]), MARKITDOWN_TIMER, cases
    )
    ours, we_refused = time_reader(Path(sys.executable), KEEPSAKE_TIMER, cases)
    both = ours.keys() - they_refused - we_refused
    our_total, their_total = (sum(seconds[name] for name in both) for seconds in (ours, theirs))
    ratios = sorted(ours[name] / theirs[name] for name in both)
    return {
        "files": len(both),
        "keepsake_seconds": round(our_total, 3),
        "markitdown_seconds": round(their_total, 3),
        "ratio": round(our_total / their_total, 3),
        "worst_file_ratio": round(ratios[-1], 3),
    }


def main() -> None:
    if not CORPUS.is_dir():
        sys.exit(f"The document corpus is missing. Put it, with its manifest, in {CORPUS}.")
    cases = load_cases()
    failed = failures(cases, read_natively)
    result = {
        "files": len(cases),
        "native": {
            "passed": len(cases) - len(failed),
            "failed": failed,
            "scan": measure_scan(read_natively),
        },
        "browser": measure_browser(cases),
        "speed": measure_speed(cases),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
