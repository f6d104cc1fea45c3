"""Tesseract for a browser, and the language data that both hosts give it."""

import gzip
from pathlib import Path

from keepsake.documents.formats.scans import LANGUAGES
from keepsake.server.site_files import Files
from tools.paths import NODE_MODULES, WEB
from tools.site.application import ESBUILD
from tools.site.publish import cached_folder
from tools.steps import fingerprint, run

# The build with only the neural recogniser. Every browser that runs the page has SIMD.
ENGINE = "tesseract.js-core/tesseract-core-simd-lstm"
SCRIPT = (
    f'export {{ default as start }} from "{ENGINE}"; export {{ default as tiff }} from "utif2";'
)
# The engine asks for these only under Node.
NODE_ONLY = ("--external:fs", "--external:crypto")


def build_recogniser() -> str:
    inputs = fingerprint(WEB / "package-lock.json", repr(LANGUAGES), Path(__file__))
    return cached_folder("recogniser", inputs, _recogniser_files)


def _recogniser_files() -> Files:
    return {
        "tesseract.js": run([*ESBUILD, *NODE_ONLY], folder=WEB, stdin=SCRIPT).encode(),
        "tesseract.wasm": (NODE_MODULES / f"{ENGINE}.wasm").read_bytes(),
        **{f"{language}.traineddata": _language_data(language) for language in LANGUAGES.values()},
    }


def _language_data(language: str) -> bytes:
    folder = NODE_MODULES / "@tesseract.js-data" / language / "4.0.0_best_int"
    return gzip.decompress((folder / f"{language}.traineddata.gz").read_bytes())
