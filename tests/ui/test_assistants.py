import shlex

import keepsake
from keepsake.assistants.clients.catalogue import CLIENT_APPS
from keepsake.memories.history import Turn
from keepsake.model.levels import Level
from keepsake.ui.screens.assistants import CLIENTS
from tests.support.native_page import elements, signed_in
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, home


def copied_command(page):
    copies = (each.get("data-copy") for _, each in elements(page.regions["dialog"]))
    return shlex.split(next(filter(None, copies)))


def test_every_client_that_the_command_knows_is_offered():
    offered = {name: each.title for name, each in CLIENTS.items() if not each.is_proxied}
    assert offered == {name: each.title for name, each in CLIENT_APPS.items()}


async def test_the_page_connects_lists_pauses_and_trusts_an_assistant(tmp_path, cheap_passphrases):
    with LocalRelay(tmp_path) as relay:
        async with signed_in(tmp_path / "page", relay) as page:
            await page.vault.memory().remember("The user keeps <b>bees</b>.")
            gone = await page.vault.memory().remember("The user's bees are in Tromsø.")
            await page.visit("settings/intelligence/assistants")
            await page.act("assistants.connect", client="codex")
            assert "Switch on sync" in page.regions["dialog"]
            await page.act("assistants.connect", client="codex", url=relay.url)
            *words, code = copied_command(page)
            assert words == ["keepsake", "connect", "codex", "--code"]

            async with keepsake.join(tmp_path / "terminal", code, passphrase=PASSPHRASE) as vault:
                await vault.sync()
                assistant, token = await vault.assistants.connect(
                    "codex", Level.PRIVATE, home(vault), passphrase=PASSPHRASE
                )
                memory = vault.memory_for(assistant)
                await memory.context("Where do I keep my bees?")
                await memory.observe("one", [Turn("1", "user", "I live in Leeds.")])
                await vault.deliveries.write()
                await vault.sync()
                await page.vault.sync()
                await page.vault.memory().forget(gone.id)

                await page.act("assistants.activity", id=assistant.id)
                assert "Last used: Today" in page.regions["main"]
                for shown in ("&lt;b&gt;bees", "since deleted", "lives in Leeds"):
                    assert shown in page.regions["dialog"]
                assert "Tromsø" not in page.html

                await page.act("assistants.revoke", id=assistant.id)
                await page.act("assistants.pause", id=assistant.id, paused="true")
                assert "Resume" in page.regions["main"]
                await page.act("assistants.pause", id=assistant.id)
                await page.act("assistants.trust", id=assistant.id, on="on")
                await page.vault.sync()
                await vault.sync()
                assert (await vault.assistants.verify(token)).trusted

            await page.session.move_to(await page.vault.places.create(None, "Ada's work"))
            await page.act("assistants.connect", client="open-webui")
            assert copied_command(page)[5:9] == [
                "--organization",
                "Ada's work",
                "--profile",
                "Default",
            ]
