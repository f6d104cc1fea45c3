"""Opens a vault from docs/reference/format.md alone. It shares no code with Keepsake."""

import hashlib
import json
import sqlite3
import unicodedata
from base64 import b64decode
from contextlib import closing

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

OPEN_DATABASE = """
  const done = (request) => new Promise((resolve) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
  });
  const database = await done(indexedDB.open("keepsake"));
"""
READ_BROWSER = (
    "async () => {"
    + OPEN_DATABASE
    + """
  const accounts = database.transaction("accounts").objectStore("accounts");
  const [account] = await done(accounts.getAllKeys());
  return navigator.locks.request(`keepsake-${account}`, async () => {
    const store = database.transaction("rows").objectStore("rows");
    const [keys, rows] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
    const root = await navigator.storage.getDirectory();
    const folder = await root.getDirectoryHandle(`keepsake-${account}`);
    const files = [];
    for await (const file of folder.values()) {
      files.push(await (await file.getFile()).arrayBuffer());
    }
    database.close();
    const text = (bytes) => new Uint8Array(bytes).toBase64();
    return {
      files: files.map(text),
      rows: Object.fromEntries(keys.map((key, at) => [key[1], text(rows[at])])),
    };
  });
}"""
)


def browser_bytes(page):
    """The key file and the rows of the only account that a page's origin holds."""
    stored = page.evaluate(READ_BROWSER)
    files = [b64decode(file) for file in stored["files"]]
    whole = [file for file in files if file[:32] == hashlib.sha256(file[32:]).digest()]
    newest = max(whole, key=lambda file: file[32:40])
    return newest[40:], {row_id: b64decode(row) for row_id, row in stored["rows"].items()}


def folder_bytes(folder):
    with closing(sqlite3.connect(folder / "vault.sqlite")) as database:
        rows = dict(database.execute("SELECT id, sealed FROM rows"))
    return (folder / "keys.json").read_bytes(), rows


def unseal(secret, sealed, *, salt, purpose, vault, name):
    """Raises cryptography's InvalidTag if it does not open."""
    key = HKDF(SHA256(), 32, salt, purpose.encode()).derive(secret)
    bound = f"keepsake:1:{purpose}:{vault}:{name}".encode()
    return AESGCM(key).decrypt(sealed[:12], sealed[12:], bound)


def unpad(padded):
    return padded[4 : 4 + int.from_bytes(padded[:4], "little")]


def row_id(salt):
    return hashlib.sha256(salt).hexdigest()[:32]


class Reader:
    def __init__(self, key_file, rows, *, passphrase=None, recovery_key=None):
        keys = json.loads(key_file)
        self.vault, self.rows = keys["vault"], rows
        name = "passphrase" if passphrase else "recovery"
        slot = keys["slots"][name]
        salt = b64decode(slot["salt"])
        if passphrase:
            cost = slot["cost"]
            wrapping = Argon2id(
                salt=salt,
                length=32,
                iterations=cost["passes"],
                lanes=cost["lanes"],
                memory_cost=cost["memory_kib"],
            ).derive(unicodedata.normalize("NFKC", passphrase).encode())
        else:
            wrapping = recovery_key.replace("-", "").encode()

        def from_slot(secret, field, salt, purpose):
            sealed = b64decode(slot[field])
            return unseal(secret, sealed, salt=salt, purpose=purpose, vault=self.vault, name=name)

        self.slot_key = self.secret = from_slot(wrapping, "sealed", salt, "slot")
        if "inherited" in slot:
            self.slot_key = from_slot(self.slot_key, "inherited", salt, "inherited")
        if keys["format"] > 1:
            self.secret = self.unwrap(slot, name)
        self.manifest_secret = self.secret
        sealed, salt = b64decode(keys["manifest"]), b64decode(keys["salt"])
        manifest = json.loads(self.open(sealed, salt, "manifest", ""))
        if keys["format"] > 1:
            self.secret = b64decode(manifest["secret"])
        self.salts = {name: b64decode(salt) for name, salt in manifest["salts"].items()}

    def unwrap(self, slot, name):
        sender, wrapped = b64decode(slot["sender"]), b64decode(slot["wrapped"])
        private_key = X25519PrivateKey.from_private_bytes(self.slot_key)
        shared = private_key.exchange(X25519PublicKey.from_public_bytes(sender))
        return unseal(shared, wrapped, salt=sender, purpose="wrap", vault=self.vault, name=name)

    def open(self, sealed, salt, purpose, name):
        return unpad(
            unseal(self.secret, sealed, salt=salt, purpose=purpose, vault=self.vault, name=name)
        )

    def shard(self, name):
        return self.open(self.rows[row_id(self.salts[name])], self.salts[name], "shard", name)

    def plain_bytes(self):
        return b"".join(map(self.shard, self.salts))

    def entries(self):
        names = (name for name in self.salts if not name.startswith("attachments/"))
        for shard in map(self.shard, names):
            yield from json.loads(shard[8 + int.from_bytes(shard[:8], "little") :])["entries"]

    def records(self, kind):
        stored = (entry["record"] for entry in self.entries() if "record" in entry)
        return [record for record in stored if record["type"] == kind]
