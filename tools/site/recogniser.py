"""Tesseract for a browser, and the language data that both hosts give it."""

import gzip

from keepsake.server.site_files import Files
from tools.paths import NODE_MODULES, WEB
from tools.site.publish import cached_folder
from tools.steps import fingerprint

# The build with only the neural recogniser. Pyodide's browsers all have SIMD.
ENGINE = "tesseract.js-core/tesseract-core-simd-lstm"
LANGUAGE_DATA = "@tesseract.js-data/eng/4.0.0_best_int/eng.traineddata.gz"


def build_recogniser() -> str:
    inputs = fingerprint(WEB / "package-lock.json", ENGINE, LANGUAGE_DATA)
    return cached_folder("recogniser", inputs, _recogniser_files)


def _recogniser_files() -> Files:
    script = (NODE_MODULES / f"{ENGINE}.js").read_bytes()
    return {
        "tesseract.js": script + b"\nexport default TesseractCore;\n",
        "tesseract.wasm": (NODE_MODULES / f"{ENGINE}.wasm").read_bytes(),
        "eng.traineddata": gzip.decompress((NODE_MODULES / LANGUAGE_DATA).read_bytes()),
    }
