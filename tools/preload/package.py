"""Imports the page's code and compiles its templates, so that no visitor has to."""

import gc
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

jinja = import_module("keepsake.ui.templating").environment()
for name in jinja.list_templates():
    jinja.get_template(name)

# All of this lives as long as the page does, so the collector need never visit it.
gc.collect()
gc.freeze()
