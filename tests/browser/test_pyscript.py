"""examples/pyscript: the wheel in someone else's page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

from keepsake.server.site_files import write_files
from tests.support.example import NotebookUser
from tests.support.servers import serving
from tests.support.thorough import thorough
from tools.example.assembly import example_files
from tools.example.serving import example_app
from tools.paths import ROOT

EXAMPLE_COMMAND = [sys.executable, "-m", "tools.example", "--no-open", "--port"]
PYODIDE_CLI = os.environ.get("KEEPSAKE_PYODIDE_CLI")
NOTES = ("My bicycle is kept in the cellar.", "Peanuts give me a rash.", "The rent is due monthly.")
# It shares no word with the note that answers it.
QUESTION = "Which food allergies?"


@pytest.fixture
def example_url():
    command = [*EXAMPLE_COMMAND, "0"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()


@contextmanager
def filled_notebook(playwright, profile, url):
    user = NotebookUser(playwright, profile, url)
    try:
        user.open_notebook("new notebook")
        for note in NOTES:
            user.remember(note)
        yield user
    finally:
        user.close_browser()
    assert user.problems == []


@thorough
def test_a_note_is_sealed_and_found_by_meaning_after_a_reload(playwright, example_url, tmp_path):
    asked = []
    with filled_notebook(playwright, tmp_path, example_url) as user:
        user.context.on("request", lambda request: asked.append(urlsplit(request.url)))
        user.page.reload()
        user.open_notebook("passphrase is wrong", "not the passphrase")
        user.open_notebook("Notes so far: 3")
        assert user.best_match(QUESTION) == NOTES[1]
    assert {url.netloc for url in asked} - {""} == {urlsplit(example_url).netloc}
    assert any(url.path.endswith("model.onnx") for url in asked)
    on_disk = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert on_disk
    assert not any(NOTES[1].encode() in content for content in on_disk)


def test_the_example_refuses_the_vaults_port():
    result = subprocess.run([*EXAMPLE_COMMAND, "8737"], cwd=ROOT, capture_output=True, text=True)
    assert (result.returncode, "your own vault" in result.stderr) == (2, True)


@pytest.mark.skipif(not PYODIDE_CLI, reason="set KEEPSAKE_PYODIDE_CLI to pyodide-build's command")
def test_the_wheel_works_after_py_compile(playwright, tmp_path):
    page = tmp_path / "page"
    write_files(page, example_files())
    [source] = page.glob("keepsake/*.whl")
    subprocess.run([PYODIDE_CLI, "py-compile", source], check=True)
    source.unlink(missing_ok=True)
    [compiled] = page.glob("keepsake/*.whl")
    with ZipFile(compiled) as wheel:
        assert {Path(name).suffix for name in wheel.namelist()} & {".py", ".pyc"} == {".pyc"}
    config = page / "pyscript.toml"
    config.write_text(config.read_text().replace(source.name, compiled.name))
    with (
        serving(example_app(page)) as url,
        filled_notebook(playwright, tmp_path / "profile", url) as user,
    ):
        assert user.best_match(QUESTION) == NOTES[1]
