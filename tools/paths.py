"""Where things are in the checkout."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "tools"
PYPROJECT = ROOT / "pyproject.toml"
PACKAGE = ROOT / "pysrc" / "keepsake"
SITE = PACKAGE / "site"

WEB = ROOT / "web"
WEB_ROOT = WEB / "root"
NODE_MODULES = WEB / "node_modules"

NATIVE_LOCK = ROOT / "requirements" / "native.txt"
BROWSER_REQUIREMENTS = ROOT / "requirements" / "browser.in"
BROWSER_LOCK = ROOT / "requirements" / "browser.txt"

CACHE = ROOT / ".cache"
WHEELS = CACHE / "wheels"

PYSCRIPT_EXAMPLE = ROOT / "examples" / "pyscript"

VENV = ROOT / ".venv"
VENV_SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = VENV_SCRIPTS / ("python.exe" if os.name == "nt" else "python")
