"""Keys, sealing and storage."""
