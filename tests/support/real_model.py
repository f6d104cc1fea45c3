"""A real, small chat model behind llama.cpp's OpenAI-compatible server, on loopback.

Opt in with KEEPSAKE_REAL_MODEL=1. The first use downloads the model and converts it, which needs
`pip install gguf`, and installs llama.cpp with micromamba unless `llama-server` is on PATH. Both
are kept under .cache/.
"""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CACHE = Path(__file__).resolve().parents[2] / ".cache" / "real-model"
CONTEXT_TOKENS = 4096
START_SECONDS = 120
REPLY_SECONDS = 600

needs_real_model = pytest.mark.skipif(
    os.environ.get("KEEPSAKE_REAL_MODEL") != "1", reason="set KEEPSAKE_REAL_MODEL=1 to run it"
)


@contextmanager
def real_model() -> Iterator[str]:
    """Serve MODEL, and give the base URL, which ends in /v1."""
    command = [_server(), "--model", str(_weights()), "--alias", MODEL, "--parallel", "1"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--ctx-size", str(CONTEXT_TOKENS), "--host", "127.0.0.1", "--port", str(port)]
    # One thread: llama.cpp's threads spin, and stall each other when a browser needs a core too.
    command += ["--threads", "1"]
    with (CACHE / "server.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        _wait_until_ready(server, f"http://127.0.0.1:{port}/health")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def reply_to(url: str, system: str, user: str, max_tokens: int) -> str:
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    request = {"model": MODEL, "messages": messages, "temperature": 0, "max_tokens": max_tokens}
    response = httpx.post(
        f"{url}/chat/completions", json=request, timeout=REPLY_SECONDS, trust_env=False
    )
    return str(response.raise_for_status().json()["choices"][0]["message"]["content"])


def _wait_until_ready(server: subprocess.Popen[bytes], health: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(health, trust_env=False).raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.2)
        else:
            return
    raise RuntimeError(f"llama-server did not start. See {CACHE / 'server.log'}.")


def _server() -> str:
    if on_path := shutil.which("llama-server"):
        return on_path
    prefix = CACHE / "llama"
    program = prefix / "bin" / "llama-server"
    if not program.exists():
        if not shutil.which("micromamba"):
            raise RuntimeError("Put llama.cpp's llama-server, or micromamba, on PATH.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix)]
        subprocess.run([*create, "--channel", "conda-forge", "llama.cpp=*=cpu*"], check=True)
    return str(program)


def _weights() -> Path:
    path = CACHE / "smollm2-360m-instruct-q8_0.gguf"
    if not path.exists():
        # Only this first conversion needs the `gguf` package.
        from tests.support.gguf_conversion import convert

        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        convert(MODEL, partial)
        partial.replace(path)
    return path
