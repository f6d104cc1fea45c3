"""The browser's adapters, in Chromium, against their native twins and real servers."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from starlette.responses import JSONResponse, RedirectResponse, StreamingResponse
from starlette.routing import Route

from keepsake.embedding.heads import load_head
from keepsake.hosts.native.cipher import NativeCipher, NativeKeys
from keepsake.hosts.native.model import LoadedModel, model_files, native_embedder
from tests.support.engine import Engine, SnippetError, serve_site
from tools.chromium import chromium_path
from tools.site.package import browser_package

PRELUDE = """
import asyncio, js, secrets
from keepsake.hosts.browser.accounts import BrowserAccounts
from keepsake.hosts.browser.host import browser_host

host, accounts = browser_host(), BrowserAccounts()
site = js.URL.new(".", js.location.href).href

async def read_rows(storage, ids):
    return [None if row is None else bytes(row) for row in await storage.read_rows(ids)]

async def slot(vault_id, name, content=None):
    root = await js.navigator.storage.getDirectory()
    folder = await root.getDirectoryHandle(f"keepsake-{vault_id}")
    file = await folder.getFileHandle(name)
    if content is not None:
        handle = await file.createSyncAccessHandle()
        handle.truncate(0)
        handle.write(js.Uint8Array.new(list(content)))
        handle.close()
    return (await (await file.getFile()).arrayBuffer()).to_bytes()
