"""The host and the storage for the folder that a program names."""

from dataclasses import dataclass

from keepsake.ports import Host, Storage


@dataclass(frozen=True)
class Folder:
    host: Host
    storage: Storage
    holds_vault: bool
