"""What the build publishes, and how it is served."""

import json
import os
import re

import httpx
import pytest

from keepsake.errors import NotFoundError
from keepsake.server.site import site_app
from tests.support.servers import serving
from tools.paths import SITE
from tools.site.application import icon_sprite
from tools.site.archives import tar_of
from tools.site.package import SCRIPT as PRELOAD_PACKAGE
from tools.site.package import browser_package
from tools.site.publish import Folders, add_folder, publish
from tools.site.runtime import LEFT_OUT_OF_NUMPY
from tools.site.snapshot import take_layer
from tools.steps import BuildError

SCRIPT = b"console.log('hello');\n" * 1000


def publish_version(site, script):
    app = add_folder(site, "app", {"main.js": script})
    shared = add_folder(site, "runtime", {"python.wasm": b"\0asm"})
    publish(site, Folders(app, *[shared] * 4), f"<script src='{app}/main.js'></script>")
    return app


@pytest.fixture
def app(tmp_path):
    return publish_version(tmp_path, SCRIPT)


@pytest.fixture
def client(tmp_path, app):
    with serving(site_app(tmp_path)) as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def test_every_response_carries_the_policy(client, app):
    for path in ("/", f"/{app}/main.js", "/missing.js"):
        headers = client.get(path).headers
        policy = dict(part.split(" ", 1) for part in headers["Content-Security-Policy"].split("; "))
        assert policy["script-src"] == "'self' 'wasm-unsafe-eval'"
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert policy["style-src"] == policy["font-src"] == policy["img-src"] == "'self'"
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Referrer-Policy"] == "no-referrer"


def test_only_assets_that_exist_are_cached_for_good(client, app):
    assert "immutable" in client.get(f"/{app}/main.js").headers["Cache-Control"]
    assert client.get("/").headers["Cache-Control"] == "no-cache"
    missing = client.get(f"/{app}/missing.js")
    assert (missing.status_code, missing.headers.get("Cache-Control")) == (404, None)


@pytest.mark.parametrize(
    ("accepted", "used"), [("gzip, br", "br"), ("zstd, gzip", "gzip"), ("identity", None)]
)
def test_a_file_is_compressed_only_for_clients_that_accept_it(client, app, accepted, used):
    response = client.get(f"/{app}/main.js", headers={"Accept-Encoding": accepted})
    assert (response.content, response.headers.get("Content-Encoding")) == (SCRIPT, used)
    assert response.headers["Content-Type"].startswith("text/javascript")


def test_an_open_page_still_gets_its_own_version_after_an_update(client, app, tmp_path):
    os.utime(tmp_path / app, (0, 0))
    newer = publish_version(tmp_path, b"newer")
    assert newer in client.get("/").text
    assert client.get(f"/{app}/main.js").content == SCRIPT


def test_a_version_long_out_of_use_is_removed(app, tmp_path):
    publish_version(tmp_path, b"newer")
    os.utime(tmp_path / app, (0, 0))
    publish_version(tmp_path, b"newest")
    assert not (tmp_path / app).exists()


def test_a_site_that_was_not_built_says_how_to_build_it(tmp_path):
    with pytest.raises(NotFoundError, match=r"build\.py setup"):
        site_app(tmp_path)


def test_the_built_page_links_only_to_its_own_files_by_relative_urls():
    links = re.findall(r'(?:href|src)="([^"#]+)', (SITE / "index.html").read_text())
    assert links
    assert [link for link in links if link.startswith("/") or not (SITE / link).is_file()] == []


def test_the_sprite_holds_the_icons_that_views_name(tmp_path):
    (tmp_path / "view.html").write_text("""{{ icon("lock") }} {{ icon('x', 16) }} favicon("a")""")
    assert re.findall(r'<symbol id="([\w-]+)"[^>]*><', icon_sprite(tmp_path)) == ["lock", "x"]


def test_an_unknown_icon_fails_the_build_by_name(tmp_path):
    (tmp_path / "view.py").write_text('Icon("no-such-drawing")')
    with pytest.raises(BuildError, match="no-such-drawing"):
        icon_sprite(tmp_path)


def test_browser_code_uses_no_part_of_numpy_that_the_build_leaves_out():
    parts = "|".join([*LEFT_OUT_OF_NUMPY, r"linalg(?!\.norm\b)", "nanmedian", "polyfit"])
    use = re.compile(rf"\b(?:np|numpy)\.(?:{parts})\b".encode())
    assert [name for name, source in browser_package().items() if use.search(source)] == []


def test_code_that_draws_a_secret_at_import_cannot_enter_the_snapshot():
    runtime = SITE / json.loads((SITE / "folders.json").read_text())["runtime"]
    package = tar_of({"app/keepsake/__init__.py": b"import secrets; KEY = secrets.token_hex()"})
    with pytest.raises(BuildError, match="the same for every visitor"):
        take_layer(runtime, PRELOAD_PACKAGE, package)
