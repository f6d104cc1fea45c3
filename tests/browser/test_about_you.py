from playwright.sync_api import expect

FACTS = (
    "The user's name is Ada Quill.",
    "The user lives in Ghent.",
    "The user's husband is called Tomas.",
    "Tomas keeps bees.",
    "The user works as a midwife at the city hospital.",
    "The user is allergic to peanuts.",
)


def test_about_you_is_kept_out_pinned_and_opens_a_person(ada):
    for text in FACTS:
        ada.add_memory(text)
    about = ada.page.locator("#about")
    home, work = (about.locator("dd", has_text=word) for word in ("Ghent", "midwife"))
    expect(work).to_be_visible()
    expect(about).not_to_contain_text("peanuts")

    home.hover()
    home.get_by_label("Keep out of About you").click()
    expect(home).to_have_count(0)
    work.hover()
    work.get_by_label("Pin to every prompt").click()
    expect(about.locator("dl > div", has_text="Pinned")).to_contain_text("midwife")
    about.get_by_text("1 kept out").click()
    ada.button("Put back").click()
    expect(home).to_be_visible()

    about.get_by_role("button", name="Tomas").click()
    expect(ada.dialog.locator("li")).to_have_count(2)
    expect(ada.dialog).to_contain_text("Tomas keeps bees.")
