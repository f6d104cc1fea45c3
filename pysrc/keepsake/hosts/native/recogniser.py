"""Text recognition natively: Pillow decodes a picture, and Tesseract reads it in a subprocess."""

import asyncio
import io
import json
import math
import sys
import warnings
from importlib.resources import files

import numpy as np

from keepsake.documents import refusals
from keepsake.errors import ServiceError
from keepsake.pacing import OnProgress
from keepsake.ports import MAX_ENLARGEMENT, MAX_PICTURE_PIXELS, PAGE_PIXELS, Pixels

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_PROGRAM = "keepsake.hosts.native.tesseract"


class NativeRecogniser:
    async def decode(self, picture: bytes, report: OnProgress) -> Pixels:
        return await asyncio.to_thread(_decode, picture)

    async def recognise(
        self, pixels: Pixels, language: str, layout: int, report: OnProgress
    ) -> str:
        # A thread could not be stopped when the import is cancelled or the time is up.
        height, width = map(str, pixels.shape)
        process = await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-P",
                "-m",
                _PROGRAM,
                _language_folder(),
                language,
                str(layout),
                width,
                height,
            ),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
        )
        try:
            table, _ = await process.communicate(pixels.tobytes())
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise ServiceError(
                "Text recognition did not run. Install it with `pip install tesserocr`, "
                "which on a Mac needs macOS 15, or import this file in the page."
            )
        return table.decode()


def _language_folder() -> str:
    """The page's own copy of the language data, which comes with the package."""
    site = files("keepsake") / "site"
    try:
        return str(site / json.loads((site / "folders.json").read_bytes())["recogniser"])
    except (OSError, KeyError):
        raise ServiceError(
            "Text recognition has no language data yet. Run `python build.py setup` first."
        ) from None


def _decode(picture: bytes) -> Pixels:
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"):
            image: Image.Image = Image.open(io.BytesIO(picture), formats=_FORMATS)
            if image.width * image.height > MAX_PICTURE_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            paper = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(paper, image.convert("RGBA"))
        scale = min(MAX_ENLARGEMENT, math.sqrt(PAGE_PIXELS / (image.width * image.height)))
        size = math.ceil(image.width * scale), math.ceil(image.height * scale)
        return np.asarray(image.convert("L").resize(size))
    except Image.DecompressionBombError:
        raise refusals.too_many_pixels() from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError):
        raise refusals.damaged() from None
