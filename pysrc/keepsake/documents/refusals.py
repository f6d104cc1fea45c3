"""Why a file is refused, in words that say what to do. No message quotes the file or its name."""

from keepsake.errors import DocumentError

_FORMATS = "text, PDF, DOCX, PPTX, XLSX, ODT, EPUB, PNG or JPEG"


def password() -> DocumentError:
    return DocumentError(
        "password", "This file needs a password. Save a copy without one and import that."
    )


def empty() -> DocumentError:
    return DocumentError(
        "empty", "This file is empty (0 bytes), so it has no text. Save or download it again."
    )


def no_text() -> DocumentError:
    return DocumentError(
        "no-text",
        "This file has no text: it is blank, or holds only pictures. "
        "To have the text in its pictures recognised, save it as a PDF and import that.",
    )


def nothing_recognised() -> DocumentError:
    return DocumentError(
        "no-text",
        "This file has no text that could be recognised. Recognition reads print in the Latin "
        "alphabet, not handwriting. Try a sharper scan or photo.",
    )


def copy_protected() -> DocumentError:
    return DocumentError(
        "password",
        "This book is locked by copy protection (DRM), as by a password. Import a copy without it.",
    )


def legacy_format() -> DocumentError:
    return DocumentError(
        "legacy-format",
        "This file is in an old binary format, such as .doc, .ppt or .xls. "
        "Save it as DOCX, PPTX or XLSX and import that.",
    )


def damaged() -> DocumentError:
    return DocumentError(
        "damaged",
        "This file is damaged or incomplete. "
        "Download it again, or open it in the program that made it and save a new copy.",
    )


def too_large(reason: str) -> DocumentError:
    return DocumentError(
        "too-large", f"This file is too large: {reason}. Split it and import the parts."
    )


def too_many_pixels() -> DocumentError:
    return DocumentError(
        "too-large", "This picture is too large: it has too many pixels. Save a smaller copy."
    )


def unsupported() -> DocumentError:
    return DocumentError(
        "unsupported", f"This kind of file is not supported. Save it as {_FORMATS} and import that."
    )


def not_text() -> DocumentError:
    return DocumentError(
        "damaged",
        "This file holds bytes that text does not: it is damaged, or is UTF-16 without a byte "
        "order mark. Save it as UTF-8 and try again.",
    )


def unsure_encoding() -> DocumentError:
    return DocumentError(
        "encoding",
        "This file is not UTF-8, and its encoding cannot be told for sure, so letters would come "
        "out wrong. Save it as UTF-8 and try again.",
    )


def json_not_utf8() -> DocumentError:
    return DocumentError(
        "encoding",
        "This file is JSON, but has bytes that are not UTF-8: it is damaged, or was saved in "
        "another encoding. Download it again, or save it as UTF-8.",
    )


def unconverted_content() -> DocumentError:
    return DocumentError(
        "unsupported",
        "This document embeds rich text (RTF), which is not supported. "
        "Open it in Word and save it again, which converts that text.",
    )