"""
TEXTS = [
    "I am allergic to peanuts.",
    "Crème brûlée in Zürich, İstanbul and Łódź",
    "明天用docker部署新版本 𠮷野家 한국어 ありがとう",
    "snake_case camelCase x=y+1; 🎉 \t tabs\x00 and\u200b marks",
    "مرحبا नमस्ते Привет ΟΔΟΣ",
    "A long text goes through the model in several windows. " * 40,
]

stream_ended = threading.Event()


async def echo(request):
    seen = {"body": (await request.body()).decode(), "headers": dict(request.headers)}
    return JSONResponse(seen, 201, {"X-Answer": "yes", "Set-Cookie": "visit=1"})


async def endless(_):
    async def chunks():
        try:
            yield b"first"
            await asyncio.Event().wait()
        finally:
            stream_ended.set()

    return StreamingResponse(chunks(), media_type="text/event-stream")


ROUTES = [
    Route("/echo", echo, methods=["POST"]),
    Route("/endless", endless),
    Route("/moved", RedirectResponse("echo")),
]


def natively(coroutine):
    # Playwright keeps an event loop running on this thread.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def start_engine(context, url):
    engine = Engine(context.new_page(), url)
    engine.run(PRELUDE)
    return engine


def ask_shipped_worker(page, url, *, events):
    page.goto(f"{url}engine.html")
    answers = page.evaluate(
        """async (count) => {
          const { app } = await (await fetch("folders.json")).json();
          const worker = new Worker(`${app}/worker.js`, { type: "module" });
          for (let id = 1; id <= count; id++) {
            const event = JSON.stringify({ id, action: "none", values: {} });
            worker.postMessage({ event, files: [] });
          }
          const answers = [];
          return new Promise((resolve, reject) => {
            worker.onmessage = ({ data }) => answers.push(data) === count && resolve(answers);
            setTimeout(() => reject(new Error("The worker did not answer.")), 60000);
          });
        }""",
        events,
    )
    return [json.loads(answer) for answer in answers]


@pytest.fixture(scope="module")
def chromium(playwright):
    with playwright.chromium.launch(executable_path=chromium_path()) as browser:
        yield browser


@pytest.fixture(scope="module")
def url():
    with serve_site(ROUTES, path="/some/folder") as url:
        yield url


@pytest.fixture(scope="module")
def profile(chromium):
    with chromium.new_context(timezone_id="America/Argentina/Buenos_Aires") as context:
        yield context


@pytest.fixture(scope="module")
def engine(profile, url):
    return start_engine(profile, url)


@pytest.fixture(scope="module")
def other_tab(profile, url):
    return start_engine(profile, url)


@pytest.fixture
def vault_id(engine, request):
    name = request.node.name
    engine.run("storage = accounts.storage(vault_id)", vault_id=name)
    return name


def test_every_module_of_the_browser_package_imports(other_tab):
    sources = [path.removesuffix(".py") for path in browser_package() if path.endswith(".py")]
    names = [path.removesuffix("/__init__").replace("/", ".") for path in sources]
    code = """
        from importlib import import_module
        from keepsake.hosts.browser.packages import require
        await require("pypdfium2")
        await require("keepsake.documents.formats")
        [import_module(name).__name__ for name in names]
    """
    assert other_tab.run(code, names=names) == names


def test_numpy_and_msgspec_work_from_the_snapshot(engine):
    assert engine.run("""
        import msgspec, numpy as np
        matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
        [(matrix @ matrix.T).tolist(), np.unique([3, 1, 3]).tolist(), np.linalg.norm([3, 4]),
         np.median([1.0, 2.0, 9.0]),
         msgspec.msgpack.decode(msgspec.msgpack.encode({"é": [1]}))]
    """) == [[[5, 14], [14, 50]], [1, 3], 5, 2, {"é": [1]}]


def test_two_starts_draw_different_numbers(engine, other_tab):
    draw = "import random; [random.random(), secrets.token_hex()]"
    assert not set(engine.run(draw)) & set(other_tab.run(draw))


def test_the_worker_cannot_evaluate_text_as_script(engine):
    with pytest.raises(SnippetError, match="EvalError"):
        engine.run("js.eval('1')")


def test_the_worker_queues_early_events_and_answers_them_in_order(profile, url):
    with profile.new_page() as page:
        assert [answer["done"] for answer in ask_shipped_worker(page, url, events=3)] == [1, 2, 3]


@pytest.mark.parametrize("name", ["pyodide.asm.wasm", "packages.tar", "keepsake.layer"])
def test_a_failed_download_at_start_is_reported(chromium, url, name):
    with chromium.new_context() as context:
        context.route(f"**/{name}", lambda route: route.fulfill(status=503))
        [answer] = ask_shipped_worker(context.new_page(), url, events=1)
    assert "status" in answer["fatal"]


def test_what_a_start_leaves_out_comes_on_first_use_or_says_what_to_do(engine, profile):
    decode = """
        from keepsake.documents.decoding import decode_text
        decode_text(bytes.fromhex(data))
    """
    text = "Садовый сарай запирают на закате, а ключ лежит под горшком."
    data = text.encode("koi8-r").hex()
    with (
        profile.route("**/deferred/*", lambda route: route.abort()),
        pytest.raises(SnippetError, match="Check the connection"),
    ):
        engine.run(decode, data=data)
    assert engine.run(decode, data=data) == text
    labels = engine.run("""
        from keepsake.embedding.heads import load_head
        load_head("keepsake.recall", "needs-multilingual").labels
    """)
    assert tuple(labels) == load_head("keepsake.recall", "needs-multilingual").labels


def test_the_site_works_below_any_path(engine, url):
    assert engine.run("site") == url
    assert engine.run("(await host.embedder.embed(['hello'])).shape") == [1, 384]


def test_the_clock_is_in_the_browsers_zone(engine):
    zone, offset = engine.run("now = host.clock.now(); [now.tzinfo.key, now.strftime('%z')]")
    assert (zone.rpartition("/")[2], offset) == ("Buenos_Aires", "-0300")


def test_each_cipher_opens_what_the_other_sealed(engine):
    native, context = NativeKeys(b"s" * 32), {"salt": b"salt", "purpose": "é", "bound": b"id"}
    opened, sealed = engine.run(
        """
        keys = await host.cipher.keys(b"s" * 32)
        context = {"salt": b"salt", "purpose": "é", "bound": b"id"}
        [(await keys.open(bytes.fromhex(sealed), **context)).decode(),
         bytes(await keys.seal(b"from the browser", **context)).hex()]
        """,
        sealed=natively(native.seal(b"from CPython", **context)).hex(),
    )
    assert opened == "from CPython"
    assert natively(native.open(bytes.fromhex(sealed), **context)) == b"from the browser"


def test_changed_bytes_or_context_do_not_open(engine):
    assert (
        engine.run("""
        keys = await host.cipher.keys(secrets.token_bytes(32))
        context = {"salt": b"salt", "purpose": "rows", "bound": b"id"}
        sealed = bytes(await keys.seal(b"", **context))
        assert await keys.open(sealed, **context) == b""
        changes = [{"salt": b"other"}, {"purpose": "other"}, {"bound": b"other"}]
        damaged = [b"", sealed[:5], sealed[:-1], sealed[:-1] + bytes([sealed[-1] ^ 1])]
        ([await keys.open(sealed, **context | change) for change in changes]
         + [await keys.open(data, **context) for data in damaged])
    """)
        == [None] * 7
    )


def test_argon2_agrees_with_the_native_one(engine):
    cost = {"memory_kib": 256, "passes": 3, "lanes": 2}
    expected = natively(NativeCipher().stretch("pâss".encode(), salt=b"s" * 16, **cost))
    code = "(await host.cipher.stretch('pâss'.encode(), salt=b's' * 16, **cost)).hex()"
    assert engine.run(code, cost=cost) == expected.hex()


def test_rows_are_written_read_and_removed_within_one_vault(engine, vault_id):
    assert engine.run("""
        await accounts.storage(vault_id + "-other").write_rows({"z": b"foreign"})
        async with storage.exclusive():
            await storage.write_rows({"a": b"one", "b": b"two", "empty": b""})
            await storage.write_rows({"c": b"three"}, remove={"a"})
            rows = await read_rows(storage, ["c", "a", "b", "empty", "z"])
            ids = await storage.row_ids()
        [ids, repr(rows)]
    """) == [["b", "c", "empty"], "[b'three', None, b'two', b'', None]"]


def test_discarded_rows_are_gone_for_the_next_holder_of_the_lock(engine, vault_id):
    assert engine.run("""
        async with storage.exclusive():
            await storage.write_rows({"old": b"one", "new": b"two"})
            await storage.discard_rows({"old"})
        async with storage.exclusive():
            ids = await storage.row_ids()
        ids
    """) == ["new"]


def test_a_replaced_key_file_leaves_no_old_content(engine, vault_id):
    before, after, on_disk = engine.run("""
        before = await storage.read_key_file()
        for content in [b"old " * 50, b"old again " * 50, b"new"]:
            await storage.write_key_file(content)
        slots = [await slot(vault_id, name) for name in ("keys.0", "keys.1")]
        [before, (await storage.read_key_file()).decode(), sorted(map(len, slots))]
    """)
    assert (before, after, on_disk) == (None, "new", [32 + 8 + len("new")] * 2)


def test_a_write_cut_at_any_byte_leaves_the_old_or_the_new_key_file(engine, vault_id):
    outcomes = engine.run("""
        await storage.write_key_file(b"old")
        old = await slot(vault_id, "keys.0")
        await storage.write_key_file(b"new")
        new = await slot(vault_id, "keys.1")
        outcomes = []
        for written in (0, 1, 32, 40, len(new) - 1, len(new)):
            await slot(vault_id, "keys.0", old)
            await slot(vault_id, "keys.1", new[:written])
            found = await storage.read_key_file()
            left = await slot(vault_id, "keys.1") + await slot(vault_id, "keys.0")
            outcomes.append([found.decode(), left in (old * 2, new * 2)])
        outcomes
    """)
    assert outcomes == [["old", True]] * 5 + [["new", True]]


def test_the_key_file_survives_damage_to_either_copy_but_not_to_both(engine, vault_id):
    assert (
        engine.run("""
        await storage.write_key_file(b"keys")
        found = []
        for name in ("keys.0", "keys.1", "keys.0"):
            await slot(vault_id, name, (await slot(vault_id, name))[:-1] + b"!")
            found.append((await storage.read_key_file()).decode())
        found
    """)
        == ["keys"] * 3
    )
    with pytest.raises(SnippetError, match="DamagedError"):
        engine.run("""
            for name in ("keys.0", "keys.1"):
                await slot(vault_id, name, (await slot(vault_id, name))[:-1] + b"!")
            await storage.read_key_file()
        """)


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(chromium, url):
    with chromium.new_context() as context:
        page = context.new_page()
        # Set first, so the start itself finds no room for its files.
        quota = {"origin": url.removesuffix("/some/folder/"), "quotaSize": 500_000}
        context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
        engine = Engine(page, url)
        engine.run(PRELUDE)
        errors, kept = engine.run("""
            from keepsake.errors import StorageError
            storage, big, errors = accounts.storage("full"), secrets.token_bytes(2_000_000), []
            await storage.write_key_file(b"keys")
            await storage.write_rows({"a": b"row"})
            for write in storage.write_key_file(big), storage.write_rows({"b": big}, remove=["a"]):
                try:
                    await write
                except StorageError as error:
                    errors.append(str(error))
            [errors, repr([await storage.read_key_file(), await read_rows(storage, ["a", "b"])])]
        """)
    assert ["no room" in error for error in errors] == [True, True]
    assert kept == "[b'keys', [b'row', None]]"


def test_the_lock_keeps_out_another_tab_and_survives_cancellation(engine, other_tab, vault_id):
    attempt = """
        try:
            async with asyncio.timeout(seconds), accounts.storage(vault_id).exclusive():
                entered = True
        except TimeoutError:
            entered = False
        entered
    """
    engine.run("""
        held = asyncio.Event()
        async def hold():
            async with storage.exclusive():
                held.set()
                await asyncio.Event().wait()
        holder = asyncio.create_task(hold())
        await held.wait()
    """)
    assert not other_tab.run(attempt, vault_id=vault_id, seconds=0.1)
    engine.run("holder.cancel()")
    assert other_tab.run(attempt, vault_id=vault_id, seconds=30)


def test_the_lock_outlasts_a_write_whose_task_was_cancelled(engine, vault_id):
    assert (
        engine.run("""
        writing = asyncio.Event()
        async def write():
            async with storage.exclusive():
                writing.set()
                await storage.write_key_file(b"k" * 5_000_000)
        writer = asyncio.create_task(write())
        await writing.wait()
        writer.cancel()
        async with storage.exclusive():
            size = len(await slot(vault_id, "keys.0"))
        size
    """)
        == 32 + 8 + 5_000_000
    )


def test_device_keys_reach_another_tab_and_cannot_be_exported(engine, other_tab, vault_id):
    assert engine.run("await accounts.device_keys(vault_id)") is None
    sealed = engine.run("""
        keys = await accounts.create_device_keys(vault_id)
        bytes(await keys.seal(b"secret", salt=b"s", purpose="p", bound=b"")).hex()
    """)
    opened = other_tab.run(
        """
        keys = await accounts.device_keys(vault_id)
        (await keys.open(bytes.fromhex(sealed), salt=b"s", purpose="p", bound=b"")).decode()
        """,
        vault_id=vault_id,
        sealed=sealed,
    )
    extractable = engine.page.evaluate(
        """async (id) => {
          const done = (asked) => new Promise((ok) => asked.onsuccess = () => ok(asked.result));
          const database = await done(indexedDB.open("keepsake"));
          const keys = database.transaction("device-keys").objectStore("device-keys");
          return (await done(keys.get(id))).extractable;
        }""",
        vault_id,
    )
    assert (opened, extractable) == ("secret", False)


def test_destroying_a_vault_removes_all_of_it_and_nothing_else(engine, vault_id):
    names, left = engine.run("""
        for each, name in [(vault_id, "Gone"), ("stays", "Zoë")]:
            await accounts.add(each, name)
            await accounts.create_device_keys(each)
            await accounts.storage(each).write_key_file(b"keys")
            await accounts.storage(each).write_rows({"row": b"sealed"})
        await storage.destroy()
        async def parts(each):
            own = accounts.storage(each)
            found = await own.read_key_file(), await own.row_ids(), await accounts.device_keys(each)
            return list(map(bool, found))
        [await accounts.list(), [await parts(vault_id), await parts("stays")]]
    """)
    assert names == {"stays": "Zoë"}
    assert left == [[False] * 3, [True] * 3]


def test_a_request_carries_no_cookie_or_referrer(engine):
    engine.page.evaluate("document.cookie = 'session=1; path=/'")
    status, headers, seen = engine.run("""
        import json
        async with host.http.request(
            "POST", site + "echo", headers={"Authorization": "Bearer key"}, body="é".encode()
        ) as response:
            body = b"".join([chunk async for chunk in response.chunks()])
        [response.status, [response.header("x-answer"), response.header("no")], json.loads(body)]
    """)
    assert (status, headers, seen["body"]) == (201, ["yes", None], "é")
    assert seen["headers"]["authorization"] == "Bearer key"
    assert not {"cookie", "referer"} & set(seen["headers"])


def test_a_reply_streams_and_cancelling_ends_the_request(engine):
    first = engine.run("""
        received = asyncio.Queue()
        async def read():
            async with host.http.request("GET", site + "endless", headers={}) as response:
                async for chunk in response.chunks():
                    received.put_nowait(chunk.decode())
        reader = asyncio.create_task(read())
        first = await received.get()
        reader.cancel()
        first
    """)
    assert first == "first"
    assert stream_ended.wait(30)


@pytest.mark.parametrize(
    ("path", "key", "message"),
    [("moved", "key", "redirects"), ("echo", "top\nsecret", "did not answer")],
)
def test_a_failed_request_says_why_and_never_quotes_the_key(engine, path, key, message):
    with pytest.raises(SnippetError, match=f"UnreachableError: .*{message}") as failure:
        engine.run(
            "async with host.http.request('GET', site + path, headers={'Key': key}): pass",
            path=path,
            key=key,
        )
    assert "secret" not in str(failure.value)


def test_the_tokenizer_agrees_with_the_native_one(engine):
    code = """
        from keepsake.hosts.browser.model import BrowserRuntime
        await BrowserRuntime().tokenize(texts)
    """
    assert engine.run(code, texts=TEXTS) == LoadedModel(model_files()).tokenize(TEXTS)


def test_vectors_agree_with_the_native_ones(engine):
    vectors = np.array(engine.run("(await host.embedder.embed(texts)).tolist()", texts=TEXTS))
    cosines = (vectors * natively(native_embedder().embed(TEXTS))).sum(axis=1)
    assert cosines.min() > 0.99


def test_the_model_loads_after_a_failed_download(other_tab, profile):
    profile.route("**/model.onnx", lambda route: route.abort(), times=1)
    embed = "(await host.embedder.embed(['hello'])).shape"
    with pytest.raises(SnippetError, match="ServiceError"):
        other_tab.run(embed)
    assert other_tab.run(embed) == [1, 384]


def test_a_zip_is_read_in_slices(engine):
    assert engine.run("""
        import io, zipfile
        from pyodide.ffi import to_js
        from keepsake.hosts.browser.files import BrowserFile
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("large.bin", bytes(3_000_000))
            archive.writestr("note.txt", "hello")
        data = packed.getvalue()
        file = BrowserFile(js.File.new(to_js([data]), "export.zip"))
        short = BrowserFile(js.File.new(to_js([b"no"]), "short.zip"))
        [file.name, file.size == len(data), await file.read() == data == file.open().read(),
         zipfile.ZipFile(file.open()).read("note.txt").decode(), zipfile.is_zipfile(short.open())]
    """) == ["export.zip", True, True, "hello", False]


def test_document_readers_install_from_the_site_even_after_a_failed_try(engine, profile, url):
    requested = []
    profile.on("request", lambda request: requested.append(request.url))
    engine.run("from keepsake.hosts.browser.packages import require")
    for wheel in ("micropip", "pypdfium2"):
        profile.route(f"**/{wheel}-*.whl", lambda route: route.abort(), times=1)
        with pytest.raises(SnippetError, match="UnreachableError"):
            engine.run("await require('pypdfium2')")
    assert engine.run("""
        await asyncio.gather(require("pypdfium2"), require("pypdfium2"))
        import pypdfium2
        page = pypdfium2.PdfDocument.new().new_page(200, 100)
        page.get_size()
    """) == [200, 100]
    assert [address for address in requested if not address.startswith(url)] == []


def test_a_tab_knows_the_key_file_until_another_tab_writes_it(engine, other_tab):
    begin = "shared = BrowserAccounts().storage('leased')"
    write = "async with shared.exclusive(): await shared.write_key_file(text.encode())"
    read = "async with shared.exclusive(): await shared.read_key_file()"
    known = "(shared.known_key_file() or b'').decode()"
    for tab in (engine, other_tab):
        tab.run(begin)
    engine.run(write, text="first")
    other_tab.run(read)
    assert (engine.run(known), other_tab.run(known)) == ("first", "first")
    other_tab.run(write, text="second")
    assert (engine.run(known), other_tab.run(known)) == ("", "second")
    with pytest.raises(SnippetError, match="StorageError"):
        engine.run(write, text="over what it has not seen")
    engine.run(read)
    assert engine.run(known) == "second"
    engine.run("async with shared.exclusive(): await shared.destroy()")
    assert (engine.run(known), other_tab.run(known)) == ("", "")
