"""A backup: an age passphrase file of NDJSON, laid out in docs/reference/backups.md."""

import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, BinaryIO, Literal

import msgspec
from msgspec import Meta, Struct

from keepsake.errors import DamagedError, InvalidInputError, LimitError, WrongKeyError
from keepsake.model.records import Content, Message, owner_of
from keepsake.pacing import collector_paused
from keepsake.ports import Age
from keepsake.storage.credentials import Passphrase
from keepsake.storage.entries import ENTRY_FORMAT, Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import Replica, all_replicas
from keepsake.storage.shard import ATTACHMENTS, CATALOG, MEMORIES, partition_of
from keepsake.storage.stamps import is_stamp

BACKUP_FORMAT = ENTRY_FORMAT
# About 800,000 passages. A backup is handled whole, in memory.
MAX_BACKUP_BYTES = 1024**3

_AGE_SIGNATURE = b"age-encryption.org/v1\n"
_FIRST_STANZA = re.compile(rb"-> (?:scrypt \S+ (?P<work_factor>\d{1,9})\n|(?P<key>X25519|ssh-))")
_HEAD_BYTES = 128
_UNCHANGED = "Nothing was changed."


class _Header(Struct, frozen=True):
    keepsake: Literal["backup"]
    format: int
    created_at: Annotated[datetime, Meta(tz=True)]


@dataclass(frozen=True)
class Backup:
    created_at: datetime
    replicas: list[Replica]


async def seal_backup(store: RecordStore, age: Age, passphrase: str, now: datetime) -> bytes:
    passphrase = _composed(Passphrase.chosen(passphrase).text)
    return await age.encrypt(await _lines(store, now), passphrase)


async def open_backup(file: BinaryIO, age: Age, passphrase: str) -> Backup:
    """Decrypt and check all of a file, so that a restore never stops halfway."""
    passphrase = _composed(Passphrase(passphrase).text)
    _check_head(file.read(_HEAD_BYTES), age.max_work_factor)
    _check_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    try:
        plain = await age.decrypt(file.read(), passphrase) if passphrase else None
    except DamagedError:
        raise _damaged() from None
    if plain is None:
        raise WrongKeyError(
            f"That passphrase does not open this backup. {_UNCHANGED} "
            "Use the one that was chosen when the backup was made."
        )
    lines = io.BytesIO(plain)
    with collector_paused():
        return Backup(_read_header(lines.readline()).created_at, list(_read_replicas(lines)))


async def _lines(store: RecordStore, now: datetime) -> bytes:
    lines = io.BytesIO()
    lines.write(msgspec.json.encode(_Header("backup", BACKUP_FORMAT, now)) + b"\n")
    async with store.change():
        async for replica in all_replicas(store):
            lines.write(msgspec.json.encode(replica) + b"\n")
    _check_size(lines.tell())
    return lines.getvalue()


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


def _read_header(line: bytes) -> _Header:
    try:
        header = msgspec.json.decode(line, type=_Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise _not_a_backup() from None
    if header.format > BACKUP_FORMAT:
        raise InvalidInputError("A newer Keepsake made this backup. Update Keepsake to restore it.")
    return header


def _read_replicas(lines: BinaryIO) -> Iterator[Replica]:
    decode = msgspec.json.Decoder(Replica).decode
    for number, line in enumerate(lines, start=2):
        if line.isspace():
            continue
        try:
            replica = decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            replica = None
        if replica is None or not _is_sound(replica.entry):
            raise DamagedError(
                f"Line {number:,} of this backup is not a valid record. {_UNCHANGED} "
                "Update Keepsake if a newer one made it, or use another backup."
            )
        yield replica


def _is_sound(entry: Entry) -> bool:
    """A backup can be edited by hand, and an entry's id decides where it is stored."""
    if partition_of(entry.id) in ("", CATALOG, MEMORIES, ATTACHMENTS):
        return False
    if not all(map(is_stamp, (entry.clock, *entry.edits.values(), *entry.levels))):
        return False
    is_owned = isinstance(entry.record, Content | Message)
    return entry.record is None or (
        entry.record.id == entry.id and is_owned == bool(owner_of(entry.id))
    )


def _damaged() -> DamagedError:
    return DamagedError(
        f"This backup is damaged or cut short. {_UNCHANGED} Use another copy, or an earlier backup."
    )


def _not_a_backup() -> InvalidInputError:
    return InvalidInputError(
        f"This file is not a Keepsake backup. {_UNCHANGED} Choose the .age file that Keepsake made."
    )
