"""A backup: an age passphrase file of NDJSON, laid out in docs/reference/backups.md."""

import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice, pairwise
from typing import Annotated, BinaryIO, Literal
from zlib import crc32

import msgspec
from msgspec import Meta, Struct

from keepsake.errors import DamagedError, InvalidInputError, LimitError, WrongKeyError
from keepsake.index.segment import Segment
from keepsake.model.records import Content, Memory, Message, owner_of
from keepsake.pacing import collector_paused
from keepsake.ports import Age
from keepsake.storage.credentials import Passphrase
from keepsake.storage.entries import ENTRY_FORMAT, Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import Replica, all_shards, portable_entries, replicas_in
from keepsake.storage.shard import ATTACHMENTS, CATALOG, MEMORIES, Shard, partition_of
from keepsake.storage.stamps import are_stamps

BACKUP_FORMAT = ENTRY_FORMAT
# About 500,000 passages. A backup is handled whole, in memory.
MAX_BACKUP_BYTES = 1024**3

_AGE_SIGNATURE = b"age-encryption.org/v1\n"
_FIRST_STANZA = re.compile(rb"-> (?:scrypt \S+ (?P<work_factor>\d{1,9})\n|(?P<key>X25519|ssh-))")
_HEAD_BYTES = 128
_UNCHANGED = "Nothing was changed."
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_OWNED = (Content, Message)
_RESERVED_PARTITIONS = frozenset({"", CATALOG, MEMORIES, ATTACHMENTS})


class _BackupHeader(Struct, frozen=True):
    keepsake: Literal["backup"]
    format: int
    created_at: Annotated[datetime, Meta(tz=True)]
    checksum: int | None = None
    """Of all other lines. It tells whether they were edited, after which no index fits them."""


class _BackupLine(Replica, frozen=True, omit_defaults=True):
    index: bytes | None = None
    """Set on a shard's first line: its segment, which holds the vectors of all its lines."""


_decoder = msgspec.json.Decoder(_BackupLine)


@dataclass(frozen=True)
class Backup:
    created_at: datetime
    loose: Sequence[Replica]
    partitions: Mapping[str, list[Shard]] = field(default_factory=dict)
    """The rest, as the vault stored it. A new vault takes these without indexing them again."""

    @cached_property
    def replicas(self) -> list[Replica]:
        """Everything, for a merge."""
        shards = (shard for each in self.partitions.values() for shard in each)
        with collector_paused():
            return [*self.loose, *(replica for shard in shards for replica in replicas_in(shard))]


async def seal_backup(store: RecordStore, age: Age, passphrase: str, now: datetime) -> bytes:
    passphrase = _composed(Passphrase.chosen(passphrase).text)
    return await age.encrypt(await _lines(store, now), passphrase)


def check_backup(file: BinaryIO, age: Age) -> None:
    """Refuse what can be told from a file's start and size."""
    _check_head(file.read(_HEAD_BYTES), age.max_work_factor)
    _check_size(file.seek(0, io.SEEK_END))
    file.seek(0)


async def open_backup(file: BinaryIO, age: Age, passphrase: str) -> Backup:
    """Decrypt and check all of a file, so that a restore never stops halfway."""
    passphrase = _composed(Passphrase(passphrase).text)
    check_backup(file, age)
    try:
        plain = await age.decrypt(file, passphrase) if passphrase else None
    except DamagedError:
        raise _damaged() from None
    if plain is None:
        raise WrongKeyError(
            f"That passphrase does not open this backup. {_UNCHANGED} "
            "Use the one that was chosen when the backup was made."
        )
    with collector_paused():
        return _parse(plain)


async def _lines(store: RecordStore, now: datetime) -> bytes:
    parts, checksum = [], 0
    async with store.change():
        async for name, shard in all_shards(store):
            lines = [_BackupLine(entry) for entry in portable_entries(shard)]
            # The catalog comes first. It has no index, and a new vault has one of its own.
            if lines and partition_of(name) != CATALOG:
                index = shard.segment.to_bytes() if shard.segment else b""
                lines[0] = _BackupLine(lines[0].entry, index=index)
            parts.append(msgspec.json.Encoder().encode_lines(lines))
            checksum = crc32(parts[-1], checksum)
    _check_size(sum(map(len, parts)))
    header = msgspec.json.encode(_BackupHeader("backup", BACKUP_FORMAT, now, checksum))
    return b"".join([header, b"\n", *parts])


