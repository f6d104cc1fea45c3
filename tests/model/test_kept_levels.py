"""Only a choice of level lowers a level, wherever a line is edited."""

import random
from html import unescape

import pytest

import keepsake
from keepsake.library.exporting import Selection
from keepsake.memories.markdown import FileName
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.privacy import Situation
from keepsake.model.records import Memory
from keepsake.model.scopes import Place, Scope
from tests.support.exports import accept_all, bring_in
from tests.support.native_page import signed_in
from tests.support.vaults import PASSPHRASE, home

SECRET = "The user takes lithium for bipolar disorder."
OTHER_WORDS = "On mood stabilisers since spring"
TEA = "The user likes green tea."
FILES = ("seeds", "USER.md", "MEMORY.md")


class Editor:
    """The three texts as their owner edits them, with Anonymous offered for new lines."""

    def __init__(self, vault, place=None):
        self.vault, self.place = vault, place or home(vault)
        self._reader = Caller(self.place, Situation(Level.ENCRYPTED))

    def read(self, file):
        if file == "seeds":
            return self.vault.seeds.read(self.place.organization)
        return self.vault.files.read(self._reader, FileName(file), marked=True)

    async def edit(self, file, rewrite):
        base, level = self.read(file), Level.ANONYMOUS
        if file == "seeds":
            organization = self.place.organization
            return await self.vault.seeds.save(organization, rewrite(base), level, base=base)
        return await self.vault.files.save(
            self._reader, FileName(file), rewrite(base), base=base, level=level, marked=True
        )

    async def add(self, file, *lines):
        return await self.edit(file, lambda text: "\n".join([text, *lines]))

    async def replace(self, file, old, new=""):
        assert old in self.read(file)
        return await self.edit(file, lambda text: text.replace(old, new))

    def levels(self):
        return {each.text: each.level for each in self.vault.memories.around(self.place)}


@pytest.fixture
def editor(vault):
    return Editor(vault)


@pytest.mark.parametrize("file", ["seeds", "MEMORY.md"])
@pytest.mark.parametrize(
    "lines",
    [
        [f"{OTHER_WORDS} [Encrypted]"],
        [OTHER_WORDS],
        ["我每天服用锂盐"],
        ["The user takes lithium. [Encrypted]", "Has a mood condition"],
        ["The user takes lithium for bipolar illness. [Anonymous]"],
    ],
)
async def test_a_reworded_or_split_line_keeps_its_level(editor, file, lines):
    await editor.add(file, f"{SECRET} [Encrypted]", TEA)
    await editor.replace(file, f"{SECRET} [Encrypted]", "\n".join(lines))
    levels = editor.levels()
    assert levels.pop(TEA) is Level.ANONYMOUS
    assert list(levels.values()) == [Level.ENCRYPTED] * len(lines)


@pytest.mark.parametrize("file", FILES)
async def test_joined_lines_take_the_higher_level(editor, file):
    await editor.add(file, f"{SECRET} [Encrypted]", TEA)
    joined = "The user likes green tea and needs mood stabilisers."
    await editor.edit(file, lambda _: f"{joined} [Anonymous]")
    assert editor.levels() == {joined: Level.ENCRYPTED}


@pytest.mark.parametrize("wording", [SECRET, OTHER_WORDS])
@pytest.mark.parametrize("removed_first", [True, False])
@pytest.mark.parametrize(
    "files", [("seeds", "USER.md"), ("USER.md", "MEMORY.md"), ("MEMORY.md", "USER.md")]
)
async def test_a_line_moved_in_two_saves_keeps_its_level(editor, files, removed_first, wording):
    source, target = files
    await editor.add(source, f"{SECRET} [Encrypted]")
    if removed_first:
        await editor.replace(source, f"{SECRET} [Encrypted]")
    await editor.add(target, wording)
    if not removed_first:
        await editor.edit(source, lambda text: text.replace(f"{SECRET} [Encrypted]", "", 1))
    assert editor.levels() == {wording: Level.ENCRYPTED}

    if removed_first or wording == SECRET:
        await editor.add(target, TEA)
        assert editor.levels()[TEA] is Level.ANONYMOUS


async def test_a_move_keeps_its_level_across_two_unlocks(tmp_path):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.memory(level="encrypted").remember(SECRET)
        await Editor(vault).replace("MEMORY.md", SECRET)
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        await Editor(vault).add("USER.md", OTHER_WORDS)
        assert Editor(vault).levels() == {OTHER_WORDS: Level.ENCRYPTED}


@pytest.mark.parametrize("file", FILES)
async def test_changing_only_the_mark_chooses_a_level(editor, file):
    quoting = "The door says [Private] in red."
    await editor.add(file, f"{SECRET} [Encrypted]", r"The door says \[Private] in red.", TEA)
    await editor.edit(file, lambda text: text.replace("[Encrypted]", "[private]"))
    await editor.edit(file, lambda text: text.replace(f"{TEA} [Anonymous]", f"{TEA} [Encrypted]"))
    await editor.edit(file, lambda text: text.replace(" [Encrypted]", ""))
    assert editor.levels() == {SECRET: "private", quoting: "anonymous", TEA: "encrypted"}


async def test_correcting_a_word_beside_a_deletion_raises_nothing(editor):
    await editor.add("seeds", f"{SECRET} [Encrypted]", TEA)
    await editor.edit("seeds", lambda _: "The user likes mint tea. [Anonymous]")
    assert editor.levels() == {"The user likes mint tea.": Level.ANONYMOUS}


