"""The library as docs/reference/library.md and examples/ present it."""

import ast
import inspect
import os
import re
import subprocess
import sys
import textwrap

import pytest

import keepsake
from keepsake.library import exporting, sifting
from tests.support.chat_server import Reply
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE
from tools.paths import CACHE, ROOT

MANUAL = (ROOT / "docs" / "reference" / "library.md").read_text(encoding="utf-8")
OPENAI_EXAMPLE = ROOT / "examples" / "openai_chat.py"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def test_the_export_list_is_fixed():
    types = ["Document", "Hit", "KeepsakeError", "Level", "Memory", "ScopedMemory", "Turn", "Vault"]
    types = sorted([*types, "Choices", "Selection"])
    assert keepsake.__all__ == [*types, "create", "join", "open", "read_document", "restore"]
    assert dir(keepsake) == keepsake.__all__


def test_the_first_releases_imports_give_the_same_classes():
    assert (exporting.Selection, sifting.Choices) == (keepsake.Selection, keepsake.Choices)


def test_every_export_and_scoped_method_is_documented():
    methods = [name for name in vars(keepsake.ScopedMemory) if not name.startswith("_")]
    names = (*keepsake.__all__, *methods)
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]|{name}=", MANUAL)] == []


async def test_the_manuals_examples_run_in_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with LocalRelay(tmp_path) as relay:
        source = "\n".join(blocks("python")).replace("http://127.0.0.1:8737", relay.url)
        code = compile(source, "library.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        assert code.co_flags & inspect.CO_COROUTINE
        await eval(code, {})
    assert "passphrase" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("language", "file"), [("py", OPENAI_EXAMPLE), ("toml", "examples/pyscript/pyscript.toml")]
)
def test_the_manual_quotes_the_examples_as_they_are(language, file):
    [quoted] = blocks(language)
    assert quoted in (ROOT / file).read_text(encoding="utf-8")


async def test_the_openai_loop_recalls_an_earlier_run_within_its_level(tmp_path, chat_server):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.memory(level="private").remember("The user is allergic to shellfish.")
    settings = {"OPENAI_BASE_URL": chat_server.url, "OPENAI_API_KEY": "key", "NO_PROXY": "*"}
    chat_server.script = lambda _: Reply(json={"choices": [{"message": {"content": "Noted."}}]})

    def chat(prompt):
        return subprocess.check_output(
            [sys.executable, OPENAI_EXAMPLE, tmp_path, "scripted"],
            input=prompt,
            env={**os.environ, **settings, "KEEPSAKE_PASSPHRASE": PASSPHRASE},
            text=True,
        )

    assert chat("I am allergic to peanuts.\n") == "Noted.\n"
    chat("What am I allergic to?\n")
    system, _ = chat_server.requests[-1].messages
    assert "peanuts" in system["content"]
    assert "shellfish" not in system["content"]


def test_a_users_type_checker_accepts_the_examples_and_finds_mistakes(tmp_path):
    tour = textwrap.indent("\n".join(blocks("python")), "    ")
    (tmp_path / "tour.py").write_text(f"async def tour() -> None:\n{tour}", encoding="utf-8")
    mistakes = "import keepsake\nkeepsake.craete\nkeepsake.create('x')\nkeepsake.Hit.score + 'x'\n"
    (tmp_path / "mistakes.py").write_text(mistakes)
    command = [sys.executable, "-m", "mypy", "--strict", "--cache-dir", CACHE / "mypy-outside"]
    report = subprocess.run([*command, "."], cwd=tmp_path, capture_output=True, text=True).stdout
    found = re.findall(r"^(\S+): error", report, re.MULTILINE)
    assert found == ["mistakes.py:2", "mistakes.py:3", "mistakes.py:4"], report
