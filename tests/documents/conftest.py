import asyncio

import pytest

from keepsake.documents.reading import read_file
from keepsake.hosts.native.host import native_host


@pytest.fixture(scope="session")
def read():
    """Gives a file's lines, and the phrases for what was left out."""
    host = native_host()

    def read(name, data):
        content = data.encode() if isinstance(data, str) else data
        reading = asyncio.run(read_file(host, name, content))
        return [block.text for block in reading.blocks], list(reading.left_out)

    return read
