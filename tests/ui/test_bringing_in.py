"""Documents, exports, pastes and sample data, from the page's side."""

import pytest

from keepsake.ui.screens.importing import Jobs
from keepsake.ui.screens.open_chat import conversation_of
from tests.support.documents import make_pdf
from tests.support.exports import as_json, bring_in, chatgpt_conversation
from tests.support.native_page import File, elements, signed_in

EXPORT = as_json([chatgpt_conversation("Pots", ["Which glaze?", "A celadon."])])
RULES = File("rules.txt", b"The tool shed is locked at dusk.")


@pytest.fixture
async def tab(tmp_path):
    async with signed_in(tmp_path) as tab:
        yield tab


async def test_files_picked_together_get_one_notice_and_a_refusal_shows_by_the_picker(tab):
    await tab.visit("memory")
    files = (RULES, File("taps.txt", b"The taps run all summer."), File("blank.txt", b" "))
    await tab.act("documents.import", *files, level="private")
    notices = {html for html in tab.drawn if 'class="toast' in html}
    assert len(notices) == 1
    assert "Imported 2 documents: 2 passages." in notices.pop()
    picker = tab.regions["main"].partition('<form id="import"')[2].partition("</form>")[0]
    assert "blank.txt" in picker
    assert "row-error" in picker


async def test_imported_conversations_lead_on_to_search(tab):
    await tab.visit("settings/knowledge/import")
    await tab.act("importing.pick", File("conversations.json", EXPORT))
    (job,) = tab.session.state(Jobs).by_id
    await tab.act("importing.confirm", id=job, level="private", kinds="conversations")
    assert 'href="#/search">Search them' in tab.regions["main"]


async def test_a_connections_form_counts_the_documents_and_chats_that_it_would_see(tab):
    await tab.act("documents.import", RULES, level="encrypted")
    await bring_in(tab.vault, EXPORT)
    # A project's chats recall those of its profile too.
    await tab.act("places.save_name", parent=tab.session.place.profile, name="Garden")
    assert tab.session.place.project
    await tab.act("connections.open")
    for reach in ("0 memories", "1 chat", "1 document and 1 chat"):
        assert f"sees {reach}<" in tab.regions["dialog"]


async def test_a_paste_follows_what_was_typed(tab):
    await tab.act("chat.send", message="Shorten this:", pasted="A long tale.")
    assert conversation_of(tab.session).turns[0].text == "Shorten this:\n\nA long tale."


async def test_sample_data_is_still_offered_after_a_first_memory(tab):
    await tab.act("chat.send", message="Remember that I keep bees")
    await tab.act("places.open")
    assert "sample.add" in tab.regions["dialog"]
    await tab.act("sample.add")
    await tab.act("places.open")
    assert "sample.add" not in tab.regions["dialog"]


async def test_a_pdf_picked_under_import_becomes_a_document(tab):
    await tab.visit("settings/knowledge/import")
    await tab.act("importing.pick", File("plan.pdf", make_pdf(["The launch is in Tromso."])))
    (job,) = tab.session.state(Jobs).by_id
    await tab.act("importing.confirm", id=job, level="encrypted")
    (document,) = tab.vault.documents.seen_from(tab.session.place, workbench=False)
    assert (document.name, document.level) == ("plan.pdf", "encrypted")


async def test_one_click_raises_the_limits_and_imports_what_was_refused(tab):
    await tab.visit("memory")
    wide = File("wide.txt", b"The kiln is hot." + b" " * 11_000_000)
    await tab.act("documents.import", wide, level="private")
    (offer,) = clickable(tab, "documents.raise_limits")
    await tab.act("documents.raise_limits", id=offer["data-id"])
    assert "1 of 500" in tab.regions["main"]


async def test_a_subject_is_accepted_as_it_was_shown(tab):
    prompts = [
        "I am allergic to peanuts.",
        "I see.",
        "I have asthma.",
        "I see.",
        "I live in Ghent.",
    ]
    await bring_in(tab.vault, as_json([chatgpt_conversation("Me", prompts)]))
    await tab.vault.imports.learning.learn()
    await tab.visit("settings/privacy/imports")
    (health,) = clickable(tab, "quarantine.accept_shown")
    await tab.act("quarantine.accept_shown", ids=health["data-ids"])
    (left,) = tab.vault.quarantine.waiting(tab.session.place)
    assert "Ghent" in left.text


def clickable(tab, action):
    found = (attributes for _, attributes in elements(tab.regions["main"]))
    return [each for each in found if each.get("data-click") == action]
