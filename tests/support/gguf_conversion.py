"""SmolLM2's published weights as a GGUF file. llama.cpp's own converter would need PyTorch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def convert(model: str, path: Path) -> None:
    config = _published(model, "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, model, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in _tensors(model):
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


def _add_tokenizer(writer: gguf.GGUFWriter, model: str, config: dict[str, Any]) -> None:
    tokenizer = _published(model, "tokenizer.json")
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
    writer.add_chat_template(_published(model, "tokenizer_config.json")["chat_template"])


def _tensors(model: str) -> Iterator[tuple[str, np.ndarray]]:
    """The bfloat16 tensors of the safetensors file, widened to float32."""
    data = np.memmap(hf_hub_download(model, "model.safetensors"), mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            bits = np.asarray(data[start + first : start + last]).view(np.uint16).astype(np.uint32)
            yield name, (bits << 16).view(np.float32).reshape(entry["shape"])


def _published(model: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())
