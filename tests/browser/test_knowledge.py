from playwright.sync_api import expect

from tests.support.chat_server import ChatServer, Reply
from tests.support.thorough import thorough


def panel_of(person):
    return person.page.get_by_role("complementary", name="Memory panel")


def within(locator, name):
    return locator.get_by_role("button", name=name, exact=True)


@thorough
def test_conventions_are_learned_applied_and_reviewed(ada, chat_server):
    ada.add_connection(chat_server.url, "private")
    ada.new_chat(connection="Scripted")
    chat_server.queue('Run `print("hi")`')
    reply = ada.say("Print a greeting.")
    within(reply, "Edit reply").click()
    ada.field("Reply").fill("Run `print('hi')`")
    ada.confirm("Save")
    expect(reply).to_contain_text("Convention learned")

    reply = ada.say("Shorter, and no bullet points")
    within(reply.locator(".notice", has_text="bullet points"), "Undo").click()
    within(panel_of(ada), "Patterns").click()
    expect(panel_of(ada).get_by_role("listitem")).to_have_count(2)

    ada.visit("settings/knowledge/conventions")
    row = ada.page.locator(".convention", has_text="Keep answers short.")
    expect(row.get_by_role("img", name="Confidence after 1 signal: 80%")).to_be_visible()
    within(row, "Ignore").click()
    expect(within(row, "Resume")).to_be_visible()

    ada.new_chat()
    expect(ada.say("Print a farewell.")).to_contain_text("1 convention")
    assert "single quotes" in chat_server.requests[-1].text
    assert "answers short" not in chat_server.requests[-1].text


def test_the_files_are_edited_in_the_page_and_tidy_merges_what_that_repeats(ada):
    ada.add_memory("The user likes green tea.")
    ada.add_memory("The user likes black tea.")
    ada.add_memory("The user has a dog.", "encrypted")
    ada.visit("settings/knowledge/files")
    text = ada.field("MEMORY.md")
    text.fill(text.input_value().replace("black", "green").replace("- The user has a dog.", ""))
    ada.field("USER.md").fill("- Name: Ada")
    ada.button("Save USER.md").click()
    expect(ada.page.get_by_text("USER.md: 1 added.")).to_be_visible()
    ada.button("Save MEMORY.md").click()
    expect(ada.dialog).to_contain_text("The user has a dog.")
    ada.confirm("Delete and save")
    expect(ada.page.get_by_text("MEMORY.md: 1 edited and 1 deleted.")).to_be_visible()

    ada.visit("settings/knowledge/tidy")
    ada.button("Preview").click()
    ada.button("Apply 1 change").click()
    expect(ada.page.get_by_text("Tidied: 1 merged.")).to_be_visible()
    ada.button("Reset").click()
    expect(ada.dialog).to_contain_text("2 memories (and 1 more in history")
    ada.confirm("Reset profile")
    ada.visit("memory")
    expect(ada.page.get_by_text("No memories yet")).to_be_visible()


@thorough
def test_a_fusion_shows_each_answer_and_can_be_stopped_and_retried(ada, chat_server):
    with ChatServer("Take the ferry.") as second:
        ada.add_connection(chat_server.url, "encrypted", name="Near")
        ada.add_connection(second.url, "private", name="Far")
        ada.new_chat(connection="Near")
        ada.button("Fusion").click()
        ada.dialog.get_by_role("checkbox", name="Far").check()
        ada.confirm("Use Fusion")
        expect(ada.field("Privacy level").locator("option")).to_have_text(["Anonymous", "Private"])

        chat_server.queue(Reply("Take", hang=True), "Take the train.", "Train, then ferry.")
        ada.send("Train or ferry?")
        ada.transcript.get_by_text("Answered").click()
        expect(ada.transcript.get_by_text("Take the ferry.")).to_be_visible()
        expect(ada.transcript.locator("details", has_text="Answering")).to_contain_text("Take")
        ada.button("Stop").click()
        ada.button("Retry").click()
        expect(ada.transcript).to_contain_text("Train, then ferry.")
        expect(ada.transcript.locator("article")).to_have_count(2)
        ada.transcript.get_by_role("button", name="Sent to").click()
        expect(ada.dialog).to_contain_text("To Near, to merge the answers")


@thorough
def test_the_switcher_the_panel_and_the_chip_decide_what_a_chat_knows(ada):
    panel = panel_of(ada)
    ada.page.locator(".switcher").click()
    ada.button("New project").click()
    ada.dialog.get_by_role("textbox").fill("Atlas")
    ada.page.keyboard.press("Enter")
    expect(ada.dialog).to_be_hidden()
    expect(ada.page.locator(".switcher")).to_contain_text("Atlas")
    ada.say("Our project uses Postgres. I like green tea.")
    ada.new_chat()
    expect(ada.page.get_by_text("Memory updated from an earlier chat.")).to_be_visible()

    within(panel, "Project").click()
    item = panel.get_by_role("listitem")
    expect(item).to_have_count(1)
    expect(item).to_contain_text("project-bound")
    item.hover()
    item.get_by_role("link", name="Go to its turn").click()
    expect(ada.page.locator(".spotlight")).to_contain_text("Our project uses Postgres.")
    item.hover()
    within(item, "Edit").click()
    ada.field("Text").fill("The project uses SQLite as its database.")
    ada.confirm("Save")

    ada.visit("memory")
    ada.new_chat()
    expect(ada.say("Which database does the project use?")).to_contain_text("SQLite")
    ada.field("Memory chip").select_option("off")
    expect(ada.say("Which database is it?")).to_contain_text("Memory is off for this chat")

    ada.page.locator(".switcher").click()
    ada.confirm("No project")
    expect(ada.field("Memory chip")).to_have_value("automatic")
    within(panel, "All").click()
    expect(item).to_have_count(1)
    expect(item).to_contain_text("green tea")
