"""Keepsake as it is installed outside the checkout."""

import json
import os
import subprocess
import sys
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.documents import make_pdf
from tests.support.person import PatientPerson
from tools.paths import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet"]
HANDBOOK = make_pdf(["Plots are let from March.", "The tool shed is locked at dusk."])


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    options = ["--no-deps", "--no-build-isolation", "--wheel-dir", folder]
    subprocess.run([*PIP, "wheel", *options, ROOT], check=True)
    return next(folder.iterdir())


def do_the_main_job(playwright, folder, program, **environment):
    """With an empty PATH, so no Node, and no model hub."""
    own = {"PATH": "", "HOME": str(folder), "HF_HUB_OFFLINE": "1", **environment}
    command = [program, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(
        command, cwd=folder, env=own, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            ada = PatientPerson(
                playwright, folder / "profile", server.stdout.readline().split()[-1]
            )
            ada.create_account()
            ada.say("Remember that I am allergic to peanuts")
            ada.import_document("handbook.pdf", HANDBOOK)
            ada.page.reload()
            ada.unlock()
            ada.new_chat()
            expect(ada.say("Which snacks should I avoid?")).to_contain_text("allergic to peanuts")
            expect(ada.say("When is the shed locked?")).to_contain_text("handbook.pdf, page 2")
            expect(ada.status_bar).to_contain_text("Gateway ready")
            ada.close_browser()
        finally:
            server.terminate()
    assert ada.problems == []


def test_the_wheel_holds_one_copy_of_the_site_with_its_licences(wheel):
    with ZipFile(wheel) as archive:
        names = archive.namelist()
        current = json.loads(archive.read("keepsake/site/folders.json")).values()
        [notices] = (archive.read(name) for name in names if "THIRD-PARTY-NOTICES" in name)
    assets = [name.split("/") for name in names if name.startswith("keepsake/site/assets/")]
    assert {"/".join(parts[2:4]) for parts in assets} == set(current)
    assert [name for name in names if name.endswith((".gz", ".stamp", ".pyc"))] == []
    assert "keepsake/py.typed" in names
    for owner in (b"Mozilla Public License", b"Python Software Foundation", b"Microsoft", b"NumPy"):
        assert owner in notices


def test_the_installed_wheel_runs_the_main_job(playwright, wheel, tmp_path):
    target = tmp_path / "installed"
    subprocess.run([*PIP, "install", "--no-deps", "--no-compile", "-t", target, wheel], check=True)
    do_the_main_job(playwright, tmp_path, target / "bin" / "keepsake", PYTHONPATH=str(target))


@pytest.mark.skipif(
    os.environ.get("KEEPSAKE_GIT_INSTALL") != "1", reason="set KEEPSAKE_GIT_INSTALL=1 to run it"
)
def test_an_install_from_git_runs_the_main_job(playwright, tmp_path):
    scripts = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    subprocess.run([scripts / "pip", "install", "--quiet", f"git+{ROOT.as_uri()}"], check=True)
    do_the_main_job(playwright, tmp_path, scripts / "keepsake")
