import asyncio

import pytest
from click.testing import CliRunner

import keepsake
from keepsake.cli.main import main
from keepsake.errors import UnreachableError
from keepsake.sync.protocol import WAIT_SECONDS
from keepsake.sync.syncing import Phase
from tests.support.postgres import needs_postgres, running_postgres
from tests.support.relay import eventually, facts, running, sync
from tests.support.servers import dead_url
from tests.support.vaults import PASSPHRASE

pytestmark = needs_postgres


async def test_instances_agree_under_racing_writes_and_outlive_the_databases_crash(tmp_path, vault):
    with (
        running_postgres() as postgres,
        running("relay", "--database", postgres.url) as one,
        running("relay", "--database", postgres.url) as other,
    ):
        await vault.start_sync(one.url)
        code = await vault.syncing.invite(other.url)
        async with keepsake.join(tmp_path / "phone", code, passphrase=PASSPHRASE) as phone:

            async def write(device, animal):
                for number in range(8):
                    await device.memory(project=f"{animal} {number}").remember(
                        f"It has a {animal}."
                    )
                    assert not (await device.sync()).repaired

            await asyncio.gather(write(vault, "heron"), write(phone, "stoat"))
            await sync(vault, phone)
            assert sorted(vault.core.store.all(keepsake.Memory), key=str) == sorted(
                phone.core.store.all(keepsake.Memory), key=str
            )
            assert len(phone.core.store.all(keepsake.Memory)) == 16

            postgres.stop()
            with pytest.raises(UnreachableError):
                await vault.sync()
            assert vault.syncing.status.phase is Phase.OFFLINE
            postgres.start()

            async def phone_has_it():
                return await facts(phone) == ["The user plays the oboe."]

            await phone.sync()
            live = asyncio.create_task(phone.syncing.live.run())
            await vault.memory().remember("The user plays the oboe.")
            await vault.sync()
            await eventually(phone_has_it, WAIT_SECONDS - 5)
        await live


def test_a_database_that_is_down_stops_the_start_without_showing_its_password():
    url = dead_url().replace("http://", "postgresql://relay:heliotrope@")
    result = CliRunner().invoke(main, ["relay", "--port", "0", "--database", url])
    assert "cannot use PostgreSQL" in result.output
    assert "heliotrope" not in result.output
