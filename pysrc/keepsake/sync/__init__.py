"""End-to-end encrypted sync through a blind relay, as in docs/reference/sync.md."""
