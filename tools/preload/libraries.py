"""Imports the libraries that every start needs. This layer changes only when they do."""

import importlib

LIBRARIES = """
    jinja2 jinja2.ext markdown_it markdown_it.presets msgspec msgspec.json msgspec.msgpack
    msgspec.structs numpy numpy.typing snowballstemmer.english_stemmer
"""
# `invalidate_caches` imports importlib.metadata, which would otherwise fill the caches again.
STANDARD_LIBRARY = """
    array asyncio base64 bisect calendar contextlib copy csv dataclasses datetime decimal difflib
    email.utils encodings.cp437 encodings.idna encodings.utf_8_sig enum fractions functools gzip
    hashlib heapq hmac html html.parser importlib.metadata importlib.resources io ipaddress
    itertools json logging math operator pathlib posixpath py_compile random re secrets statistics
    string struct textwrap typing unicodedata urllib.parse uuid xml.etree.ElementTree zipfile zlib
    zoneinfo
"""

for name in (LIBRARIES + STANDARD_LIBRARY).split():
    importlib.import_module(name)
