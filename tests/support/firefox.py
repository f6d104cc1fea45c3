"""A stock Firefox, driven through Marionette, the WebDriver server that is built into it.

Playwright drives only its own patched build.
"""

import json
import os
import shutil
import socket
import subprocess
import time

import pytest

from tests.support.servers import LOOPBACK, free_port

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PATIENCE_SECONDS = 90
COMMAND = 0
NO_ANSWER_IS_DUE = "//*[@id='app'][@hidden or @data-unanswered='0']"
# Without this, a release build ignores the preference that keeps it from calling Mozilla.
ENVIRONMENT = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}

needs_firefox = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed.")


class Firefox:
    """One run of the browser. Another with the same profile is a restart."""

    def __init__(self, profile, url):
        self._profile = profile
        self._url = url

    def __enter__(self):
        port = free_port()
        self._profile.mkdir(exist_ok=True)
        (self._profile / "user.js").write_text(f'user_pref("marionette.port", {port});')
        command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", self._profile]
        self._process = subprocess.Popen(command, env=os.environ | ENVIRONMENT)
        try:
            self._connect(port)
        except BaseException:
            self._process.kill()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.command("Marionette:Quit")
            self._process.wait(PATIENCE_SECONDS)
        finally:
            self._process.kill()
            self._stream.close()

    def _connect(self, port):
        with _connection_once_listening(port) as connection:
            self._stream = connection.makefile("rwb")
        self._receive()
        self.command("WebDriver:NewSession", timeouts={"implicit": PATIENCE_SECONDS * 1000})
        self.command("WebDriver:Navigate", url=self._url)

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1).strip(b":"), b""))
        return json.loads(self._stream.read(int(length)))

    def command(self, name, **parameters):
        message = json.dumps([COMMAND, 0, name, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error["message"]
        return result

    def find(self, xpath):
        """Wait for the page's answers and for an element, and give its reference."""
        self._wait_for_element(NO_ANSWER_IS_DUE)
        return self._wait_for_element(xpath)

    def _wait_for_element(self, xpath):
        found = self.command("WebDriver:FindElement", using="xpath", value=xpath)
        (reference,) = found["value"].values()
        return reference

    def click(self, xpath):
        self.command("WebDriver:ElementClick", id=self.find(xpath))

    def press(self, name):
        self.click(f"(//button | //a)[normalize-space()='{name}' or @aria-label='{name}']")

    def type(self, label, text):
        """Type into a field, or give a file picker a path."""
        field = self.find(f"//*[@aria-label='{label}' or @id=//label[.='{label}']/@for]")
        self.command("WebDriver:ElementSendKeys", id=field, text=text)

    def wait_for(self, text, within="//body"):
        self.find(f"{within}[contains(., '{text}')]")

    def evaluate(self, expression):
        script = f"return {expression}"
        return self.command("WebDriver:ExecuteScript", script=script, args=[])["value"]


def _connection_once_listening(port):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return socket.create_connection((LOOPBACK, port))
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
