"""Kills, a full disk, and what a copy of the profile gives away."""

import json
import random

from playwright.sync_api import expect

from tests.support.kills import KINDS, Kills
from tests.support.reader import browser_bytes
from tests.support.remains import every_byte, readers_of, recoverable, traces, vectors_of
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE

BEES, ROWS = "The user keeps bees.", "The user rows."
NEW_PASSPHRASE = "the new passphrase"


def test_a_killed_browser_keeps_all_that_was_acknowledged(playwright, tmp_path):
    kills = Kills(playwright, tmp_path, seed=6)
    kills.run(KINDS)
    assert (kills.losses, kills.outcomes.total()) == ([], len(KINDS))


def noise(name, words):
    return " ".join(random.Random(f"{name}{at}").randbytes(4).hex() for at in range(words)).encode()


@thorough
def test_a_full_disk_loses_nothing_and_can_be_freed_by_deleting(ada):
    ada.add_memory(BEES, level="encrypted")
    ada.import_document("first.txt", noise("first", 12_000))
    # A running Chromium trusts the room that it last found for half a minute.
    ada.restart_browser()
    session, origin = ada.context.new_cdp_session(ada.page), {"origin": ada.url}
    used = session.send("Storage.getUsageAndQuota", origin)["usage"]
    session.send("Storage.overrideQuotaForOrigin", origin | {"quotaSize": used})
    ada.unlock()

    ada.pick_file("second.txt", noise("second", 12_000))
    expect(ada.page.get_by_text("no room left")).to_be_visible()
    expect(ada.document_row("second.txt")).to_be_hidden()
    ada.document_row("first.txt").get_by_label("Delete document").click()
    ada.confirm("Delete")
    expect(ada.document_row("first.txt")).to_be_hidden()
    ada.lock()

    ada.unlock()
    expect(ada.memory_row(BEES)).to_be_visible()
    expect(ada.page.locator("[id^=document-]")).to_have_count(0)
    session.send("Storage.overrideQuotaForOrigin", origin)
    ada.add_memory(ROWS)


def test_a_copy_of_the_profile_gives_back_nothing_that_was_removed(ada):
    rows = set()

    def shards():
        ada.wait_for_vectors()
        rows.update(browser_bytes(ada.page)[1].values())
        return recoverable(every_byte(ada.profile), rows, PASSPHRASE)

    def check(remove, words):
        before = shards()
        assert all("text" in traces(word, before) for word in words)
        vectors = [vector for word in words for vector in vectors_of(word, before)]
        remove()
        after = shards()
        assert {word: traces(word, after) for word in words} == {word: set() for word in words}
        assert vectors and not any(vector in shard for vector in vectors for shard in after)

    def delete():
        ada.memory_row("zqdeleted").get_by_label("Delete").click()
        ada.confirm("Delete")
        expect(ada.memory_row("zqdeleted")).to_be_hidden()

    def clear_all():
        ada.button("Clear all").click()
        ada.confirm("Clear everything")
        expect(ada.memory_row("zqcleared")).to_be_hidden()

    def purge():
        ada.visit("settings/privacy/chats")
        ada.button("Purge chat data").click()
        ada.confirm("Purge")
        expect(ada.page.locator(".history a")).to_have_count(0)

    ada.say("What of zqasked?")
    ada.add_memory("The boat is called zqdeleted.")
    ada.add_memory("The user's word is zqcleared.")
    ada.import_document("zqname.txt", b"The passage says zqpassage.")
    check(delete, ["zqdeleted"])
    check(purge, ["zqasked"])
    ada.visit("memory")
    check(clear_all, ["zqcleared", "zqname", "zqpassage"])

    old_slot = json.loads(browser_bytes(ada.page)[0])["slots"]["passphrase"]["sealed"].encode()
    ada.change_passphrase(NEW_PASSPHRASE)
    ada.close_browser()
    copy = every_byte(ada.profile)
    assert old_slot not in copy
    assert readers_of(copy, PASSPHRASE) == []
    left = recoverable(copy, rows, NEW_PASSPHRASE)
    for word in ("zqdeleted", "zqasked", "zqcleared", "zqname", "zqpassage"):
        assert traces(word, left) == set()
        assert word.encode() not in copy and word.encode("utf-16-le") not in copy
