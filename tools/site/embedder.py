"""The embedding model, and what runs it in a browser."""

from keepsake.hosts.native.model import model_files
from keepsake.server.site_files import Files
from tools.paths import NODE_MODULES, PACKAGE, WEB
from tools.site.publish import cached_folder
from tools.steps import fingerprint

LIBRARIES = {
    "onnxruntime.js": "onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
    "onnxruntime.wasm": "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "tokenizers.js": "@huggingface/tokenizers/dist/tokenizers.min.mjs",
}


def build_embedder() -> str:
    pins = (WEB / "package-lock.json", PACKAGE / "hosts" / "native" / "model.py")
    return cached_folder("embedder", fingerprint(*pins, repr(LIBRARIES)), _embedder_files)


def _embedder_files() -> Files:
    model = model_files()
    sources = {name: NODE_MODULES / path for name, path in LIBRARIES.items()}
    sources |= {"model.onnx": model.onnx, "tokenizer.json": model.tokenizer}
    return {name: path.read_bytes() for name, path in sources.items()}
