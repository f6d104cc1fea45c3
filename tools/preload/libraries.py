"""Imports the libraries that every start needs. This layer changes only when they do."""

import importlib

LIBRARIES = """
    jinja2 markdown_it markdown_it.presets msgspec msgspec.json msgspec.msgpack msgspec.structs
    numpy numpy.ma numpy.typing snowballstemmer.english_stemmer
"""
# `invalidate_caches` imports importlib.metadata, which would otherwise fill the caches again.
STANDARD_LIBRARY = """
    asyncio base64 bisect calendar contextlib dataclasses datetime difflib email.utils
    encodings.ascii encodings.cp437 encodings.latin_1 encodings.utf_16_le encodings.utf_8_sig enum
    functools hashlib heapq hmac html http importlib.metadata importlib.resources.readers io
    ipaddress itertools json logging math operator pathlib pkgutil posixpath random re secrets shlex
    string struct textwrap tomllib typing unicodedata urllib.parse zipfile zlib zoneinfo
"""

for name in (LIBRARIES + STANDARD_LIBRARY).split():
    importlib.import_module(name)
