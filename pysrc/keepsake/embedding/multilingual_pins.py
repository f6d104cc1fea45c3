"""The multilingual model's files as a site serves them to its page."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pin:
    name: str
    size: int
    sha256: str


TOKENIZER = Pin(
    "tokenizer.json", 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"
)
ONNX = Pin(
    "model.onnx", 119_462_664, "c6f2ef653cafa9695ff7a939c0c99c38b7f18ffd7e7ada6b7798b93884d75daa"
)

PART_BYTES = 24_000_000
"""Cloudflare Pages takes no file over 25 MiB. Parts also let a download carry on after a stop."""
_PART_HASHES = (
    "e029521f758334e3410cb5b5a8bc218ccee8a6ce2d702455c9fa757176d55a8b",
    "570424908ee9ecd7fcd748ef76fe08ac1dddc7feb6305878d0c6967d27248b12",
    "77c02919049cd015d441f8a8ebb8ba7b5f362a3f0c8b340b200f417cdb1e0054",
    "86e684b85f8d4125511c98011c6fda834c343d80f30cb4e976edad2f486e2a4c",
    "8a9fc4b442427abe622460220cbbabd98e3131e29bebc9955a442494a9920316",
)
PARTS = tuple(
    Pin(f"model-{number}.bin", min(PART_BYTES, ONNX.size - number * PART_BYTES), sha256)
    for number, sha256 in enumerate(_PART_HASHES)
)

SERVED = (TOKENIZER, *PARTS)
SERVED_BYTES = sum(pin.size for pin in SERVED)

VERSION = f"multilingual-{ONNX.sha256[:12]}"
SITE_PATH = f"models/{VERSION}"
