"""Two browser profiles and a native vault, through the real commands."""

import asyncio
import base64
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect

import keepsake
from keepsake.hosts.native import http
from keepsake.hosts.native.host import native_host
from keepsake.ui.qr import qr_code
from tests.support.caddy import needs_caddy, running_caddy
from tests.support.pairing import SCREEN, join, new_code, switch_on
from tests.support.person import PatientPerson
from tests.support.postgres import needs_postgres, running_postgres
from tests.support.relay import facts, running
from tests.support.servers import LOOPBACK, free_port
from tests.support.thorough import thorough
from tests.support.vaults import PASSPHRASE
from tools.paths import ROOT

TEA = "The user drinks smoked tea."
OBOE = "The user plays the oboe."
KITE = "The user builds box kites."
BEES = "The user keeps bees."
AUTHORITY = "caddy/pki/authorities/local"


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def arrive(playwright, tmp_path, stack):
    def arrive(name, url, **options):
        person = PatientPerson(playwright, tmp_path / name, url, **options)
        stack.callback(lambda: person.problems and pytest.fail(str(person.problems)))
        stack.callback(person.close_browser)
        return person

    return arrive


def serve(stack, folder, *arguments):
    database = folder / "relay.sqlite"
    return stack.enter_context(running("serve", "--no-open", "--database", database, *arguments))


def natively(folder, *, code=None, remember=None):
    """Sync a native vault and return its facts."""

    async def visit():
        own = {"passphrase": PASSPHRASE}
        opening = keepsake.join(folder, code, **own) if code else keepsake.open(folder, **own)
        async with opening as vault:
            if remember:
                await vault.memory().remember(remember)
            await vault.sync()
            return await facts(vault)

    return outside_playwright(visit())


