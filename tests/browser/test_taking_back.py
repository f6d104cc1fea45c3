from playwright.sync_api import expect

from tests.support.chat_server import Reply

MARK = "No longer sent to the model"


def test_what_is_forgotten_is_marked_in_its_chat_and_found_nowhere(ada, chat_server):
    # By prompt and not in order, since leaving a chat sends a request for learning.
    replies = {
        "Would Greg enjoy a present?": "Greg may like a book.",
        "Tell me a story.": Reply("Once upon a time ", hang=True),
    }
    chat_server.script = lambda request: replies.get(request.messages[-1]["content"], "[]")
    ada.add_connection(chat_server.url, "anonymous")
    ada.new_chat()
    ada.say("Does Greg play chess?")
    ada.new_chat()
    ada.say("Remember that my neighbour is called Greg")
    ada.say("Would Greg enjoy a present?")
    ada.say("Forget everything about Greg")
    expect(ada.transcript).to_contain_text("Which of these shall I forget?")

    ada.page.get_by_role("button", name="Forget all").click()
    expect(ada.transcript).to_contain_text("Forgotten.")
    for said in ("Remember that my neighbour", "Would Greg enjoy", "may like a book"):
        expect(ada.transcript.locator("article", has_text=said)).to_contain_text(MARK)
    ada.say("What did I say about my neighbour?")
    assert "Greg" not in chat_server.last_prompt.text

    ada.visit("search")
    ada.field("Search conversations").fill("neighbour")
    expect(ada.page.locator("#found li").first).to_contain_text("What did I say")
    expect(ada.page.locator("#found")).not_to_contain_text("Greg")

    ada.new_chat()
    ada.send("Tell me a story.")
    expect(ada.transcript.get_by_label("Copy reply")).to_be_visible()
    ada.page.reload()
    ada.unlock()
    expect(ada.transcript).to_contain_text("Once upon a time")
