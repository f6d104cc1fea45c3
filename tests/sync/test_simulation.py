import pytest

from tests.support.seeded import run_seeded
from tests.support.simulation import History
from tests.support.thorough import IS_THOROUGH

HISTORIES = 300 if IS_THOROUGH else 100
PER_TEST = 100


@pytest.mark.parametrize("first_seed", range(0, HISTORIES, PER_TEST))
def test_devices_converge_keep_every_write_and_bring_nothing_back(first_seed):
    for seed in range(first_seed, first_seed + PER_TEST):
        try:
            run_seeded(History(seed).run(), seed)
        except (AssertionError, ExceptionGroup) as failure:
            failure.add_note(f"Seed {seed}")
            raise


def test_one_seed_gives_one_history():
    first, second = History(7), History(7)
    for history in (first, second):
        run_seeded(history.run(), history.seed)
    for one, other in zip(first.devices, second.devices, strict=True):
        assert one.storage.rows == other.storage.rows
