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

from tests.support.driven_browser import PATIENCE_SECONDS, DrivenBrowser
from tests.support.servers import LOOPBACK, free_port

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
COMMAND = 0
# Without this, a release build ignores the preference that keeps it from calling Mozilla.
ENVIRONMENT = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}

needs_firefox = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed.")


class Firefox(DrivenBrowser):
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

    def _wait_for_element(self, xpath):
        found = self.command("WebDriver:FindElement", using="xpath", value=xpath)
        (reference,) = found["value"].values()
        return reference

    def _click(self, element):
        self.command("WebDriver:ElementClick", id=element)

    def _send_keys(self, element, text):
        self.command("WebDriver:ElementSendKeys", id=element, text=text)


def _connection_once_listening(port):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return socket.create_connection((LOOPBACK, port))
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
