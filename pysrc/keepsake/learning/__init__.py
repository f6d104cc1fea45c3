"""From an exchange to memories and conventions."""
