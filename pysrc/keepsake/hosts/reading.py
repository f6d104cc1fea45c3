"""`keepsake.read_document`."""

import sys

from keepsake.documents import reading


def read_document(name: str, data: bytes) -> str:
    """Return a file's whole text, or raise a `DocumentError` that names the cause.

    In a browser only `import_document` reads scans, since that means waiting for a worker.
    """
    if sys.platform == "emscripten":
        return reading.read_document(name, data)
    from keepsake.hosts.native.recogniser import NativeRecogniser

    return reading.read_document(name, data, NativeRecogniser())
