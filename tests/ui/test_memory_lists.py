"""Scopes change only by a visible choice, and every count agrees with its list."""

import pytest

from keepsake.memories.markdown import FileName
from keepsake.model.records import Origin, Source, State
from keepsake.model.scopes import Place, Scope
from tests.support.native_page import signed_in
from tests.support.stock import memory_of, stock
from tests.support.vaults import texts

OFFICE, TEA = "The office is blue.", "The user likes tea."


@pytest.fixture
async def tab(tmp_path, cheap_passphrases):
    async with signed_in(tmp_path) as tab:
        yield tab


def listed(tab):
    return tab.vault.memories.around(tab.session.place)


def everywhere(tab, text, **fields):
    return memory_of(text, tab.vault, place=Place(tab.session.place.organization), **fields)


async def edit_file(tab, change):
    await tab.visit("settings/knowledge/files")
    text = tab.vault.files.read(tab.session.memory.caller, FileName.MEMORY, marked=True)
    await tab.act("files.save", file="MEMORY.md", text=change(text), level="private")


async def test_a_last_line_is_not_global_and_a_line_can_leave_the_global_section(tab):
    await stock(tab.vault, [everywhere(tab, OFFICE)])
    await edit_file(tab, lambda text: f"{text}- {TEA}\n")
    scopes = {each.text: each.place.scope for each in listed(tab)}
    assert scopes == {OFFICE: Scope.GLOBAL, TEA: Scope.PERSONAL}

    line = f"- {OFFICE} [Private]\n"
    await edit_file(tab, lambda text: text.replace(line, "") + line)
    assert [each.place.scope for each in listed(tab)] == [Scope.PERSONAL] * 2


async def test_a_saved_file_counts_as_added_only_what_the_list_gained(tab):
    await edit_file(tab, lambda text: f"{text}- {TEA}\n- {OFFICE}\n- the user likes tea\n")
    assert len(listed(tab)) == 2
    assert "2 added and 1 known already" in tab.regions["toasts"]


async def test_clearing_counts_the_listed_memories_apart_from_the_rest(tab):
    work = await tab.vault.places.ensure(["Personal", "Work"])
    archived = memory_of("The user owns a kayak.", tab.vault, state=State.ARCHIVED)
    elsewhere = memory_of(OFFICE, tab.vault, place=work)
    await stock(tab.vault, [memory_of(TEA, tab.vault), archived, elsewhere])
    await tab.act("memory.clear_all")
    (question,) = (html for html in tab.drawn if "Clear everything" in html)
    assert "2 memories (and 1 more in history, the archive or review)" in question
    assert "Other profiles hold 1 of those memories." in question


async def test_documents_are_counted_as_listed_and_the_limit_says_what_it_counts(tab):
    where = {"place": tab.session.place, "level": "private"}
    await tab.vault.documents.add("boat.txt", b"The tiller is varnished.", **where)
    await tab.act("workbench.save_note", title="Kiln", text="It fires hot.", level="private")
    await tab.visit("memory")
    assert 'Imported documents <span class="tally">1</span>' in tab.regions["main"]
    assert "Workbench, this organization holds 2 of 50" in tab.regions["main"]


@pytest.mark.parametrize("origin", [Origin.HAND, Origin.SEED])
async def test_tidy_merges_identical_global_memories(tab, origin):
    twins = [everywhere(tab, OFFICE, source=Source(origin)), everywhere(tab, OFFICE)]
    await stock(tab.vault, twins)
    await tab.act("tidy.preview", days="365")
    await tab.act("tidy.apply")
    assert texts(listed(tab)) == [OFFICE]
    assert listed(tab)[0].source.origin is origin


async def test_the_next_page_is_shown_from_its_top(tab):
    await stock(tab.vault, [memory_of(f"Shelf {n} holds jars.", tab.vault) for n in range(51)])
    await tab.visit("memory")
    await tab.act("memory.page", page="1")
    assert "51–51 of 51" in tab.regions["main"]
    assert tab.effects[-1] == {"kind": "reveal", "id": "saved", "block": "start"}
