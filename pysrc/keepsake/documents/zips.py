"""What every reader of a zip must check."""

import zipfile
import zlib

from keepsake.documents import refusals

ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,
    OverflowError,
)
_ENCRYPTED_FLAG = 0x1


def require_readable(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & _ENCRYPTED_FLAG:
        raise refusals.password()
    # Only these two methods stop at the size that was asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise refusals.damaged()
