"""Writes the few messages of onnx.proto that a plain graph needs.

The converted model is pinned by hash, so its bytes must not depend on a library's version.
"""

import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Attribute = int | float | list[int]

ELEMENT_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_IR_VERSION = 9
_FLOAT, _INT, _INTS = 1, 2, 7


class Graph:
    """Each method returns the name of the value that it adds."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def input(self, name: str, element: str, shape: Sequence[int | str]) -> str:
        self._parts += _field(11, _value_info(name, element, shape))
        return name

    def output(self, value: str, name: str, shape: Sequence[int | str]) -> None:
        self._parts += _field(1, _message((1, value), (2, name), (4, "Identity")))
        self._parts += _field(12, _value_info(name, "float32", shape))

    def constant(self, array: NDArray[Any]) -> str:
        name = self._new_name()
        data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
        dimensions = [(1, size) for size in array.shape]
        tensor = _message(*dimensions, (2, ELEMENT_TYPES[array.dtype.name]), (8, name), (9, data))
        self._parts += _field(5, tensor)
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, operator: str, *inputs: str, **attributes: Attribute) -> str:
        """An operator outside the standard set is named with its domain, as in `domain.Name`."""
        name = self._new_name()
        domain, _, kind = operator.rpartition(".")
        node = _message(
            *((1, value) for value in inputs),
            (2, name),
            (4, kind),
            *((5, _attribute(key, value)) for key, value in attributes.items()),
            (7, domain),
        )
        self._parts += _field(1, node)
        return name

    def as_model(self, name: str, operator_sets: Mapping[str, int]) -> Iterable[bytes]:
        """The file, in pieces."""
        graph = [*_field(2, name), *self._parts]
        imports = [(8, _message((1, key), (2, value))) for key, value in operator_sets.items()]
        return [_message((1, _IR_VERSION), *imports), _header(7, sum(map(len, graph))), *graph]

    def _new_name(self) -> str:
        return f"v{len(self._parts)}"


def _value_info(name: str, element: str, shape: Sequence[int | str]) -> bytes:
    sizes = [(1, _message((1 if isinstance(size, int) else 2, size))) for size in shape]
    tensor = _message((1, ELEMENT_TYPES[element]), (2, _message(*sizes)))
    return _message((1, name), (2, _message((1, tensor))))


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _message((1, name), *((8, number) for number in value), (20, _INTS))
    if isinstance(value, float):
        return _message((1, name), (2, value), (20, _FLOAT))
    return _message((1, name), (3, value), (20, _INT))


def _message(*fields: tuple[int, int | float | str | bytes]) -> bytes:
    return b"".join(piece for number, value in fields for piece in _field(number, value))


def _field(number: int, value: int | float | str | bytes) -> list[bytes]:
    if isinstance(value, int):
        return [_varint(number << 3), _varint(value)]
    if isinstance(value, float):
        return [_varint(number << 3 | 5), struct.pack("<f", value)]
    data = value.encode() if isinstance(value, str) else value
    return [_header(number, len(data)), data]


def _header(number: int, length: int) -> bytes:
    return _varint(number << 3 | 2) + _varint(length)


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    return bytes([*encoded, value])
