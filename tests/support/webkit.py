"""Safari's engine on a virtual screen. Debian has it in gir1.2-webkit2-4.1, python3-gi and xvfb."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from starlette.responses import Response

from keepsake.server.site import site_app
from tests.support.driven_browser import PATIENCE_SECONDS, DrivenBrowser
from tools.paths import SITE

WINDOW = ["xvfb-run", "-a", "/usr/bin/python3", Path(__file__).with_name("webkit_window.py")]
FILL = """(field, text) => {
    field.value = text;
    field.dispatchEvent(new Event("input", { bubbles: true }));
}"""
PICK = """(field, name, bytes) => {
    const picked = new DataTransfer();
    picked.items.add(new File([new Uint8Array(bytes)], name));
    field.files = picked.files;
    field.dispatchEvent(new Event("change", { bubbles: true }));
}"""
CLICK = """(element) => {
    if (element.tagName !== "OPTION") return element.click();
    element.selected = true;
    element.parentNode.dispatchEvent(new Event("change", { bubbles: true }));
}"""
# Safari has this call, and WebKitGTK refuses it. Nothing else is stood in for.
SYNC_ACCESS_HANDLES = b"""
let flushed = Promise.resolve();
FileSystemFileHandle.prototype.createSyncAccessHandle = async function () {
  await flushed;
  let bytes = await (await this.getFile()).bytes();
  const truncate = (size) => (bytes = new Uint8Array(bytes.buffer.transfer(size)));
  const save = async (copy) => new Blob([copy]).stream().pipeTo(await this.createWritable());
  return {
    truncate,
    getSize: () => bytes.length,
    read: (target) => (target.set(bytes), bytes.length),
    write(source, { at = 0 } = {}) {
      truncate(Math.max(bytes.length, at + source.length)).set(source, at);
      return source.length;
    },
    flush: () => (flushed = flushed.then(save.bind(null, bytes.slice()))),
    close() {},
  };
};
"""

needs_webkit = pytest.mark.skipif(
    os.environ.get("KEEPSAKE_WEBKIT") != "1", reason="set KEEPSAKE_WEBKIT=1 to run it"
)


def site_for_webkit():
    site = site_app()

    async def app(scope, receive, send):
        if not scope["path"].endswith("/worker.js"):
            return await site(scope, receive, send)
        worker = (SITE / scope["path"].lstrip("/")).read_bytes() + SYNC_ACCESS_HANDLES
        return await Response(worker, media_type="text/javascript")(scope, receive, send)

    return app


class WebKit(DrivenBrowser):
    def __enter__(self):
        self._profile.mkdir(exist_ok=True)
        self._process = subprocess.Popen(
            [*WINDOW, self._url],
            env={"HOME": str(self._profile), "PATH": os.environ["PATH"], "NO_AT_BRIDGE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=PATIENCE_SECONDS)

    def _call(self, function, xpath, *arguments):
        element = f"document.evaluate({json.dumps(xpath)}, document).iterateNext()"
        call = f"({function})({element}, ...{json.dumps(arguments)}) ?? null"
        print(call.replace("\n", " "), file=self._process.stdin, flush=True)
        # xvfb-run joins the window's warnings to its answers.
        answers = (line for line in self._process.stdout if line.startswith("="))
        return json.loads(next(answers)[1:])

    def _wait_for_element(self, xpath):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._call("Boolean", xpath):
            assert time.monotonic() < deadline, self._call("(body) => body.innerText", "//body")
            time.sleep(0.1)
        return xpath

    def _click(self, element):
        self._call(CLICK, element)

    def _send_keys(self, element, text):
        if self._call("(field) => field.type", element) == "file":
            self._call(PICK, element, Path(text).name, list(Path(text).read_bytes()))
        else:
            self._call(FILL, element, text)
