"""Damages the rows of a vault's folder, as a failing disk would."""

import sqlite3
from contextlib import closing

from tests.support.reader import Reader, folder_bytes, row_id
from tests.support.vaults import PASSPHRASE


def read(folder):
    return Reader(*folder_bytes(folder), passphrase=PASSPHRASE)


def flip(folder, *names, copies=True):
    """One bit in each of these shards. Flipping it again puts it back."""
    salts = read(folder).salts
    with closing(sqlite3.connect(folder / "vault.sqlite")) as database, database:
        for name in names:
            flip_row(database, "rows", row_id(salts[name]))
            if copies:
                flip_row(database, "copies", f"{row_id(salts[name])}-copy")


def flip_row(database, table, row):
    for (sealed,) in database.execute(f"SELECT sealed FROM {table} WHERE id = ?", [row]).fetchall():
        changed = sealed[:100] + bytes([sealed[100] ^ 1]) + sealed[101:]
        database.execute(f"UPDATE {table} SET sealed = ? WHERE id = ?", [changed, row])
