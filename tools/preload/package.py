"""Imports the page's code and compiles its templates, so that no visitor has to."""

import os
import random
import sys
from importlib import import_module
from typing import NoReturn

PACKAGE_FOLDER = "/app"


def refuse_randomness(_: int) -> NoReturn:
    raise RuntimeError("A value drawn at import would be the same for every visitor.")


sys.path.insert(0, PACKAGE_FOLDER)

urandom = os.urandom
# `secrets` draws through the name that `random` keeps for it.
vars(os)["urandom"] = vars(random)["_urandom"] = refuse_randomness
import_module("keepsake.hosts.browser.entry")
import_module("keepsake.ui.screens").register()
vars(os)["urandom"] = vars(random)["_urandom"] = urandom
sys.meta_path.append(import_module("keepsake.hosts.browser.packages").DeferredFinder())

jinja = import_module("keepsake.ui.templating").environment()
# The browser gets no template's source, so none may fall out of the cache.
jinja.cache = {}
for name in jinja.list_templates():
    jinja.get_template(name)
