import gzip
import json

import pytest
from click.testing import CliRunner

from keepsake.cli.main import main
from keepsake.errors import InvalidInputError
from keepsake.server.site import SECURITY_HEADERS
from keepsake.server.site_files import current_files, current_folders, write_files
from keepsake.server.static_site import ServiceUrls, write_site
from tools.site.publish import Folders, add_folder, publish

RUNTIME = b"\0asm" * 2000


def build(site, script=b"first"):
    app = add_folder(site, "app", {"main.js": script, "services.js": b"own"})
    shared = add_folder(site, "runtime", {"python.wasm": RUNTIME})
    page = f'<meta charset="utf-8"><script src="{app}/main.js"></script>'
    publish(site, Folders(app, *[shared] * 4), page)
    write_files(site, {"service-worker.js": json.dumps(app).encode(), ".stamp": b""})
    return app


@pytest.fixture
def built(tmp_path):
    build(tmp_path / "built")
    return tmp_path / "built"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_the_current_files_leave_out_retired_folders_and_compressed_copies(built):
    app = build(built, b"second")
    runtime = current_folders(built)["runtime"]
    assets = [f"{app}/main.js", f"{app}/services.js", f"{runtime}/python.wasm"]
    assert list(current_files(built)) == [
        *assets,
        "folders.json",
        "index.html",
        "service-worker.js",
    ]


def test_each_file_is_there_plain_and_the_large_ones_compressed_too(built, out):
    write_site(out, ServiceUrls(), built=built)
    runtime = out / current_folders(out)["runtime"]
    assert (runtime / "python.wasm").read_bytes() == RUNTIME
    assert gzip.decompress((runtime / "python.wasm.gz").read_bytes()) == RUNTIME


def test_every_servers_configuration_has_every_header(built, out):
    write_site(out, ServiceUrls(), path="memory", built=built)
    for name in ("_headers", ".htaccess", "keepsake.nginx.conf", "keepsake.caddy"):
        text = (out / name).read_text()
        assert all(header in text and value in text for header, value in SECURITY_HEADERS.items())
    rules = [line for line in (out / "_headers").read_text().splitlines() if line.startswith("/")]
    assert rules == ["/memory/*", "/memory/assets/*"]


def test_the_page_states_its_policy_before_its_first_script(built, out):
    write_site(out, ServiceUrls(), built=built)
    before_scripts = (out / "index.html").read_text().partition("<script")[0]
    assert "script-src 'self' 'wasm-unsafe-eval'" in before_scripts


def test_other_addresses_make_another_version_for_browsers_that_keep_the_old(built, out):
    versions = []
    for gateway in ("", "https://one.example", "https://two.example"):
        write_site(out, ServiceUrls(gateway), built=built)
        app = current_folders(out)["app"]
        assert f'GATEWAY = "{gateway}"' in (out / app / "services.js").read_text()
        assert all(app in (out / name).read_text() for name in ("index.html", "service-worker.js"))
        versions.append(app)
    assert [(out / app).exists() for app in versions] == [False, True, True]


def test_a_folder_with_other_files_is_left_alone(built, out):
    write_files(out, {"index.html": b"mine"})
    for folder in (out, built):
        before = (folder / "index.html").read_bytes()
        with pytest.raises(InvalidInputError, match="other files"):
            write_site(folder, ServiceUrls(), built=built)
        assert (folder / "index.html").read_bytes() == before


@pytest.mark.parametrize(
    "option", [("--path", "https://example.org/memory"), ("--gateway", "ftp://example.org")]
)
def test_a_bad_option_writes_nothing(out, option):
    result = CliRunner().invoke(main, ["site", str(out), *option])
    assert (result.exit_code != 0, "such as" in result.output, out.exists()) == (True, True, False)
