"""The licences of the other people's work that the site carries, which trimming would drop."""

import json
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from tools.paths import WEB
from tools.site.archives import read_zip
from tools.site.runtime import START_UP_WHEELS, wheel

RULE = "\n\n" + "=" * 80 + "\n"
MODEL_NOTICE = """\
all-MiniLM-L6-v2, by the sentence-transformers project (Apache-2.0)
paraphrase-multilingual-MiniLM-L12-v2, by the same project (Apache-2.0), quantised
Language detection is fitted in part to English from REALTALK, MT-Bench, Vicuna and Self-Instruct
(Apache-2.0) and from LongMemEval (MIT)
Tesseract's language data, by the Tesseract project (Apache-2.0)
Pyodide's loader and WebAssembly are modified, by tools/site/interpreter.py in Keepsake's source"""
LICENCES = Path(__file__).with_name("licences")


def notices() -> str:
    return RULE.join([MODEL_NOTICE, *_runtime_notices(), *_npm_notices(), *_wheel_notices()])


def _runtime_notices() -> Iterator[str]:
    """The npm packages of Pyodide and onnxruntime come without their licences."""
    for path in sorted(LICENCES.iterdir()):
        yield path.read_text(encoding="utf-8")
    for name in ("onnxruntime/LICENSE", "onnxruntime/ThirdPartyNotices.txt"):
        located = Path(str(distribution("onnxruntime").locate_file(name)))
        yield f"{name}\n\n{located.read_text(encoding='utf-8')}"


def _npm_notices() -> Iterator[str]:
    """Those of indirect dependencies too, which bundles hold."""
    for path, locked in json.loads((WEB / "package-lock.json").read_bytes())["packages"].items():
        if not path or locked.get("dev") or locked.get("optional"):
            continue
        folder = WEB / path
        package = json.loads((folder / "package.json").read_bytes())
        texts = [file.read_text(encoding="utf-8") for file in folder.glob("LICENSE*")]
        yield "\n\n".join(
            [f"{package['name']} {package['version']} ({package['license']})", *texts]
        )


def _wheel_notices() -> Iterator[str]:
    """The other wheels are served whole, with their licences inside."""
    for name in (*START_UP_WHEELS, "tzdata"):
        for path, content in read_zip(wheel(name), pattern="*.dist-info/*LICENSE*").items():
            yield f"{path}\n\n{content.decode()}"
