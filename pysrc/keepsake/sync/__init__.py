"""End-to-end encrypted sync through a blind relay. docs/sync.md describes the protocol."""
