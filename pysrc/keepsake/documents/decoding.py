"""Bytes to text. `chardet` names the encoding, and a file that leaves it unsure is refused."""

import re
from contextlib import suppress

from keepsake.documents import refusals

# What editors save today. Given rarer code pages too, the detector misreads short Western text.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("koi8-r", "iso8859-2", "iso8859-7", "cp932", "euc_jp", "cp949", "gb18030", "big5"),
)
# What browsers assume, and so what wins when the detector rates it about as high as its best.
_USUAL_CODE_PAGE = "cp1252"
_ABOUT_AS_LIKELY = 0.5
# A few words in their own code page score above 0.02, and text in an unlisted one below 0.006.
_LEAST_CONFIDENCE = 0.01
# These labels are given to text in a larger encoding (WHATWG Encoding, section 4.2).
_SUPERSETS = {
    "iso-8859-1": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
}
_JSON = re.compile(rb'\s*+(?:```\w*+\s*+)?(?:\[\s*+)?\{\s*+"')


def decode_text(data: bytes, declared: str = "") -> str:
    """Decode a text file. A charset that it `declared` counts unless its bytes are Unicode."""
    if (text := _as_utf8(data)) is not None and not (declared and text.isascii()):
        return text
    if declared and b"\0" not in data:
        with suppress(LookupError, ValueError):
            return data.decode(_SUPERSETS.get(declared.lower(), declared))
    if text is not None:
        return text
    if _JSON.match(data):
        raise refusals.json_not_utf8()
    return data.decode(_detect(data), errors="replace")


def _as_utf8(data: bytes) -> str | None:
    """A code page is seldom valid UTF-8 by chance, so stray bytes cost only themselves."""
    if b"\0" in data:
        return None
    text = data.decode("utf-8-sig", errors="replace")
    flaws = text.count("\ufffd") - data.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - flaws
    return text if flaws <= sound else None


def _detect(data: bytes) -> str:
    import chardet

    # The escapes that colour a log would make it pass for binary.
    guesses = chardet.detect_all(
        data.replace(b"\x1b", b" "),
        ignore_threshold=True,
        max_bytes=len(data),
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    best, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    if best is None:
        raise refusals.not_text()
    rivals = [
        guess["encoding"] or best
        for guess in guesses
        if guess["confidence"] >= confidence * _ABOUT_AS_LIKELY
    ]
    if _USUAL_CODE_PAGE in rivals:
        return _USUAL_CODE_PAGE
    if confidence < _LEAST_CONFIDENCE:
        raise refusals.unsure_encoding()
    return best
