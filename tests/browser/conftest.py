import pytest
from playwright.sync_api import sync_playwright

from tests.support.gateway import RecordingGateway
from tests.support.person import PatientPerson


# Playwright's event loop cannot run beside an async test's, so it ends with each module.
@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture
def gateway():
    with RecordingGateway(site=True) as gateway:
        yield gateway


@pytest.fixture
def visitor(playwright, gateway, tmp_path):
    """Someone who has just opened the page for the first time."""
    person = PatientPerson(playwright, tmp_path / "profile", gateway.url)
    yield person
    person.close_browser()
    assert person.problems == []


@pytest.fixture
def ada(visitor):
    """Someone with a new account, and memory switched on."""
    visitor.recovery_key = visitor.create_account()
    return visitor
