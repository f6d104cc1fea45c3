"""The main job, in Firefox."""

from tests.support.documents import make_pdf
from tests.support.firefox import Firefox, needs_firefox
from tests.support.vaults import PASSPHRASE

LAST_REPLY = "(//*[@role='log'][@aria-busy='false']/article[contains(@class, 'reply')])[last()]"


def wait_for_app(firefox):
    firefox.find("//*[@id='app'][not(@hidden)]")


def create_account(firefox):
    firefox.type("Name", "Ada")
    firefox.type("Passphrase", PASSPHRASE)
    firefox.type("Confirm passphrase", PASSPHRASE)
    firefox.press("Create account")
    firefox.press("Continue")
    wait_for_app(firefox)
    firefox.press("Switch on memory")
    firefox.wait_for("This conversation can recall")


def start_encrypted_chat(firefox):
    firefox.press("New chat")
    firefox.click("//*[@id='screen-chat']//select[@name='level']/option[@value='encrypted']")
    firefox.find("//*[@id='screen-chat']//option[@value='encrypted'][@selected]")


def say(firefox, prompt, *, answer):
    firefox.type("Message", prompt)
    firefox.press("Send")
    firefox.wait_for(answer, within=LAST_REPLY)


@needs_firefox
def test_facts_and_a_pdf_are_recalled_after_a_restart(gateway, tmp_path):
    handbook = tmp_path / "handbook.pdf"
    handbook.write_bytes(make_pdf(["Plots are let from March.", "The shed is locked at dusk."]))

    with Firefox(tmp_path / "profile", gateway.url) as firefox:
        create_account(firefox)
        say(firefox, "Remember that I keep bees", answer="Memory updated")
        firefox.press("Memory")
        firefox.type("Choose documents", str(handbook))
        firefox.wait_for("handbook.pdf", within="//li[starts-with(@id, 'document-')]")
        start_encrypted_chat(firefox)
        say(firefox, "Remember that I am allergic to peanuts", answer="Memory updated")
        firefox.find("//footer[@id='status'][not(contains(., 'Indexing'))]")

    with Firefox(tmp_path / "profile", gateway.url) as firefox:
        firefox.type("Passphrase", PASSPHRASE)
        firefox.press("Unlock")
        wait_for_app(firefox)
        say(firefox, "Which insects do I keep?", answer="keeps bees")
        say(firefox, "When is the shed locked?", answer="handbook.pdf, page 2")
        start_encrypted_chat(firefox)
        # The question shares no word with the memory, so only the on-device model can find it.
        say(firefox, "Which snacks should I avoid?", answer="allergic to peanuts")
        firefox.wait_for("Embedding on this device", within="//footer[@id='status']")

    assert any("bees" in text for text in gateway.texts)
    assert not any("peanuts" in text or "snacks" in text for text in gateway.texts)
