"""Bytes to text: as UTF-8, as the file declares, or as `chardet` says. Doubt is a refusal."""

import re

from keepsake.documents import refusals

_UNICODE = (
    *("ascii", "utf-8", "utf-8-sig"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
)
# What editors save today. Given rarer code pages too, the detector misreads short Western text.
_CODE_PAGES = (
    *("cp874", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("koi8-r", "iso8859-2", "iso8859-7", "cp932", "euc_jp", "cp949", "gb18030", "big5"),
)
# These labels are given to text in a larger encoding (WHATWG Encoding, section 4.2).
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis_2004": "cp932", "euc_kr": "cp949"}
# A few words in their own code page score above 0.02, and text in an unlisted one below 0.006.
_LEAST_CONFIDENCE = 0.01
# By far the commonest code page, so another must be twice as likely to be believed.
_WESTERN = "cp1252"
_JSON = re.compile(rb'\s*+(?:```\w*+\s*+)?(?:\[\s*+)?\{\s*+"')


def decode_text(data: bytes, declared: str = "") -> str:
    """Decode a text file. A charset that it `declared` counts unless its bytes are Unicode."""
    code_page = _code_page(declared) if declared and b"\0" not in data else None
    is_utf8 = _is_utf8(data) and not (code_page and data.isascii())
    return data.decode("utf-8-sig" if is_utf8 else code_page or _detect(data), errors="replace")


def _is_utf8(data: bytes) -> bool:
    """Whether it is UTF-8 but for a few stray bytes, which `chardet` takes for a code page."""
    text = data.decode(errors="ignore")
    strays = len(data) - len(text.encode())
    return b"\0" not in data and strays <= len(text) - len(text.encode("ascii", errors="ignore"))


def _code_page(label: str) -> str | None:
    from chardet.registry import lookup_encoding

    name = lookup_encoding(label)
    return None if name is None or name in _UNICODE else _SUPERSETS.get(name, name)


def _detect(data: bytes) -> str:
    import chardet

    if _JSON.match(data):
        raise refusals.json_not_utf8()
    # The escapes that colour a log would make it pass for binary.
    guesses = chardet.detect_all(
        data.replace(b"\x1b", b" "),
        ignore_threshold=True,
        max_bytes=len(data),
        include_encodings=_UNICODE + _CODE_PAGES,
        compat_names=False,
    )
    best, confidence = guesses[0]["encoding"], guesses[0]["confidence"]
    if best is None:
        raise refusals.not_text()
    likely = [guess["encoding"] for guess in guesses if 2 * guess["confidence"] >= confidence]
    if confidence < _LEAST_CONFIDENCE or (
        _WESTERN in likely and data.decode(_WESTERN, "replace") != data.decode(best, "replace")
    ):
        raise refusals.unsure_encoding()
    return best
