"""The main job, in Firefox and WebKit."""

from tests.support.documents import make_pdf
from tests.support.firefox import Firefox, needs_firefox
from tests.support.gateway import RecordingGateway
from tests.support.vaults import PASSPHRASE
from tests.support.webkit import WebKit, needs_webkit, site_for_webkit

LAST_REPLY = "(//*[@role='log'][@aria-busy='false']/article[contains(@class, 'reply')])[last()]"


def wait_for_app(browser):
    browser.find("//*[@id='app'][not(@hidden)]")


def create_account(browser):
    browser.type("Name", "Ada")
    browser.type("Passphrase", PASSPHRASE)
    browser.type("Confirm passphrase", PASSPHRASE)
    browser.press("Create account")
    browser.press("Continue")
    wait_for_app(browser)
    browser.press("Switch on memory")
    browser.wait_for("This conversation can recall")


def start_encrypted_chat(browser):
    browser.press("New chat")
    browser.click("//*[@id='screen-chat']//select[@name='level']/option[@value='encrypted']")
    browser.find("//*[@id='screen-chat']//option[@value='encrypted'][@selected]")


def say(browser, prompt, *, answer):
    browser.type("Message", prompt)
    browser.press("Send")
    browser.wait_for(answer, within=LAST_REPLY)


@needs_firefox
def test_the_main_job_in_firefox(gateway, tmp_path):
    recall_facts_and_a_pdf_after_a_restart(Firefox, gateway, tmp_path)


@needs_webkit
def test_the_main_job_in_webkit(tmp_path):
    with RecordingGateway(site=site_for_webkit()) as gateway:
        recall_facts_and_a_pdf_after_a_restart(WebKit, gateway, tmp_path)


def recall_facts_and_a_pdf_after_a_restart(engine, gateway, tmp_path):
    handbook = tmp_path / "handbook.pdf"
    handbook.write_bytes(make_pdf(["Plots are let from March.", "The shed is locked at dusk."]))

    with engine(tmp_path / "profile", gateway.url) as browser:
        create_account(browser)
        say(browser, "Remember that I keep bees", answer="Memory updated")
        browser.press("Memory")
        browser.type("Choose documents", str(handbook))
        browser.wait_for("handbook.pdf", within="//li[starts-with(@id, 'document-')]")
        start_encrypted_chat(browser)
        say(browser, "Remember that I am allergic to peanuts", answer="Memory updated")
        browser.find("//footer[@id='status'][not(contains(., 'Indexing'))]")

    with engine(tmp_path / "profile", gateway.url) as browser:
        browser.type("Passphrase", PASSPHRASE)
        browser.press("Unlock")
        wait_for_app(browser)
        say(browser, "Which insects do I keep?", answer="keeps bees")
        say(browser, "When is the shed locked?", answer="handbook.pdf, page 2")
        start_encrypted_chat(browser)
        # The question shares no word with the memory, so only the on-device model can find it.
        say(browser, "Which snacks should I avoid?", answer="allergic to peanuts")
        browser.wait_for("Embedding on this device", within="//footer[@id='status']")

    assert any("bees" in text for text in gateway.texts)
    assert not any("peanuts" in text or "snacks" in text for text in gateway.texts)
