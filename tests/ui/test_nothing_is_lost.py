"""Adding and deleting on the Memory page destroys nothing unannounced."""

from html import unescape

import pytest

from keepsake.model.levels import Level
from keepsake.ui.screens.documents import DocumentJobs
from tests.support.native_page import File, elements, signed_in
from tests.support.vaults import texts

BOAT = File("README.md", b"The tiller is varnished every spring.")
SHED = File("README.md", b"The mower needs two-stroke oil.")


@pytest.fixture
async def tab(tmp_path):
    async with signed_in(tmp_path) as tab:
        await tab.visit("memory")
        yield tab


def documents(tab):
    found = tab.vault.documents.seen_from(tab.session.place, workbench=False)
    return {each.name: each for each in found}


async def add(tab, text, scope="personal"):
    await tab.act(
        "memory.add", text=text, scope=scope, level="private", importance="5", category="fact"
    )


def live(tab):
    return sorted(texts(tab.vault.memories.around(tab.session.place)))


async def test_files_of_one_name_are_both_kept_and_replacing_asks(tab):
    await tab.act("documents.import", BOAT, SHED, level="private")
    assert set(documents(tab)) == {"README.md", "README (2).md"}
    assert "both are kept" in tab.html
    (job,) = tab.session.state(DocumentJobs).jobs
    await tab.act("documents.replace", id=job)
    assert any("Replace “README.md”?" in html for html in tab.drawn)
    assert len(documents(tab)) == 2


async def test_another_version_of_a_file_keeps_its_level_and_its_pause(tab):
    await tab.act("documents.import", BOAT, level="encrypted")
    await tab.act("documents.pause", id=documents(tab)["README.md"].id, paused="true")
    revised = File("README.md", b"The tiller is varnished every autumn.")
    await tab.act("documents.import", revised, SHED, level="private")
    await tab.vault.memory(level="encrypted").import_document("README.md", b"Sold.")
    assert {name: (each.level, each.paused) for name, each in documents(tab).items()} == {
        "README.md": (Level.ENCRYPTED, True),
        "README (2).md": (Level.ENCRYPTED, True),
        "README (3).md": (Level.PRIVATE, False),
    }


async def test_rows_name_their_project_and_a_deletion_says_what_goes(tab):
    for name in ("Boat", "Shed"):
        await tab.vault.memory(project=name).remember(f"The {name.lower()} is green.")
    await add(tab, "The user rows.")
    assert "Project: <bdi>Boat</bdi>" in tab.html
    await tab.act("memory.select", selected="on")
    await tab.act("memory.delete_selected")
    (question,) = [html for html in tab.drawn if "Delete 3 memories?" in html]
    assert all(f"1 memory of the project “{name}”" in question for name in ("Boat", "Shed"))

    boat = tab.vault.places.find(["Personal", "Default", "Boat"])
    await tab.act("memory.filter", home=boat.project)
    assert "The shed is green." not in tab.regions["main"].partition('id="saved"')[2]
    await tab.act("memory.delete_selected")
    (question,) = [html for html in tab.drawn if "Delete 1 memory?" in html]
    assert "Shed" not in question


@pytest.mark.parametrize(
    "pair",
    [
        ("The user's phone number is 07700 900123.", "The user's phone number is 07700 900456."),
        (
            "The user's email address is a@example.org.",
            "The user's email address is b@example.com.",
        ),
        ("The user's email is a@example.org", "The user's email is b@example.org"),
        ("The user's mobile is 5550100123.", "The user's mobile is 5550100456."),
    ],
)
async def test_a_second_way_to_be_reached_stands_beside_the_first(tab, pair):
    for text in pair:
        await add(tab, text)
    assert live(tab) == sorted(pair)
    assert await tab.vault.memory().preview_tidy() == []


async def test_a_replacement_is_named_and_can_be_undone(tab):
    await add(tab, "The user lives in Porto.")
    await add(tab, "The user lives in Ghent.")
    assert "It replaced “The user lives in Porto.”" in unescape(tab.regions["toasts"])
    found = [attributes for _, attributes in elements(tab.regions["toasts"])]
    action = [each["data-submit"] for each in found if "data-submit" in each][-1]
    fields = {
        name: [each["value"] for each in found if each.get("name") == name]
        for name in ("memory", "turn")
    }
    await tab.act(action, **fields)
    assert live(tab) == ["The user lives in Porto."]