async def test_a_stale_mark_is_no_choice(editor, vault):
    await editor.add("seeds", SECRET)
    base, (seed,) = editor.read("seeds"), vault.memories.around(editor.place)
    await vault.memories.edit([seed.id], level=Level.ENCRYPTED)
    await editor.add("seeds", TEA)
    await vault.seeds.save(editor.place.organization, base, base=base)
    assert editor.levels() == {SECRET: Level.ENCRYPTED, TEA: Level.ANONYMOUS}


async def test_a_program_keeps_levels_and_learns_nothing_of_those_above_it(vault, editor):
    await vault.memory(level="encrypted").remember(SECRET)
    program = vault.memory(level="anonymous")
    assert not (await program.save_file("USER.md", SECRET, base="")).raised
    await program.save_file("USER.md", "", base=SECRET)

    await vault.configure(tier_aware=False)
    base = await program.read_file("MEMORY.md")
    await program.save_file("MEMORY.md", base.replace(SECRET, OTHER_WORDS), base=base)
    assert editor.levels() == {OTHER_WORDS: Level.ENCRYPTED}


@pytest.mark.parametrize("seed", range(3))
async def test_no_series_of_edits_lowers_a_marker(editor, seed):
    chance, lowest = random.Random(seed), {}

    def words():
        return " ".join(f"w{chance.getrandbits(30):x}" for _ in range(chance.randint(1, 4)))

    for number in range(8):
        lowest[f"zq{number}x"] = level = chance.choice(list(Level))
        await editor.add(chance.choice(FILES), f"zq{number}x {words()} [{level.label}]")
    for _ in range(12):
        source, target = chance.choice(FILES), chance.choice(FILES)
        lines = [each for each in editor.read(source).splitlines() if "zq" in each]
        taken = chance.sample(lines, min(len(lines), chance.randint(1, 2)))
        markers = [word for line in taken for word in line.split() if word in lowest]
        new = [f"{words()} {each}" for each in chance.choice([markers, [" ".join(markers)]])]

        def without(text, taken=taken, added=()):
            return "\n".join([*(each for each in text.splitlines() if each not in taken), *added])

        if source == target:
            await editor.edit(source, lambda text, new=new: without(text, added=new))
        else:
            halves = [editor.edit(source, without), editor.add(target, *new)]
            for half in chance.sample(halves, 2):
                await half
        for text, level in editor.levels().items():
            assert all(level >= lowest.get(word, level) for word in text.split())


async def test_an_export_keeps_its_levels_however_it_comes_back(vault, editor):
    await vault.memory(level="encrypted").remember(SECRET)
    await vault.memory(level="anonymous").remember(TEA)
    export, shown = await vault.exports.gather(Selection(home(vault))), editor.read("MEMORY.md")
    markdown = "".join(export.markdown())
    for name, text in [("out.md", markdown), ("MEMORY.md", shown)]:
        await vault.memories.clear(home(vault))
        await bring_in(vault, text.encode(), name=name, level=Level.ANONYMOUS, bring_back=True)
        await accept_all(vault)
        assert editor.levels() == {SECRET: Level.ENCRYPTED, TEA: Level.ANONYMOUS}
    for text in (markdown, "".join(export.ndjson())):
        document = await vault.memory().import_document(f"{len(text)}.txt", text.encode())
        assert document.level is Level.ENCRYPTED


async def test_the_page_shows_each_lines_level_and_says_what_it_raised(tmp_path):
    async with signed_in(tmp_path) as tab:
        await tab.visit("settings/intelligence/memory")
        await tab.act("settings.seeds", seeds=SECRET, level="encrypted")
        assert f">{SECRET} [Encrypted]</textarea>" in tab.html
        await tab.act("settings.seeds", seeds=OTHER_WORDS, level="anonymous")
        assert f">{OTHER_WORDS} [Encrypted]</textarea>" in tab.html
        assert "1 line may hold Encrypted text" in tab.html
        await tab.visit("settings/knowledge/files")
        assert f"- {OTHER_WORDS} [Encrypted]\n" in unescape(tab.html)


async def test_scope_widens_only_under_a_heading_that_says_so(vault):
    garden = await vault.places.create(home(vault), "Garden")
    editor = Editor(vault, garden)

    def scopes():
        return {each.text: each.place.scope for each in vault.core.store.all(Memory)}

    await vault.memories.add(TEA, place=Place(garden.organization), level=Level.ANONYMOUS)
    await editor.add("MEMORY.md", "- Rows on Sundays")
    assert scopes() == {TEA: Scope.GLOBAL, "Rows on Sundays": Scope.PERSONAL}

    await editor.edit(
        "MEMORY.md",
        lambda _: f"## Facts (project-bound)\n{TEA}\n## Facts (global)\nRows on Sundays",
    )
    assert scopes() == {TEA: Scope.PROJECT, "Rows on Sundays": Scope.GLOBAL}
    await editor.add("MEMORY.md", "- Sow beans")
    await editor.replace("MEMORY.md", "## Facts (project-bound)")
    assert scopes()[TEA] is scopes()["Sow beans"] is Scope.PROJECT


async def test_a_program_neither_replaces_nor_learns_of_a_document_above_it(vault):
    await vault.memory(level="encrypted").import_document("notes.txt", SECRET.encode())
    for text in (b"Sow beans.", b"Sow peas."):
        own = await vault.memory().import_document("notes.txt", text)
        assert (own.name, own.level) == ("notes.txt", Level.PRIVATE)
    found = await vault.memory(level="encrypted").recall("lithium, beans and peas")
    assert {each.text for each in found} == {SECRET, "Sow peas."}
