"""Imports the page's code and compiles its patterns and templates, so that no visitor has to."""

import inspect
import os
import random
import sys
from datetime import date
from importlib import import_module
from typing import NoReturn

PACKAGE_FOLDER = "/app"
SAMPLES = ("What did I say about the garden last week?", "I work as a baker and live in Leeds.")


def refuse_randomness(_: int) -> NoReturn:
    raise RuntimeError("A value drawn at import would be the same for every visitor.")


def read_samples() -> None:
    """Patterns and word lists are built on first use, for which the first prompt would wait."""
    from keepsake import language
    from keepsake.index.terms import terms_of
    from keepsake.language.word_lists import read_data
    from keepsake.ui.markdown import render_markdown

    # This fills the stemmer's table of endings, which is small and slow to fill.
    for line in read_data("word_weights.txt").splitlines():
        for word in line.split() if line.startswith("en ") else ():
            language.stem(word)
    for text in SAMPLES:
        terms_of(text)
        render_markdown(text)
        language.parse_command(text)
        language.named_time(text, date(2026, 1, 1))
        for reading in (language.intent_of, language.Utterance, language.FactText):
            # This computes every property.
            inspect.getmembers(reading(text))


sys.path.insert(0, PACKAGE_FOLDER)

urandom = os.urandom
# `secrets` draws through the name that `random` keeps for it.
vars(os)["urandom"] = vars(random)["_urandom"] = refuse_randomness
import_module("keepsake.hosts.browser.entry")
import_module("keepsake.ui.screens").register()
read_samples()
vars(os)["urandom"] = vars(random)["_urandom"] = urandom
sys.meta_path.append(import_module("keepsake.hosts.browser.packages").DeferredFinder())

jinja = import_module("keepsake.ui.templating").environment()
# The browser gets no template's source, so none may fall out of the cache.
jinja.cache = {}
for name in jinja.list_templates():
    jinja.get_template(name)
