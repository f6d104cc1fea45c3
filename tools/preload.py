"""Runs inside Pyodide just before the memory snapshot, and prints the files that it has loaded.

Keepsake's own modules stay out of the snapshot. An update then leaves the largest download as it
is, and no value that Keepsake draws at import can be the same for every visitor.
"""

import gc
import importlib
import json
import sys

LIBRARIES = """
    charset_normalizer jinja2 jinja2.ext markdown_it markdown_it.presets msgspec msgspec.json
    msgspec.msgpack msgspec.structs numpy numpy.typing
"""
STANDARD_LIBRARY = """
    array asyncio base64 bisect calendar contextlib copy csv dataclasses datetime decimal difflib
    email.utils encodings.cp437 encodings.idna encodings.utf_8_sig enum fractions functools gzip
    hashlib heapq hmac html html.parser importlib.metadata importlib.resources io ipaddress
    itertools json logging math operator pathlib posixpath py_compile random re secrets statistics
    string struct textwrap typing unicodedata urllib.parse uuid xml.etree.ElementTree zipfile zlib
    zoneinfo
"""
APPLICATION_FOLDER = "/app"

for name in (LIBRARIES + STANDARD_LIBRARY).split():
    importlib.import_module(name)

print(json.dumps([getattr(module, "__file__", None) for module in list(sys.modules.values())]))

sys.path.insert(0, APPLICATION_FOLDER)
# The browser's archives no longer hold what is loaded here, so Python must forget their contents.
# This call imports importlib.metadata afterwards, which would read them again were it not loaded.
importlib.invalidate_caches()
# The collector would otherwise walk all of this again and again.
gc.collect()
gc.freeze()
