from playwright.sync_api import expect

from tests.support.chat_server import MODELS, Reply
from tests.support.thorough import thorough

HOSTILE = '<img src=x onerror="alert(1)"> {{ 7*7 }} </textarea><script>alert(2)</script>'


def test_a_reply_streams_stops_fails_and_is_retried(ada, chat_server):
    ada.add_connection(chat_server.url, "private")
    ada.new_chat()
    chat_server.queue(
        Reply("Once upon a time ", hang=True), Reply(status=401), "A **whole** story."
    )
    ada.send("Tell me a story.")
    expect(ada.transcript).to_contain_text("Once upon a")
    ada.field("Message").fill("A draft")
    ada.button("Stop").click()
    expect(ada.transcript).to_contain_text("Stopped.")
    assert chat_server.requests[0].abandoned.wait(30)
    ada.button("Retry").click()
    expect(ada.transcript.locator(".error")).to_contain_text("key")
    ada.button("Retry").click()
    expect(ada.transcript.locator(".prose strong")).to_have_text("whole")
    expect(ada.transcript.locator("article")).to_have_count(2)
    expect(ada.field("Message")).to_have_value("A draft")

    ada.page.get_by_role("button", name="Sent to").click()
    expect(ada.dialog).to_contain_text(chat_server.url)
    expect(ada.dialog).to_contain_text("Tell me a story.")


def test_a_connection_needs_a_level_and_is_contacted_only_on_request(ada, chat_server):
    ada.add_memory("The user rows.")
    ada.visit("settings/intelligence/connections")
    ada.button("Ollama").click()
    expect(ada.field("Base URL")).to_have_value("http://127.0.0.1:11434/v1")
    ada.field("Base URL").fill(chat_server.url)
    expect(ada.dialog.locator("label", has_text="Anonymous")).to_contain_text("sees 0 memories")
    expect(ada.dialog.locator("label", has_text="Private")).to_contain_text("sees 1 memory")
    expect(ada.dialog.locator("[type=radio]:checked")).to_have_count(0)
    assert chat_server.listings == []
    ada.button("Test and list").click()
    expect(ada.dialog.locator("datalist option")).to_have_count(len(MODELS))
    expect(ada.field("Base URL")).to_have_value(chat_server.url)


@thorough
def test_chats_are_kept_renamed_deleted_and_purged(ada):
    ada.say("Remember that I keep bees")
    ada.field("Message").fill("A draft for the first chat")
    ada.new_chat()
    expect(ada.field("Message")).to_have_value("")
    ada.say("A second chat.")
    chats = ada.page.locator(".history li")
    chats.last.get_by_role("link").click()
    expect(ada.transcript).to_contain_text("I keep bees")
    expect(ada.field("Message")).to_have_value("A draft for the first chat")
    chats.last.get_by_label("Rename chat").click()
    ada.field("Title").fill("Hives")
    ada.confirm("Rename")
    chats.first.hover()
    chats.first.get_by_label("Delete chat").click()
    ada.confirm("Delete chat")
    expect(chats).to_have_text(["Hives"])

    ada.visit("settings/privacy/chats")
    ada.button("Purge chat data").click()
    ada.confirm("Purge")
    expect(chats.get_by_role("link")).to_have_count(0)
    ada.visit("memory")
    expect(ada.memory_row("keeps bees")).to_be_visible()


@thorough
def test_forget_and_approval_each_wait_for_the_user(ada):
    panel = ada.page.get_by_role("complementary", name="Memory panel")
    ada.set_switch("Require approval before saving memory", on=True)
    ada.new_chat()
    reply = ada.say("Remember that I keep bees")
    expect(panel).not_to_contain_text("bees")
    reply.get_by_role("button", name="Approve").click()
    expect(panel).to_contain_text("The user keeps bees.")
    reply = ada.say("Forget that I keep bees")
    expect(reply).to_contain_text("The user keeps bees.")
    expect(panel).to_contain_text("bees")
    reply.get_by_role("button", name="Forget it").click()
    expect(panel).not_to_contain_text("bees")


def test_markup_in_any_field_stays_text(visitor, chat_server):
    visitor.create_account(HOSTILE)
    visitor.add_memory(HOSTILE)
    visitor.import_document(f"{HOSTILE}.txt".replace("/", ""), HOSTILE.encode())
    visitor.add_connection(chat_server.url, "private", name=HOSTILE, model=HOSTILE, system=HOSTILE)
    visitor.new_chat()
    chat_server.queue(f"{HOSTILE} ![x](http://127.0.0.1:9/x.png) [y](javascript:alert(3))")
    expect(visitor.say(HOSTILE)).to_contain_text("{{ 7*7 }}")
    visitor.page.get_by_role("button", name="Sent to").click()
    expect(visitor.dialog).to_contain_text("<script>")
    expect(visitor.page.locator("#app :is(img, script, [href^=javascript])")).to_have_count(0)


@thorough
def test_a_second_prompt_sent_in_the_same_instant_stays_in_the_field(ada):
    ada.field("Message").evaluate(
        """(field) => {
            for (const text of ["First prompt", "Second prompt"]) {
                field.value = text;
                field.form.requestSubmit();
            }
        }"""
    )
    expect(ada.field("Message")).to_have_value("Second prompt")
    expect(ada.page.locator(".turn.prompt")).to_have_text(["First prompt"])
