import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
from click.testing import CliRunner

from keepsake.cli.main import main
from keepsake.server.listening import listen
from tests.support.chat_server import ChatServer, Reply

MARKER = "heliotrope-marker"


@contextmanager
def running_gateway(folder, output, **environment):
    """Run the real command with `folder` as its working, temporary and cache folder."""
    folders = {"TMPDIR": str(folder), "XDG_DATA_HOME": str(folder), "XDG_STATE_HOME": str(folder)}
    with subprocess.Popen(
        [sys.executable, "-m", "keepsake", "gateway"],
        env={**os.environ, **folders, "KEEPSAKE_PORT": "0", **environment},
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.send_signal(signal.SIGINT)
            output.append(process.stdout.read())
    assert process.returncode == 0


def test_the_gateway_leaves_no_text_in_its_output_or_on_disk(tmp_path):
    output = []
    with running_gateway(tmp_path, output) as client:
        assert client.base_url.host == "127.0.0.1"
        statuses = [
            client.post(f"/v1/embeddings?{MARKER}", json={"input": MARKER}).status_code,
            client.post("/v1/embeddings", json={"input": {MARKER: MARKER}}).status_code,
            client.post("/v1/embeddings", json={"input": MARKER * 10_000}).status_code,
            client.get(f"/{MARKER}").status_code,
        ]
    assert statuses == [200, 400, 413, 404]
    assert output == ["Text is embedded on this machine and not kept. Press Ctrl+C to stop.\n"]
    assert list(tmp_path.iterdir()) == []


def test_an_upstream_from_the_environment_is_announced_and_never_quoted(tmp_path):
    output = []
    with ChatServer(Reply(MARKER, status=400)) as server:
        environment = {"KEEPSAKE_UPSTREAM_URL": server.url, "KEEPSAKE_UPSTREAM_MODEL": "small"}
        with running_gateway(tmp_path, output, **environment) as client:
            assert client.post("/v1/embeddings", json={"input": MARKER}).status_code == 502
    assert output == [f"Only Anonymous text is forwarded to {server.url}. Press Ctrl+C to stop.\n"]


def test_a_taken_port_is_an_error_and_no_other_is_tried():
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["gateway", "--port", str(port)])
    assert result.exit_code == 1
    assert f"Port {port} is in use" in result.output


def test_half_an_upstream_is_a_usage_error():
    result = CliRunner().invoke(main, ["gateway", "--port", "0", "--upstream-model", "small"])
    assert (result.exit_code, "together" in result.output) == (2, True)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "keepsake", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "serve" in result.stdout
    assert not imported & {"numpy", "httpx", "starlette", "onnxruntime", "asyncio"}
