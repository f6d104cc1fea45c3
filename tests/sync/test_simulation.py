import pytest

from tests.support.simulation import History

HISTORIES = 1000
PER_TEST = 100


@pytest.mark.parametrize("first_seed", range(0, HISTORIES, PER_TEST))
async def test_devices_converge_keep_every_write_and_bring_nothing_back(first_seed):
    for seed in range(first_seed, first_seed + PER_TEST):
        try:
            await History(seed).run()
        except (AssertionError, ExceptionGroup) as failure:
            failure.add_note(f"Seed {seed}")
            raise
