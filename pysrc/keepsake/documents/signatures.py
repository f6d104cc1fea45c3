"""The first bytes by which a format is known."""

import re

PDF_SIGNATURE = b"%PDF-"
ZIP_SIGNATURE = b"PK\x03\x04"
RTF_SIGNATURE = b"{\\rtf"
# Office 97-2003 files use this container, and so do newer ones that have a password.
COMPOUND_FILE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*")
# PNG, JPEG, GIF, WebP, BMP and TIFF.
PICTURE_SIGNATURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*", re.DOTALL
)
