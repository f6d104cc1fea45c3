"""Making backups, restoring them, and telling when one is due."""