def outside_playwright(work):
    """Playwright occupies this thread's event loop."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, work).result()


def test_two_browsers_and_a_native_vault_stay_in_step_through_a_removal(tmp_path, stack, arrive):
    url = serve(stack, tmp_path).url
    laptop, native = arrive("laptop", url), tmp_path / "native"
    switch_on(laptop)
    laptop.add_memory(TEA)
    phone = arrive("phone", url)
    join(phone, new_code(laptop))
    expect(phone.memory_row(TEA)).to_be_visible()
    expect(laptop.dialog).to_be_hidden()

    assert natively(native, code=new_code(laptop), remember=OBOE) == [TEA, OBOE]
    expect(phone.memory_row(OBOE)).to_be_visible()
    expect(laptop.page.get_by_role("list", name="Devices").get_by_role("listitem")).to_have_count(3)

    phone.context.set_offline(True)
    phone.add_memory(KITE)
    expect(phone.status_bar).to_contain_text("Sync is offline")
    phone.context.set_offline(False)
    laptop.visit("memory")
    expect(laptop.memory_row(KITE)).to_be_visible()

    laptop.visit(SCREEN)
    laptop.button("Remove Phone").click()
    laptop.confirm("Remove device")
    expect(phone.status_bar).to_contain_text("Removed from sync")
    assert KITE in natively(native, remember=BEES)
    laptop.visit("memory")
    expect(laptop.memory_row(BEES)).to_be_visible()
    expect(phone.memory_row(BEES)).to_be_hidden()


@thorough
def test_a_tab_that_does_not_wait_on_the_relay_follows_and_takes_over(tmp_path, stack, arrive):
    laptop, native = arrive("laptop", serve(stack, tmp_path).url), tmp_path / "native"
    switch_on(laptop)
    natively(native, code=new_code(laptop))
    laptop.visit("memory")
    first = laptop.new_tab()
    laptop.unlock()
    second, laptop.page = laptop.page, first

    natively(native, remember=TEA)
    expect(laptop.memory_row(TEA)).to_be_visible()
    second.close()
    natively(native, remember=OBOE)
    expect(laptop.memory_row(OBOE)).to_be_visible()


@needs_postgres
@needs_caddy
def test_devices_carry_on_over_https_when_one_of_two_relays_is_killed(
    tmp_path, stack, arrive, monkeypatch
):
    site, database = serve(stack, tmp_path).url, stack.enter_context(running_postgres()).url
    command = ("relay", "--database", database, "--allow-origin", site)
    doomed, survivor = (stack.enter_context(running(*command)) for _ in range(2))
    port = free_port()
    balancer = f"https://{LOOPBACK}:{port}"
    proxy = f"reverse_proxy {doomed.url} {survivor.url} {{\nlb_policy first\nfail_duration 1m\n}}"
    stack.enter_context(
        running_caddy(tmp_path, f"{balancer} {{\ntls internal\n{proxy}\n}}\n", port)
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / AUTHORITY / "root.crt"))
    # The trusted certificates are read once in a process.
    monkeypatch.setattr(http, "_trusted_certificates", http._trusted_certificates.__wrapped__)
    trusting = [f"--ignore-certificate-errors-spki-list={issuer_fingerprint(tmp_path)}"]

    # The laptop and the native vault reach the first instance; the phone reaches the second.
    laptop, native = arrive("laptop", site, args=trusting), tmp_path / "native"
    switch_on(laptop, balancer)
    natively(native, code=new_code(laptop), remember=TEA)
    expect(laptop.dialog).to_be_hidden()
    phone = arrive("phone", site)
    join(phone, new_code(laptop, survivor.url))
    expect(laptop.dialog).to_be_hidden()
    laptop.add_memory(OBOE)
    expect(phone.memory_row(OBOE)).to_be_visible()

    doomed.kill()
    laptop.add_memory(KITE)
    phone.add_memory(BEES)

    for person in (laptop, phone):
        for text in (TEA, OBOE, KITE, BEES):
            expect(person.memory_row(text)).to_be_visible()
    assert natively(native) == [KITE, TEA, BEES, OBOE]


@needs_caddy
@thorough
def test_a_phone_joins_from_the_qr_link_by_the_manuals_https_recipe(tmp_path, stack, arrive):
    url, port = serve(stack, tmp_path, "--allow-host", "laptop.local").url, free_port()
    manual = (ROOT / "docs" / "guide" / "devices.md").read_text(encoding="utf-8")
    recipe = re.search(r"```caddyfile\n(.*?)```", manual, re.DOTALL)[1]
    recipe = recipe.replace("8443", str(port)).replace("8737", url.rpartition(":")[2])
    stack.enter_context(running_caddy(tmp_path, recipe, port))
    address = f"https://laptop.local:{port}"

    laptop = arrive("laptop", url)
    switch_on(laptop)
    laptop.add_memory(TEA)
    link = f"{address}/#/join/{new_code(laptop, address)}"
    drawing = outside_playwright(qr_code(native_host(), link))
    expect(laptop.dialog.locator(".qr path")).to_have_attribute("d", drawing.path)
    flags = [
        f"--host-resolver-rules=MAP laptop.local {LOOPBACK}",
        f"--ignore-certificate-errors-spki-list={issuer_fingerprint(tmp_path)}",
        "--no-proxy-server",
    ]
    phone = arrive("phone", link, args=flags, viewport={"width": 390, "height": 800})
    expect(phone.page).to_have_url(f"{address}/#/join")
    join(phone)

    expect(phone.memory_row(TEA)).to_be_visible()
    phone.add_memory(OBOE)
    laptop.visit("memory")
    expect(laptop.memory_row(OBOE)).to_be_visible()


def issuer_fingerprint(folder):
    """Trusting this one key stands in for installing Caddy's root certificate on a phone."""
    path = folder / AUTHORITY / "intermediate.crt"
    key = x509.load_pem_x509_certificate(path.read_bytes()).public_key()
    encoded = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return base64.b64encode(hashlib.sha256(encoded).digest()).decode()
