"""The one door: `Vault` and `ScopedMemory`, which every front end and program calls."""
