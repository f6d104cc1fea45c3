"""Text recognition in the real page, under its content security policy."""

from playwright.sync_api import expect

from tests.support.documents import make_mail
from tests.support.scans import picture_of, saved, scanned_pdf


def test_the_recogniser_loads_on_first_use_can_be_cancelled_and_reads_scans(ada):
    held = []
    ada.context.route("**/recogniser-*/*.wasm", lambda route: held.append(route))
    ada.visit("memory")
    ada.import_document("note.html", b"<p>Feed the koi.</p><img src=koi.png>")
    expect(ada.document_row("note.html")).to_contain_text("pictures (1)")
    assert not held

    scan = scanned_pdf(["The rake is kept in the shed."], cover="Inventory")
    with ada.context.expect_event("request", lambda request: "tesseract.wasm" in request.url):
        ada.pick_file("scan.pdf", scan)
    job = ada.page.locator("[id^=job-]", has_text="scan.pdf")
    expect(job.get_by_role("progressbar")).to_be_visible()
    job.get_by_role("button", name="Cancel").click()
    expect(job).to_have_count(0)
    ada.context.unroute("**/recogniser-*/*.wasm")

    pages = [picture_of("The hose hangs by the tap."), picture_of("The saw is blunt.").rotate(180)]
    attachments = {
        "scan.pdf": scan,
        "fax.tif": saved(pages, "TIFF", compression="tiff_adobe_deflate"),
    }
    ada.import_document("mail.eml", make_mail("Here they are.", attachments=attachments))
    expect(ada.document_row("mail.eml")).to_contain_text("5 passages")
    expect(ada.document_row("scan.pdf")).to_have_count(0)
    ada.new_chat()
    reply = ada.say("Is the saw blunt?")
    expect(reply).to_contain_text("The saw is blunt.")
    expect(reply).to_contain_text("page 2 (recognised text)")
