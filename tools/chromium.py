"""Finds a browser for the tests and benchmarks, and installs one where there is none."""

import os
import shutil
from pathlib import Path

from tools.paths import PYTHON
from tools.steps import BuildError, build_lock, run, say

SETTING = "KEEPSAKE_CHROMIUM"
# The headless shell comes first: it runs the same engine for a quarter less processor time.
PROGRAM_NAMES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
PACKAGE_COMMANDS = {
    "apt-get": [["update"], ["install", "--yes", "chromium"]],
    "dnf": [["install", "--assumeyes", "chromium"]],
    "pacman": [["--sync", "--noconfirm", "chromium"]],
}
PRINT_PLAYWRIGHT_PATH = """
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.chromium.executable_path)
"""


def chromium_path() -> str | None:
    """The `executable_path` to launch. None makes Playwright use the browser that it installed."""
    on_path = (shutil.which(name) for name in PROGRAM_NAMES)
    return os.environ.get(SETTING) or next(filter(None, on_path), None)


def chromium_program() -> Path:
    """The browser's program, for starting it without Playwright."""
    return Path(chromium_path() or run([PYTHON, "-c", PRINT_PLAYWRIGHT_PATH]).strip())


def ensure_chromium() -> None:
    with build_lock():
        if chromium_path() or chromium_program().exists():
            return
        say("Installing Playwright's Chromium...")
        try:
            run([PYTHON, "-m", "playwright", "install", "chromium"])
        except BuildError:
            say("That download failed. Installing the system's Chromium package...")
            _install_system_package()


def _install_system_package() -> None:
    advice = f"Install Chromium or Chrome, and put it on PATH or name it in {SETTING}."
    manager = next(filter(shutil.which, PACKAGE_COMMANDS), None)
    if manager is None:
        raise BuildError(f"No browser was found for the tests. {advice}")
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    try:
        for arguments in PACKAGE_COMMANDS[manager]:
            run([*as_root, manager, *arguments])
    except BuildError as error:
        raise BuildError(f"Installing a browser failed. {error}\n{advice}") from error
