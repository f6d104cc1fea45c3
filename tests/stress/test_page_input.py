"""Every action and screen of the page, given markup, control characters and nonsense."""

import json
import re
from importlib.resources import files

import pytest

from keepsake.model.records import Chat, Connection, Convention, Document, Memory
from keepsake.ui.registry import ACTIONS
from keepsake.ui.session import SCREENS
from tests.support.awkward import AWKWARD, is_injected
from tests.support.native_page import File, elements, signed_in
from tests.support.relay import LocalRelay

# These end the session, or run for as long as it lasts.
LASTING = {"session.lock", "offline.updated", "sync.lead"}
FIELD = re.compile(r'form(?:\[|\.\w+\()"(\w+)"')


@pytest.fixture
async def tab(tmp_path, chat_server, caplog):
    with LocalRelay(tmp_path) as relay:
        async with signed_in(tmp_path, chat_server, relay, name=AWKWARD) as tab:
            await fill(tab, chat_server, relay)
            yield tab
    assert [
        each.getMessage() for each in caplog.get_records("call") if each.name == "keepsake"
    ] == []
    assert [each for each in tab.effects if each["kind"] == "fatal"] == []
    assert not any(is_injected(*each) for html in tab.drawn for each in elements(html))


async def fill(tab, chat_server, relay):
    """The awkward text goes wherever a user can type, and into every file and its name."""
    private = {"level": "private"}
    await tab.act("places.save_name", name=AWKWARD)
    await tab.act("places.save_name", name=AWKWARD, parent=tab.session.place.profile)
    fact = {"scope": "personal", "importance": "5", "category": "preferences"}
    await tab.act("memory.add", text=f"The user likes {AWKWARD}", **fact, **private)
    await tab.act("settings.seeds", seeds=AWKWARD, **private)
    await tab.act("documents.import", File(f"{AWKWARD}.txt", AWKWARD_FILE), **private)
    await tab.act("workbench.save_note", title=AWKWARD, text=AWKWARD, **private)
    named = dict.fromkeys(["name", "model", "system_prompt"], AWKWARD)
    await tab.act("connections.save", url=chat_server.url, **named, **private)
    chat_server.script = AWKWARD
    for prompt in (AWKWARD, f"Remember that {AWKWARD}", "No, use single quotes"):
        await tab.act("chat.send", message=prompt)
    export = json.dumps([{"memory": f"Imported {AWKWARD}"}]).encode()
    await tab.act("importing.pick", File(f"{AWKWARD}.json", export))
    await tab.visit("settings/knowledge/import")
    (job,) = {each["id"] for action, each in controls(tab) if action == "importing.confirm"}
    await tab.act("importing.confirm", id=job, kinds="memories", **private)
    await tab.act("sync.start", url=relay.url, device=AWKWARD)


# A NUL would mark the file as binary.
AWKWARD_FILE = re.sub("[\0\x1b]", "", AWKWARD).encode()


def controls(tab):
    """Each action that the page offers now, with its element's values."""
    for _, attributes in elements(tab.html):
        data = {name[5:]: value or "" for name, value in attributes.items() if name[:5] == "data-"}
        if action := data.get("click") or data.get("submit") or data.get("change"):
            yield action, data


def field_names():
    modules = [each for each in files("keepsake.ui.screens").iterdir() if each.name.endswith(".py")]
    return {"level", *(name for each in modules for name in FIELD.findall(each.read_text("utf-8")))}


async def test_every_screen_and_every_button_on_it_shows_awkward_text_as_text(tab):
    for action, field in [("search.ask", "query"), ("palette.open", "typed")]:
        await tab.act(action, **{field: AWKWARD})
    pressed = {*LASTING, "signin.continue"}
    for path in SCREENS:
        await tab.visit(path)
        for action, values in list(controls(tab)):
            if action not in pressed:
                assert action in ACTIONS
                pressed.add(action)
                await tab.attempt(action, **values)
    assert len(pressed) > len(ACTIONS) / 3
    assert sum("&lt;blink" in html for html in tab.drawn) > len(SCREENS)


async def test_every_action_answers_missing_and_malformed_values_in_words(tab):
    store = tab.vault.core.store
    ids = [store.all(kind)[0].id for kind in (Memory, Chat, Document, Convention, Connection)]
    names = field_names()
    forms = [{}, *(dict.fromkeys(names, value) for value in (AWKWARD, "-1", "9" * 30))]
    forms += [{"id": each, "level": "private", "memory": each} for each in ids]
    for action in sorted(ACTIONS.keys() - LASTING - {"session.idle", "account.stay"}):
        # Each try at a passphrase is slow by design.
        for form in forms[:1] if action.startswith("account.") else forms:
            assert "went wrong" not in await tab.attempt(action, **form), action
    await tab.act("chat.new")
    await tab.act("chat.send", message="Is anyone there?")


async def test_any_address_leads_to_a_screen(tab):
    for path in SCREENS:
        await tab.visit(f"#/{path}/{AWKWARD}")
        assert tab.session.screen.path == path
    for address in ("", "//", "../..", "chat/catalog", "chat/memories/0", "settings/"):
        await tab.visit(address)
