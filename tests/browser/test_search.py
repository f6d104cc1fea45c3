import json
from datetime import datetime, timedelta

from playwright.sync_api import expect

from tests.support.thorough import thorough

QUESTION = "What did we decide about the database schema last week?"
DECISION = "Agreed: we will keep one table per tenant in the database schema."


def conversation(title, at, *turns):
    said = [
        {"id": str(number), "speaker": speaker, "text": text, "at": at.isoformat()}
        for number, (speaker, text) in enumerate(turns)
    ]
    return {"type": "conversation", "id": title, "title": title, "turns": said}


def import_history(person):
    now = datetime.now().astimezone()
    last_week = now - timedelta(days=now.weekday() + 4)
    lines = [
        conversation(
            "Storage design",
            last_week,
            ("user", "Should tenants share tables?"),
            ("assistant", DECISION),
            ("tool", "run_migration(name='split_tenants')"),
            ("file", "Wrote <b>migrations/0042_tenants.sql</b>"),
        ),
        conversation(
            "First sketch",
            last_week - timedelta(days=60),
            ("user", "We decided that the database schema is one wide table."),
        ),
        conversation("Lunch", last_week, ("user", "The soup was cold again.")),
    ]
    person.pick_file("history.ndjson", "\n".join(map(json.dumps, lines)).encode())
    person.button("Import").click()
    expect(person.page.get_by_role("link", name="Storage design")).to_be_visible()


def expect_the_decision_in_its_chat(person):
    expect(person.transcript.locator(".spotlight")).to_have_text(DECISION)


def test_a_decision_is_found_on_the_page_in_the_panel_and_from_chat(ada):
    import_history(ada)
    page, field = ada.page, ada.field("Search conversations")
    results = page.get_by_role("region", name="Results").get_by_role("listitem")
    best = results.first.locator(".said:not(.beside)")

    page.get_by_role("link", name="Search", exact=True).click()
    field.press_sequentially("runMigration")
    expect(best).to_contain_text("Tool call")
    field.fill("0042 sql")
    expect(best).to_have_text("File operationWrote <b>migrations/0042_tenants.sql</b>")
    field.fill(QUESTION)
    expect(best).to_have_text(f"Assistant{DECISION}")
    for words in ("Storage design", "Should tenants share tables?", "said on", "schema"):
        expect(results.first).to_contain_text(words)
    assert page.url.endswith("#/search")
    results.first.click()
    expect_the_decision_in_its_chat(ada)

    ada.new_chat()
    panel = page.get_by_role("complementary", name="Memory panel")
    ada.button("Session").click()
    field.fill(QUESTION)
    listed = panel.get_by_role("listitem").first
    expect(listed.filter(has_text="said on")).to_contain_text(DECISION)
    listed.hover()
    listed.get_by_role("link", name="Go to its turn").click()
    expect_the_decision_in_its_chat(ada)

    ada.new_chat()
    answer = ada.say(QUESTION).locator(".hit").first
    expect(answer).to_contain_text(DECISION)
    answer.get_by_role("link").click()
    expect_the_decision_in_its_chat(ada)

    listed.hover()
    listed.get_by_role("button", name="Delete").click()
    ada.confirm("Remove")
    expect(panel).not_to_contain_text(DECISION)
    ada.visit("search")
    expect(field).to_have_value(QUESTION)
    expect(results.first).to_be_visible()
    expect(results.filter(has_text=DECISION)).to_have_count(0)


@thorough
def test_a_new_model_re_embeds_by_itself_and_shows_its_progress(ada, gateway):
    fact = "The user plays the oboe."
    ada.add_memory(fact)
    ada.wait_for_vectors()
    ada.lock()
    gateway.use_upstream("other", dimensions=256)
    held = []
    ada.page.route("**/v1/embeddings", lambda route: held.append(route))
    ada.unlock()
    expect(ada.status_bar).to_contain_text("Indexing 1 text")
    ada.page.unroute_all()
    expect(ada.status_bar).to_contain_text("Gateway forwards")
    ada.wait_for_vectors()
    assert gateway.forwarded_texts == [fact]
