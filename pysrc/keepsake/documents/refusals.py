"""Why a file is refused, in words that say what to do. No message quotes the file or its name."""

from keepsake.errors import DocumentError

_FORMATS = "TXT, Markdown, PDF, DOCX, PPTX or XLSX"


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
        "This file has no text: it is empty, or a scan or pictures only. "
        "If it is a scan, run text recognition (OCR) on it and import the result.",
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


def unsupported() -> DocumentError:
    return DocumentError(
        "unsupported", f"This kind of file is not supported. Save it as {_FORMATS} and import that."
    )


def not_text() -> DocumentError:
    return DocumentError(
        "damaged",
        "This file is damaged, or is not text in a known encoding. Save it as UTF-8 and try again.",
    )


def unconverted_content() -> DocumentError:
    return DocumentError(
        "unsupported",
        "This document embeds rich text (RTF), which is not supported. "
        "Open it in Word and save it again, which converts that text.",
    )
