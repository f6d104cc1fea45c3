"""Documents, Workbench sources, imports and exports in the real page."""

import json

from playwright.sync_api import expect

from tests.support.documents import make_docx, make_pdf, make_zip
from tests.support.exports import as_json, as_lines, chatgpt_conversation
from tests.support.thorough import thorough

DROP = """async ([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
# A headless browser has no dialog for saving. These stand in for the person who answers it.
CHOOSE_A_FILE = """() => {
    window.showSaveFilePicker = async () =>
        (await navigator.storage.getDirectory()).getFileHandle("chosen", { create: true });
}"""
READ_CHOSEN_FILE = """async () => {
    const handle = await (await navigator.storage.getDirectory()).getFileHandle("chosen");
    return (await handle.getFile()).text();
}"""
SHOW_NO_DIALOG = """() => {
    window.showSaveFilePicker = () => Promise.reject(new DOMException("", "AbortError"));
}"""
CANCEL_SAVING = """() => {
    window.showSaveFilePicker = () => new Promise((_, reject) => setTimeout(() => {
        reject(new DOMException("", "AbortError"));
        document.body.dataset.cancelled = "";
    }, 400));
}"""


def picked(files):
    return [
        {"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()
    ]


def test_documents_import_together_can_be_cancelled_and_resume_after_a_reload(ada, gateway):
    gateway.slow(60)
    # The device's model would take over from a gateway that is silent for long.
    ada.context.route("**/model.onnx", lambda _: None)
    # Until the PDF reader arrives, the PDF cannot finish.
    held = []
    ada.context.route("**/pypdfium2*", lambda route: held.append(route))
    ada.visit("memory")
    files = {
        "plan.docx": make_docx(["Dig the pond in March."]),
        "empty.txt": b"",
        "slow.pdf": make_pdf(["Never read."]),
        "last.txt": b"Prune the quince.",
    }
    ada.field("Choose documents").set_input_files(picked(files))
    expect(ada.document_row("plan.docx")).to_be_visible()
    expect(ada.page.locator(".failed", has_text="empty.txt")).to_contain_text("is empty")
    slow_job = ada.page.locator("[id^=job-]", has_text="slow.pdf")
    slow_job.get_by_role("button", name="Cancel").click()
    expect(ada.document_row("last.txt")).to_contain_text("Searchable by keyword")
    for route in held:
        route.continue_()
    ada.context.unroute("**/pypdfium2*")

    ada.page.reload()
    gateway.requests.clear()
    gateway.up()
    ada.unlock()
    expect(ada.document_row("plan.docx")).to_be_visible()
    ada.page.evaluate(DROP, ["dropped.md", "Feed the koi."])
    expect(ada.document_row("dropped.md")).to_be_visible()
    ada.wait_for_vectors()
    assert any("Dig the pond" in text for text in gateway.texts)
    expect(ada.page.locator("[id^=document-]")).to_have_count(3)


@thorough
def test_a_reply_cites_the_note_that_its_chat_picked(ada, chat_server):
    ada.visit("workbench")
    ada.button("Add a note").click()
    ada.field("Title").fill("Kiln")
    ada.field("Note").fill("# Firing\nIt fires at 1220 degrees.")
    ada.confirm("Save note")
    ada.button("Edit note").click()
    expect(ada.field("Note")).to_have_value("# Firing\nIt fires at 1220 degrees.")
    ada.field("Note").fill("# Firing\nIt fires at 990 degrees.")
    ada.confirm("Save note")

    ada.add_connection(chat_server.url, "private")
    ada.new_chat(connection="Scripted")
    ada.button("Sources").click()
    ada.field("Kiln").check()
    ada.confirm("Use these")
    ada.say("How hot is the kiln?").get_by_label("Sources cited").get_by_text(
        "Kiln, Firing"
    ).click()
    expect(ada.dialog).to_contain_text("990 degrees")
    assert "990 degrees" in chat_server.requests[0].text


@thorough
def test_an_export_is_previewed_reviewed_exported_and_deleted(ada):
    memories = as_lines(*({"memory": f"The user keeps {pet}."} for pet in ("bees", "koi", "hens")))
    archive = make_zip(
        {
            "conversations.json": as_json(
                [chatgpt_conversation("Pears", ["Graft a pear?", "Yes."])]
            ),
            "memories.jsonl": memories + b'{"a":' * 100_000,
        }
    )
    ada.pick_file("takeout.zip", archive)
    preview = ada.page.get_by_role("form", name="takeout.zip")
    for words in ("3 memories", "1 conversation (2 messages)", "memories.jsonl, line 4"):
        expect(preview).to_contain_text(words)
    ada.button("Import").click()
    ada.page.get_by_role("link", name="Review them now").click()
    hens = ada.page.locator("#quarantine > li", has_text="hens")
    expect(hens).to_contain_text("30 days left")
    hens.get_by_role("button", name="Reject").click()
    expect(hens).to_be_hidden()
    ada.button("Accept all").click()
    ada.confirm("Accept all")
    expect(ada.page.get_by_text("Nothing is waiting")).to_be_visible()

    ada.visit("settings/knowledge/project")
    downloads = []
    ada.page.on("download", lambda download: downloads.append(download))
    ada.page.evaluate(SHOW_NO_DIALOG)
    with ada.page.expect_download() as started:
        ada.button("Export portable copy").click()
    lines = [json.loads(line) for line in started.value.path().read_text().splitlines()]
    assert [line["type"] for line in lines] == ["keepsake", "conversation", "memory", "memory"]
    ada.page.evaluate(CANCEL_SAVING)
    ada.button("Export as Markdown").click()
    expect(ada.page.locator("[data-cancelled]")).to_be_attached()
    ada.page.evaluate(CHOOSE_A_FILE)
    ada.field("Searchable conversations").uncheck()
    ada.button("Export as Markdown").click()
    expect(ada.page.get_by_text("Exported 2 memories as plain text")).to_be_visible()
    assert "- The user keeps koi." in ada.page.evaluate(READ_CHOSEN_FILE)
    assert len(downloads) == 1

    ada.context.grant_permissions(["clipboard-read", "clipboard-write"])
    ada.field("Prompt").fill("Do I keep bees?")
    ada.button("Copy context").click()
    expect(ada.page.get_by_text("Something matches at a higher level")).to_be_visible()
    ada.field("How that assistant treats prompts").select_option("private")
    ada.button("Copy context").click()
    expect(ada.page.get_by_text("Context copied.")).to_be_visible()
    assert "keeps bees" in ada.page.evaluate("navigator.clipboard.readText()")
    ada.confirm("Close")

    ada.button("Delete all project memory").click()
    expect(ada.dialog).to_contain_text("No project is active")
    ada.confirm("Delete")
    expect(ada.page.get_by_text("0 memories")).to_be_visible()


def test_a_folder_is_picked_then_dropped_again_and_a_history_teaches_across_a_reload(ada, tmp_path):
    notes = tmp_path / "Notes"
    files = {"a/kiln.md": "Cone six.", "oars.md": "Ash.", "out.log": "x", ".gitignore": "*.log"}
    for path, text in files.items():
        (notes / path).parent.mkdir(parents=True, exist_ok=True)
        (notes / path).write_text(text)
    ada.visit("memory")
    ada.field("Choose a folder").set_input_files(notes)
    expect(ada.page.locator("#jobs")).to_contain_text("Ignored by git: out.log")
    expect(ada.document_row("Notes")).to_contain_text("2 files")
    (notes / "oars.md").unlink()
    drop_from_disk(ada.page, notes)
    ada.button("Remove…").click()
    expect(ada.dialog).to_contain_text("oars.md")
    ada.confirm("Remove")
    expect(ada.document_row("Notes")).to_contain_text("1 file")

    held = []
    ada.context.route("**/model.onnx", lambda route: held.append(route))
    prompts = ["I live in Porto.", "I see.", "I live in Ghent."]
    ada.pick_file("conversations.json", as_json([chatgpt_conversation("Me", prompts)]))
    ada.button("Import").click()
    ada.page.get_by_role("link", name="Review proposals").click()
    expect(ada.page.get_by_text("Reading your history")).to_be_visible()
    ada.context.unroute("**/model.onnx")
    ada.page.reload()
    ada.unlock()
    expect(ada.page.locator("#review li")).to_contain_text(["The user lives in Ghent."])
    expect(ada.page.locator("#review li")).to_have_count(1)


def drop_from_disk(page, path):
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