def _parse(plain: bytes) -> Backup:
    first = io.BytesIO(plain).readline()
    header, rest = _read_header(first), memoryview(plain)[len(first) :]
    lines = _sound_lines(rest)
    if lines is None:
        raise _bad_line(plain)
    starts = [*(at for at, line in enumerate(lines) if line.index is not None), len(lines)]
    loose: list[Replica] = [*lines[: starts[0]]]
    shards = [_shard_of(lines[start:end]) for start, end in pairwise(starts)]
    indexes = sum(bool(lines[start].index) for start in starts[:-1])
    is_readable = indexes == sum(shard.segment is not None for shard in shards)
    if is_readable and header.checksum == crc32(rest) and (partitions := _by_partition(shards)):
        return Backup(header.created_at, loose, partitions)
    loose += (replica for shard in shards for replica in replicas_in(shard))
    return Backup(header.created_at, loose)


def _shard_of(lines: list[_BackupLine]) -> Shard:
    index = lines[0].index
    try:
        segment = Segment.from_bytes(index) if index else None
    except DamagedError:
        # Its texts are then indexed and embedded again.
        segment = None
    return Shard.of([line.entry for line in lines], segment)


def _by_partition(shards: list[Shard]) -> dict[str, list[Shard]] | None:
    """None if a shard holds what belongs elsewhere."""
    partitions: dict[str, list[Shard]] = {}
    for shard in shards:
        owner, *others = set(map(owner_of, shard.entries))
        kinds = {type(entry.record) for entry in shard.entries.values() if entry.record}
        if others or (owner is None and kinds - {Memory}):
            return None
        partitions.setdefault(owner or MEMORIES, []).append(shard)
    return partitions


def _composed(passphrase: str) -> str:
    """Keyboards differ in how they compose an accented letter. Terminals give it composed."""
    return unicodedata.normalize("NFC", passphrase).encode(errors="replace").decode()


def _check_size(size: int) -> None:
    if size > MAX_BACKUP_BYTES:
        raise LimitError(
            f"A backup holds up to {MAX_BACKUP_BYTES // 1024**3} GiB, and this one is larger. "
            "Delete some documents or chats from its vault, then back that up again."
        )


def _check_head(head: bytes, max_work_factor: int) -> None:
    if not _AGE_SIGNATURE.startswith(head[: len(_AGE_SIGNATURE)]):
        raise _not_a_backup()
    stanza = _FIRST_STANZA.match(head, len(_AGE_SIGNATURE))
    if stanza is None:
        raise _damaged()
    if stanza["key"]:
        raise _not_a_backup()
    if int(stanza["work_factor"]) > max_work_factor:
        raise LimitError(
            f"This file's passphrase takes too much memory to check here. {_UNCHANGED} "
            "Open the file with `age -d`, encrypt it again with `age -p`, and restore that."
        )


def _read_header(line: bytes) -> _BackupHeader:
    try:
        header = msgspec.json.decode(line, type=_BackupHeader)
    except _UNREADABLE:
        raise _not_a_backup() from None
    if header.format > BACKUP_FORMAT:
        raise InvalidInputError("A newer Keepsake made this backup. Update Keepsake to restore it.")
    return header


def _sound_lines(text: bytes | memoryview) -> list[_BackupLine] | None:
    with suppress(*_UNREADABLE):
        lines = _decoder.decode_lines(text)
        if _are_sound([line.entry for line in lines]):
            return lines
    return None


def _are_sound(entries: list[Entry]) -> bool:
    """A backup can be edited by hand, and an entry's id decides where it is stored."""
    edited = [entry for entry in entries if entry.edits or entry.levels]
    return (
        _RESERVED_PARTITIONS.isdisjoint([partition_of(entry.id) for entry in entries])
        and are_stamps([entry.clock for entry in entries])
        and all(are_stamps([*entry.edits.values(), *entry.levels]) for entry in edited)
        and all(
            record.id == entry.id and isinstance(record, _OWNED) == ("/" in entry.id)
            for entry in entries
            if (record := entry.record)
        )
    )


def _bad_line(plain: bytes) -> DamagedError:
    numbered = islice(enumerate(io.BytesIO(plain), start=1), 1, None)
    number = next(number for number, line in numbered if _sound_lines(line) is None)
    return DamagedError(
        f"Line {number:,} of this backup is not a valid record. {_UNCHANGED} "
        "Update Keepsake if a newer one made it, or use another backup."
    )


def _damaged() -> DamagedError:
    return DamagedError(
        f"This backup is damaged or cut short. {_UNCHANGED} Use another copy, or an earlier backup."
    )


def _not_a_backup() -> InvalidInputError:
    return InvalidInputError(
        f"This file is not a Keepsake backup. {_UNCHANGED} Choose the .age file that Keepsake made."
    )
