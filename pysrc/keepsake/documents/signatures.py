"""The first bytes by which a format is known."""

PDF_SIGNATURE = b"%PDF-"
ZIP_SIGNATURE = b"PK\x03\x04"
RTF_SIGNATURE = b"{\\rtf"
# Office 97-2003 files use this container, and so do newer ones that have a password.
COMPOUND_FILE_SIGNATURE = bytes.fromhex("d0cf11e0a1b11ae1")
