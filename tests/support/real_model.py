"""A real, small chat model behind llama.cpp's OpenAI-compatible server, on loopback.

Opt in with KEEPSAKE_REAL_MODEL=1. The first use downloads the model and converts it, and installs
llama.cpp with micromamba unless `llama-server` is on PATH. Both are kept under .cache/.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gguf
import httpx
import numpy as np
import pytest
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
CACHE = Path(__file__).resolve().parents[2] / ".cache" / "real-model"
CONTEXT_TOKENS = 4096
START_SECONDS = 120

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
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        _convert(partial)
        partial.replace(path)
    return path


def _convert(path: Path) -> None:
    """Write the published weights as GGUF. llama.cpp's own converter would need PyTorch."""
    config = _published("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in _tensors():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The rotary pairs are stored in two halves, and llama.cpp wants them interleaved.
            halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        kinds = gguf.GGMLQuantizationType
        kind = kinds.Q8_0 if tensor.ndim == 2 else kinds.F32
        target = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor(target, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = _published("tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_published("tokenizer_config.json")["chat_template"])


def _tensors() -> Iterator[tuple[str, np.ndarray]]:
    """The bfloat16 tensors of the safetensors file, widened to float32."""
    data = np.memmap(hf_hub_download(MODEL, "model.safetensors"), mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            bits = np.asarray(data[start + first : start + last]).view(np.uint16).astype(np.uint32)
            yield name, (bits << 16).view(np.float32).reshape(entry["shape"])


def _published(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())
