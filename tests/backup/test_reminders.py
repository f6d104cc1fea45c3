from dataclasses import replace
from datetime import timedelta

import pytest

from keepsake.backup.reminders import Reminder, Reminders


class Later:
    def __init__(self, vault, days):
        self._at = vault.core.now() + timedelta(days=days)

    def now(self):
        return self._at


def on_a_visit(vault, *, days_later):
    host = replace(vault.core.host, clock=Later(vault, days_later))
    return Reminders(replace(vault.core, host=host))


@pytest.fixture
async def filled(vault):
    await vault.memory().remember("The user keeps bees.")
    return vault


async def test_there_is_no_reminder_with_nothing_to_lose(vault):
    assert on_a_visit(vault, days_later=90).due(evictable=True) is None


async def test_there_is_no_reminder_on_a_first_visit(filled):
    assert filled.backups.reminders.due(evictable=True) is None


async def test_storage_that_may_be_evicted_brings_the_reminder_forward(filled):
    assert on_a_visit(filled, days_later=1).due(evictable=False) is None
    assert on_a_visit(filled, days_later=1).due(evictable=True) is Reminder.EVICTABLE
    assert on_a_visit(filled, days_later=15).due(evictable=False) is Reminder.OVERDUE


async def test_a_backup_ends_the_reminder_until_more_is_written(filled):
    await filled.backups.make("a passphrase")
    assert on_a_visit(filled, days_later=90).due(evictable=True) is None
    await filled.memory().remember("The user rows.")
    assert on_a_visit(filled, days_later=1).due(evictable=True) is None
    assert on_a_visit(filled, days_later=4).due(evictable=True) is Reminder.EVICTABLE


async def test_a_dismissed_reminder_stays_away_for_two_weeks(filled):
    await on_a_visit(filled, days_later=15).postpone()
    assert on_a_visit(filled, days_later=28).due(evictable=True) is None
    assert on_a_visit(filled, days_later=30).due(evictable=False) is Reminder.OVERDUE
