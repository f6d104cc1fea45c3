"""Folders and zips as collections, and the room that an organization has."""

import io
import os
import zipfile
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import keepsake
from keepsake.documents import skipping
from keepsake.documents.folders import FolderFile, folder_at, folder_in_zip, folder_of_files
from keepsake.documents.limits import MAX_DOCUMENTS, MAX_FILE_BYTES, NoRoomError
from keepsake.errors import DocumentError
from keepsake.exchange.exporter import Selection
from keepsake.model.levels import Level
from tests.support.documents import make_zip
from tests.support.exports import bring_in
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat

BEES = "---\ntags: [garden]\n---\n# Bees\n\nThe queen is marked blue. See [[Hives|the hives]]."
PRIVATE_KEY = (
    "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n-----END OPENSSH PRIVATE KEY-----"
)
NOTES = {"Garden/Bees.md": BEES, "Kiln.md": "The kiln fires at cone six.", "Oars.md": "Ash oars."}
SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def folder_of(files, name="Notes"):
    data = {
        path: each if isinstance(each, bytes) else each.encode() for path, each in files.items()
    }
    listed = (FolderFile(path, len(each), partial(io.BytesIO, each)) for path, each in data.items())
    return folder_of_files(name, listed)


def written(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


async def sources(memory, query):
    return {hit.source: hit.text for hit in await memory.recall(query, limit=20)}


async def test_a_vault_of_notes_is_one_collection_with_paths_front_matter_and_links(
    vault, tmp_path
):
    memory = vault.memory()
    await memory.import_folder(written(tmp_path / "Notes", NOTES))
    (collection,) = vault.documents.in_organization(home(vault).organization)
    assert (collection.name, collection.files) == ("Notes", 3)
    found = await sources(memory, "garden queen")
    assert "[[Hives|the hives]]" in found["Notes/Garden/Bees.md, Bees"]
    assert "tags: [garden]" in "".join(found.values())
    (tmp_path / "a.zip").write_bytes(make_zip({f"Notes/{path}": NOTES[path] for path in NOTES}))
    assert (await memory.import_folder(tmp_path / "a.zip")).unchanged == 3


async def test_hidden_ignored_and_key_files_are_named_and_secrets_are_masked(vault):
    files = {
        ".gitignore": "build/\n*.log\n[z-a]\n",
        ".obsidian/app.json": "{}",
        "build/out.md": "Built.",
        "a/run.log": "Ran.",
        "b/.gitignore": "!kept.log",
        "b/kept.log": "Kept.",
        "id_rsa": "x",
        "deploy.txt": PRIVATE_KEY,
        "film.mp4": b"\0\0\0\x18ftypmp42" + bytes(range(256)),
        "Router.md": f"The router's password is Tr0ub4dor&3\n\n{PRIVATE_KEY}",
    }
    report = await vault.memory().import_folder(folder_of(files))
    assert list(report.skipped_by_reason.items())[:3] == [
        (skipping.HIDDEN, [".gitignore", ".obsidian/", "b/.gitignore"]),
        (skipping.IGNORED, ["a/run.log", "build/"]),
        (skipping.KEY, ["id_rsa", "deploy.txt"]),
    ]
    assert report.skipped[-1].path == "film.mp4"
    assert (report.added, report.masked) == (2, ["Router.md"])
    stored = repr(vault.collections.contents(report.collection.id))
    assert "Tr0ub4dor" not in stored
    assert "b3Blbn" not in stored


async def test_a_secret_is_masked_across_paragraphs_and_passages(vault):
    locked = PRIVATE_KEY.replace("KEY-----\n", "KEY-----\nProc-Type: 4,ENCRYPTED\n\n", 1)
    files = {
        "Server.md": f"The key:\n\n{locked}\n\nKept.",
        "Home.md": "# Wifi password\n\nhunter2Xk9",
    }
    report = await vault.memory().import_folder(folder_of(files))
    stored = repr(vault.collections.contents(report.collection.id))
    assert "b3Blbn" not in stored
    assert "hunter2Xk9" not in stored
    assert "Kept." in stored


def test_a_subfolder_follows_its_repositorys_rules_and_no_link_is_followed(tmp_path):
    files = {".git/info/exclude": "*.tmp", ".gitignore": "/docs/draft.md", "outside.md": "x"}
    inside = {f"docs/{name}": "x" for name in ("draft.md", "a.tmp", "kept.md")}
    docs = written(tmp_path, files | inside) / "docs"
    for name, target in {"loop": docs, "up": tmp_path / "outside.md", "self": "self"}.items():
        (docs / name).symlink_to(target)
    os.mkfifo(docs / "pipe")
    folder = folder_at(docs)
    assert [each.path for each in folder.files] == ["kept.md"]
    assert len(folder.skipped) == 6


async def test_importing_again_writes_only_what_changed_and_removes_nothing(vault):
    memory = vault.memory()
    collection = (await memory.import_folder(folder_of(NOTES))).collection
    writes = []
    vault.on_commit(lambda change: writes.extend(change.entries))
    assert (await memory.import_folder(folder_of(NOTES))).unchanged == 3
    assert writes == []
    later = {"Garden/Bees.md": BEES, "Kiln.md": "The kiln fires at cone ten.", "New.md": "Quince."}
    report = await memory.import_folder(folder_of(later))
    assert (report.added, report.changed, report.unchanged, report.missing) == (
        1,
        1,
        1,
        ["Oars.md"],
    )
    found = await sources(memory, "kiln oars")
    assert (found["Notes/Kiln.md"], found["Notes/Oars.md"]) == (later["Kiln.md"], "Ash oars.")
    await vault.collections.remove_files(collection.id, report.missing)
    assert "Notes/Oars.md" not in await sources(memory, "oars")
    assert (await memory.import_folder(folder_of(NOTES))).collection.files == 4
    assert (await sources(memory, "kiln"))["Notes/Kiln.md"] == NOTES["Kiln.md"]


async def test_another_folder_of_the_same_name_is_kept_apart(vault):
    for word in ("a", "b", "a"):
        files = {f"{word}{number}.md": "Text." for number in range(9)} | {"README.md": word}
        report = await vault.memory().import_folder(folder_of(files))
        assert (report.changed, report.missing) == (0, [])
    assert len(vault.documents.in_organization(home(vault).organization)) == 2


async def test_a_reply_goes_with_the_file_that_it_repeats_and_with_no_other(vault, chat_server):
    collection = (await vault.memory().import_folder(folder_of(NOTES))).collection
    conversation = await start_chat(vault, await connect(vault, chat_server))
    chat_server.queue("The kiln fires at cone six.")
    reply = await say(conversation, "At which cone does the kiln fire?")
    for path, is_allowed in (("Oars.md", True), ("Kiln.md", False)):
        await vault.collections.remove_files(collection.id, [path])
        assert vault.memory(level="encrypted").lineage().allows(reply) is is_allowed


async def test_a_collection_survives_sync_backup_and_export(vault, tmp_path):
    memory, later = vault.memory(level="encrypted"), {**NOTES, "Kiln.md": "The kiln is sold."}
    await memory.import_folder(folder_of(NOTES))
    await vault.documents.raise_limits(home(vault))

    async def assert_whole(other):
        there = other.memory(level="encrypted")
        assert (await sources(there, "kiln"))["Notes/Kiln.md"] == later["Kiln.md"]
        (held,) = other.documents.in_organization(home(other).organization)
        assert (held.files, held.level) == (3, Level.ENCRYPTED)
        assert (await there.import_folder(folder_of(later))).unchanged == 3

    with LocalRelay(tmp_path) as relay:
        code = await vault.start_sync(relay.url)
        async with keepsake.join(tmp_path / "paired", code, passphrase=PASSPHRASE) as paired:
            await memory.import_folder(folder_of(later))
            await vault.sync()
            await paired.sync()
            await assert_whole(paired)
            assert paired.documents.limits(home(paired)) == vault.documents.limits(home(vault))
    await vault.backup(tmp_path / "a.age", passphrase=PASSPHRASE)
    async with keepsake.restore(tmp_path / "b", tmp_path / "a.age", passphrase=PASSPHRASE) as other:
        await assert_whole(other)
    export = "".join((await vault.exports.gather(Selection(home(vault)))).ndjson()).encode()
    async with keepsake.create(tmp_path / "new", passphrase=PASSPHRASE) as other:
        assert (await bring_in(other, export)).documents == 1
        await assert_whole(other)
        assert (await bring_in(other, export)).kinds == []


async def test_limits_are_raised_for_one_organization_and_hold_for_each_file(vault):
    await vault.configure(workspace_memory=True)
    place, other = home(vault), await vault.places.create(None, "Other")
    add = partial(vault.documents.add, level=Level.PRIVATE)
    long = b"The kiln is hot. " * 62_000
    folder = folder_of({"long.txt": long, **{f"{n}.md": "Text." for n in range(60)}})
    report = await vault.collections.add(folder, place=place, level=Level.PRIVATE)
    assert (report.added, report.lacks_room) == (60, True)
    for number in range(MAX_DOCUMENTS - 1):
        await add(f"{number}.txt", b"Text.", place=place)
    with pytest.raises(NoRoomError):
        await add("one more.txt", b"Text.", place=place)
    await vault.documents.raise_limits(place)
    await add("one more.txt", b"Text.", place=place)
    assert (await vault.collections.add(folder, place=place, level=Level.PRIVATE)).added == 1
    for data in (long, b" " * (MAX_FILE_BYTES + 1)):
        with pytest.raises(NoRoomError):
            await add("long.txt", data, place=other)
    with pytest.raises(DocumentError) as refusal:
        await add("huge.txt", bytes(10 * MAX_FILE_BYTES + 1), place=other)
    assert not isinstance(refusal.value, NoRoomError)


PATHS = st.lists(st.sampled_from(["a", "é", "..", ".", "", ".b", "c\\d", "x/" * 40]), min_size=1)


@SEEDED
@given(st.sets(PATHS.map("/".join), max_size=6), st.text("a*?[]!/\\#\n-", max_size=20))
def test_any_paths_and_ignore_rules_stay_inside_the_folder_and_its_bounds(paths, rules):
    try:
        folder = folder_of({**dict.fromkeys(paths, "x"), ".gitignore": rules})
    except DocumentError as refusal:
        assert refusal.cause == "too-large"
        return
    for file in folder.files:
        assert not any(name == "" or name.startswith(".") for name in file.path.split("/"))
        assert file.path.count("/") < 64


@SEEDED
@given(st.data())
def test_a_cut_or_altered_zip_is_read_or_refused(choose):
    data = make_zip({**NOTES, ".gitignore": "Oars.md", "inner.zip": make_zip(NOTES)})
    start = choose.draw(st.integers(0, len(data)))
    end = choose.draw(st.sampled_from([start, start + 1, start + 9, len(data)]))
    altered = data[:start] + choose.draw(st.binary(max_size=4)) + data[end:]
    try:
        for file in folder_in_zip("a.zip", io.BytesIO(altered)).files:
            assert len(file.read()) <= file.size
    except DocumentError as refusal:
        assert refusal.cause


def test_a_zip_that_unpacks_without_measure_and_a_rule_that_never_ends_are_refused():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(11):
            archive.writestr(f"{number}.txt", bytes(MAX_FILE_BYTES))
    with pytest.raises(DocumentError, match="unpacks"):
        folder_in_zip("a.zip", stream)
    with pytest.raises(DocumentError, match="intricate"):
        folder_of({".gitignore": "*a" * 30 + "b", "a" * 200: "x"})
